"""What Ansible's modules have in common."""

import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

from gpuprov.core.errors import HostError, InputError
from gpuprov.core.settings import parse_boolean
from gpuprov.steps.left_out import LeftOutError
from gpuprov.steps.scope import Scope
from gpuprov.steps.step import Action
from gpuprov.steps.values import Parser, choice


class RoleRefusedError(HostError):
    """A task has decided against the host."""

    def __init__(self, message: str) -> None:
        super().__init__("role-refused", message)


@dataclass(frozen=True)
class Site:
    """Where a task runs."""

    role: Path
    scope: Scope
    manager: str
    """Empty while the host is unknown."""
    environment: Mapping[str, str]
    is_handler: bool
    say: Callable[[str], None]


@dataclass(frozen=True, kw_only=True)
class AnsibleModule(Action):
    aliases: ClassVar[Mapping[str, str]] = {}
    free_form: ClassVar[str] = ""
    """The argument that takes the text which is no `key=value`."""
    folder: ClassVar[str] = ""
    """Where in the role its `src` is."""

    @classmethod
    def verbatim_arguments(cls) -> tuple[str, ...]:
        """Those that are conditions, and so have no templates to fill in."""
        return ()

    def actions(self, site: Site) -> Iterable[Action]:
        raise NotImplementedError


def source_path(role: Path, folder: str, name: str) -> Path:
    """As Ansible looks: in the folder, in the role, and beside its tasks."""
    name = os.path.expanduser(name)  # noqa: PTH111 - Path's raises for an unknown account
    places = [role / each / name for each in (folder, "", f"tasks/{folder}", "tasks")]
    if found := next(filter(os.path.exists, places), None):
        return found
    raise InputError(f"there is no file {places[0]}")


def states(*words: str, left_out: Iterable[str]) -> Parser:
    def parse(value: Any) -> Any:
        if value in left_out:
            raise LeftOutError(f"state: {value}")
        return choice(*words)(value)

    return parse


def only(name: str, supported: bool) -> Parser:
    """Parses a flag of which gpuprov supports only one value."""

    def parse(value: Any) -> bool:
        if parse_boolean(value) != supported:
            raise LeftOutError(f"{name}: {str(not supported).lower()}")
        return supported

    return parse
