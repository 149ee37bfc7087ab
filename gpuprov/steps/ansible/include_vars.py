"""`include_vars`: variables for the tasks that follow, in later roles too."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from gpuprov.core.once import once
from gpuprov.core.textfile import read_text
from gpuprov.core.yamlfile import Map
from gpuprov.inventory.jsonfile import parse_document
from gpuprov.inventory.layer import expect_map
from gpuprov.inventory.vault import is_encrypted
from gpuprov.steps import values
from gpuprov.steps.ansible.module import AnsibleModule, Site, source_path
from gpuprov.steps.left_out import LeftOutError
from gpuprov.steps.scope import check_settable
from gpuprov.steps.step import Action, argument


@once
def _variables_in(path: Path) -> Map:
    text = read_text(path)
    if is_encrypted(text):
        raise LeftOutError(f"the encrypted file {path}")
    return expect_map(parse_document(text, str(path)), "a file of variables", f"{path}:1")


@dataclass(frozen=True, kw_only=True)
class IncludeVars(AnsibleModule):
    free_form = "file"
    folder = "vars"

    file: str = argument(values.text)
    name: str = argument(values.matching(r"[A-Za-z_]\w*", "a variable's name"), "")

    @classmethod
    def keyword(cls) -> str:
        return "include_vars"

    def actions(self, site: Site) -> Iterable[Action]:
        variables = _variables_in(source_path(site.role, self.folder, self.file))
        if self.name:
            named = Map(variables.file)
            named[self.name] = variables
            variables = named
        site.scope.include(check_settable(variables))
        return ()
