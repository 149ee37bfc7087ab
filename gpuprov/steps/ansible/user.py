"""`user`, for an account's groups."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, ClassVar

from gpuprov.core.settings import parse_boolean
from gpuprov.steps import values
from gpuprov.steps.ansible.module import AnsibleModule, Site, states
from gpuprov.steps.kinds.account import Account
from gpuprov.steps.step import Action, argument

_NAME = values.matching(r"[A-Za-z0-9_][A-Za-z0-9_.@-]*\$?", "an account or a group")


def _groups(value: Any) -> tuple[str, ...]:
    names = (name.strip() for each in values.many(values.text)(value) for name in each.split(","))
    return tuple(map(_NAME, filter(None, names)))


@dataclass(frozen=True, kw_only=True)
class User(AnsibleModule):
    aliases: ClassVar = {"user": "name"}

    name: str = argument(_NAME)
    groups: tuple[str, ...] | None = argument(_groups, None)
    append: bool = argument(parse_boolean, False)
    state: str = argument(states("present", left_out=["absent"]), "present")

    def actions(self, site: Site) -> Iterator[Action]:
        is_exclusive = self.groups is not None and not self.append
        yield Account(name=self.name, groups=self.groups or (), is_exclusive=is_exclusive)
