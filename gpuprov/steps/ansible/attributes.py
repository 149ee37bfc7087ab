"""The arguments that Ansible's modules for files share."""

import re
import shlex
from dataclasses import dataclass
from typing import Any

from gpuprov.core.settings import parse_boolean
from gpuprov.steps import modes, values
from gpuprov.steps.ansible.module import AnsibleModule
from gpuprov.steps.left_out import LeftOutError
from gpuprov.steps.step import argument
from gpuprov.steps.values import maybe


def _with_home(value: Any) -> str:
    """Tasks run as root, so `~` is root's home. Another account's is known only on the host."""
    text = re.sub(r"^~(root)?(?=/|$)", "/root", values.text(value))
    if text.startswith("~"):
        raise LeftOutError("a path that begins with ~ACCOUNT")
    return text


def path(value: Any) -> str:
    return values.path(_with_home(value))


def link_target(value: Any) -> str:
    return str(values.matching(r"[^\n]+", "a path")(_with_home(value)))


def _validator(value: Any) -> str:
    """A script that runs the command on `$1`. As in Ansible, no shell reads the command."""
    if "%s" not in values.text(value):
        raise ValueError("must have %s, which stands for the file")
    words = shlex.split(value)
    return " ".join('"$1"'.join(map(shlex.quote, word.split("%s"))) for word in words)


@dataclass(frozen=True, kw_only=True)
class WithAttributes(AnsibleModule):
    mode: str = argument(maybe(modes.parse), "")
    owner: str = argument(maybe(values.account), "")
    group: str = argument(maybe(values.account), "")

    @property
    def owners(self) -> str:
        return f"{self.owner}:{self.group}"


@dataclass(frozen=True, kw_only=True)
class WithContent(WithAttributes):
    validate: str = argument(maybe(_validator), "")
    backup: bool = argument(parse_boolean, False)
    """Whatever it says, the old file is saved with the change."""
