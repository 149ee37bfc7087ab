"""The settings of one host, from the task's arguments and the play's `gpuprov_*` variables."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from gpuprov.core.errors import InputError
from gpuprov.core.settings import SETTINGS, parse_setting
from gpuprov.inventory.layer import PREFIX, Layer, Variable
from gpuprov.playbook.arguments import OWN
from gpuprov.playbook.numbers import origin_of, refuse_lost_digits
from gpuprov.playbook.text import TaskText
from gpuprov.playbook.variables import PlayVariables


@dataclass(frozen=True)
class Files:
    """Finds files on the controller as Ansible's own tasks do."""

    search_path: Sequence[str]
    decrypted: Callable[[str], str]
    """The file itself, or a temporary copy of one in a vault."""

    def find(self, name: str, first: Sequence[Path] = ()) -> str:
        places = [*first, *(Path(each, part) for each in self.search_path for part in ("files", ""))]
        candidates = [place / os.path.expanduser(name) for place in places]  # noqa: PTH111
        path = next((each for each in candidates if each.exists()), candidates[-1])
        return self.decrypted(str(path)) if path.is_file() else str(path)


def from_arguments(
    arguments: Mapping[str, Any], text: TaskText, variables: Mapping[str, Any], files: Files
) -> dict[str, Any]:
    """`variables` are those with which Ansible has templated the arguments."""
    settings = {}
    for name in filter(SETTINGS.__contains__, arguments):
        refuse_lost_digits(text.sources(name), arguments[name], variables, name)
        settings[name] = _located(name, parse_setting(name, arguments[name]), files.find)
    return settings


def from_variables(variables: PlayVariables, overridden: Mapping[str, Any], files: Files) -> dict[str, Any]:
    _refuse_unknown(variables.written)
    return {
        name: _from_variable(name, variables, files)
        for name in SETTINGS
        if PREFIX + name in variables and name not in overridden
    }


def _from_variable(name: str, variables: PlayVariables, files: Files) -> Any:
    key = PREFIX + name
    written, value = variables.written[key], variables[key]
    refuse_lost_digits(written, value, variables.written, key)
    # The command line looks beside the file that sets the variable, and one inventory serves both.
    beside = [Path(origin.path).parent] if (origin := origin_of(written)) else []
    return _located(name, parse_setting(name, value, key), lambda path: files.find(path, beside))


def _located(name: str, value: Any, find: Callable[[str], str]) -> Any:
    if name == "roles_path":
        return tuple(map(find, value))
    return find(value) if value and SETTINGS[name].metadata["metavar"] == "FILE" else value


def _refuse_unknown(variables: Mapping[str, Any]) -> None:
    for name, value in variables.items():
        if name.startswith(PREFIX) and name.removeprefix(PREFIX) in OWN:
            raise InputError(f"is no variable. Give {name.removeprefix(PREFIX)} to the task itself", name)
        # No setting is a map, and `register: gpuprov_result` makes one.
        if not isinstance(value, Mapping):
            Layer().set(name, Variable(None, ""))
