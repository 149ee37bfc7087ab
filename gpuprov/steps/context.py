"""From a resolved request to the roles that serve it, and to their Program."""

from collections import ChainMap
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from gpuprov.core.settings import Settings
from gpuprov.facts.model import Facts
from gpuprov.steps.expand import expand, try_out
from gpuprov.steps.program import Conditions, Program, compile_steps
from gpuprov.steps.roles import HOST_VARIABLES, Role, built_in_roles, find_roles
from gpuprov.steps.step import Step
from gpuprov.steps.transaction import Lock
from gpuprov.vendors.stack import Stack


@dataclass(frozen=True)
class Context:
    """What roles and their checks know of one host."""

    settings: Settings
    stack: Stack
    facts: Facts
    users: tuple[str, ...]
    reboot_reasons: tuple[str, ...]
    variables: Mapping[str, Any]

    @property
    def ordinary_user(self) -> str:
        """The account under which checks run."""
        return next((name for name in self.users if name != "root"), "nobody")

    def roles(self) -> tuple[Role, ...]:
        # A built-in stack role runs only if the resolver chose it, even when `roles` names it.
        further = [
            name
            for name in self.settings.roles
            if not hasattr(self.stack, name) or name not in built_in_roles()
        ]
        return find_roles((*self.stack.roles, *further), self.settings.roles_path)

    def scope(self) -> Mapping[str, Any]:
        known = self.stack, self.facts, self.users, bool(self.reboot_reasons)
        builtin = {"settings": self.settings, **dict(zip(HOST_VARIABLES, known, strict=True))}
        return ChainMap(builtin, self.variables)  # type: ignore[arg-type]


def check_roles(settings: Settings, variables: Mapping[str, Any]) -> tuple[Role, ...]:
    """The roles that the settings name. Raises the mistakes in them that show without a host."""
    scope = ChainMap({"settings": settings}, variables)  # type: ignore[arg-type]
    directories = [Path(each).expanduser() for each in settings.roles_path]
    replacements = [name for name in built_in_roles() if any((each / name).is_dir() for each in directories)]
    roles = find_roles((*settings.roles, *replacements), settings.roles_path)
    for role in find_roles(settings.roles, settings.roles_path):
        try_out(role, scope, HOST_VARIABLES)
    return roles


def program_for(context: Context, conditions: Conditions, *, lock: Lock, update: bool = False) -> Program:
    scope = context.scope()
    leaving = [
        role
        for role in find_roles(tuple(context.stack.removals), context.settings.roles_path)
        if role.name in context.stack.removals
    ]
    parts = [expand(role, scope, removing=True) for role in leaving]
    parts += [expand(role, scope) for role in context.roles()]
    steps: list[Step] = []
    for part in parts:
        # A handler that several roles notify runs once.
        known = {step.key for step in steps if step.key}
        steps += [step for step in part if step.key not in known]
    return compile_steps(steps, context.facts, conditions, lock=lock, update=update)
