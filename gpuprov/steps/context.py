"""From a resolved request to the roles that serve it, and to their Program."""

from collections import ChainMap
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from gpuprov.core.errors import InputError
from gpuprov.core.settings import Settings
from gpuprov.facts.model import Facts
from gpuprov.inventory.variables import Variables
from gpuprov.steps.clashes import refuse_clashes
from gpuprov.steps.expand import HostNeededError, Play, expand, try_out
from gpuprov.steps.facts import FACT_VARIABLES, AnsibleFacts
from gpuprov.steps.program import Conditions, Program, compile_steps
from gpuprov.steps.roles import Role, built_in_roles, find_roles, inherited_tags
from gpuprov.steps.scope import HOST_VARIABLES, Withheld
from gpuprov.steps.step import Step
from gpuprov.steps.tags import EVERY_TASK, STACK, Tags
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
    tags: Tags = EVERY_TASK
    machine: Callable[[], Mapping[str, Any]] = dict
    """Gives those of Ansible's facts that `facts` lacks."""
    say: Callable[[str], None] = lambda text: None
    """Takes what `debug` prints."""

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

    def ansible_facts(self) -> Mapping[str, Any]:
        whole = {"ansible_facts": AnsibleFacts(self.facts, self.machine)}
        return ChainMap(whole, AnsibleFacts(self.facts, self.machine, "ansible_"))  # type: ignore[arg-type]

    def scope(self) -> Mapping[str, Any]:
        known = self.stack, self.facts, self.users, bool(self.reboot_reasons)
        builtin = {"settings": self.settings, **dict(zip(HOST_VARIABLES, known, strict=True))}
        return ChainMap(builtin, self.variables)  # type: ignore[arg-type]


def narrowed(settings: Settings, tags: Tags, *, is_locked: bool) -> Settings:
    """Where the tags leave the stack out, nothing is asked of it: it is neither changed nor reported."""
    if tags.take_stack:
        return settings
    if is_locked:
        raise InputError(f"a lock or a bundle is for the GPU stack, and the tags leave out {STACK}")
    own = tuple(name for name in settings.roles if name not in built_in_roles())
    return replace(settings.without_request(), roles=own)


def _play(roles: Sequence[Role], variables: Mapping[str, Any], tags: Tags, facts: Mapping[str, Any]) -> Play:
    play = Play(tags=tags, inherited_tags=inherited_tags(roles), implied=facts)
    if not isinstance(variables, Variables):
        return play
    implied: Mapping[str, Any] = ChainMap(facts, variables.of_inventory)  # type: ignore[arg-type]
    return replace(play, extra=variables.extra, implied=implied)


def check_roles(
    settings: Settings, variables: Mapping[str, Any], tags: Tags = EVERY_TASK
) -> tuple[Role, ...]:
    """The roles that the settings name. Raises the mistakes in them that show without a host."""
    unknown = Withheld(HostNeededError)
    own = {"settings": settings, **dict.fromkeys(HOST_VARIABLES, unknown)}
    directories = [Path(each).expanduser() for each in settings.roles_path]
    replacements = [name for name in built_in_roles() if any((each / name).is_dir() for each in directories)]
    roles = find_roles((*settings.roles, *replacements), settings.roles_path)
    named = find_roles(settings.roles, settings.roles_path)
    play = _play(named, variables, tags, dict.fromkeys(FACT_VARIABLES, unknown))
    for role in named:
        if not try_out(role, ChainMap(own, variables), play):  # type: ignore[arg-type]
            break
    return roles


def _no_stack() -> InputError:
    return InputError(f"this uses `stack`, which the tags leave out; add the tag {STACK}")


def program_for(context: Context, conditions: Conditions, *, lock: Lock, update: bool = False) -> Program:
    scope, roles, tags = context.scope(), context.roles(), context.tags
    play = _play(roles, context.variables, tags, context.ansible_facts())
    play = replace(play, manager=context.facts.manager, say=context.say)
    whole = replace(play, tags=EVERY_TASK)
    leaving = [
        role
        for role in find_roles(tuple(context.stack.removals), context.settings.roles_path)
        if role.name in context.stack.removals
    ]
    parts = [expand(role, scope, whole, removing=True) for role in leaving]
    # An empty stack would quietly give a task another result than it has in a whole run.
    own_scope = scope if tags.take_stack else ChainMap({"stack": Withheld(_no_stack)}, scope)  # type: ignore[arg-type]
    for role in roles:
        if role.name not in built_in_roles():
            parts.append(expand(role, own_scope, play))
        elif tags.take_stack or context.stack.roles:
            parts.append(expand(role, scope, whole))
    steps: list[Step] = []
    for part in parts:
        # A handler that several roles notify runs once.
        known = {step.key for step in steps if step.key}
        steps += [step for step in part if step.key not in known]
    refuse_clashes(steps)
    return compile_steps(steps, context.facts, conditions, lock=lock, update=update)
