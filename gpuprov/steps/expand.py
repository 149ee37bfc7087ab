"""A role's tasks and one host's variables to Steps."""

import re
from collections import ChainMap
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

import jinja2

from gpuprov.core.budget import one_budget
from gpuprov.core.errors import InputError
from gpuprov.core.yamlfile import Map
from gpuprov.inventory.templating import lookup
from gpuprov.steps import forms, templating
from gpuprov.steps.actions import actions_of, environment_of
from gpuprov.steps.ansible import MODULES
from gpuprov.steps.ansible.module import RoleRefusedError, Site, source_path
from gpuprov.steps.blame import BadValueError, blamed_on
from gpuprov.steps.kinds import KINDS
from gpuprov.steps.left_out import LeftOutError, left_out_error
from gpuprov.steps.roles import Role
from gpuprov.steps.scope import Scope, Withheld, fill
from gpuprov.steps.step import Step
from gpuprov.steps.tags import EVERY_TASK, Tags
from gpuprov.steps.task import Condition, Task
from gpuprov.steps.tasks import MAX_TASKS

_UNDEFINED = re.compile(r"'\w+' is undefined")


class HostNeededError(Exception):
    """A variable's value is known only once the host has been probed."""


class _ItemNeededError(Exception):
    """A condition uses the loop's item, itself or through another variable."""


@dataclass(frozen=True)
class Play:
    """What all roles share on one host, besides its variables."""

    manager: str = ""
    tags: Tags = EVERY_TASK
    inherited_tags: Mapping[str, frozenset[str]] = field(default_factory=dict)
    """By role, the tags that it has as another's dependency."""
    extra: frozenset[str] = frozenset()
    implied: Mapping[str, Any] = field(default_factory=dict)
    included: list[Map] = field(default_factory=list)
    say: Callable[[str], None] = lambda text: None

    def scope(self, role: Role, variables: Mapping[str, Any]) -> Scope:
        of_role = {
            "ansible_managed": "Ansible managed",
            "lookup": _lookup_in(role),
            "omit": templating.OMIT,
            "role_name": role.name,
            "role_path": str(role.path.absolute()),
        }
        return Scope(
            extra=self.extra,
            included=self.included,
            fixed=[file for each in role.lineage for file in each.variables],
            given=variables,
            defaults=[file for each in role.lineage for file in each.defaults],
            implied=ChainMap(of_role, self.implied),  # type: ignore[arg-type]
        )

    def chosen(self, role: Role, tasks: tuple[Task, ...]) -> list[Task]:
        inherited = self.inherited_tags.get(role.name, frozenset())
        return [
            task for task in tasks if all(self.tags.take(tags | inherited) for tags in task.keywords.tags)
        ]


def _lookup_in(role: Role) -> Callable[..., Any]:
    """A plain function, since a template could read the attributes of a `partial`."""

    def look_up(kind: str, name: str, default: Any = "") -> Any:
        is_file = forms.short_name(kind) == "file"
        return lookup(kind, str(source_path(role.path, "files", name)) if is_file else name, default)

    return look_up


def expand(
    role: Role, variables: Mapping[str, Any], play: Play | None = None, *, removing: bool = False
) -> list[Step]:
    """The role's steps, and then its handlers."""
    play = play or Play()
    scope = play.scope(role, variables)
    tasks = play.chosen(role, role.removal if removing else role.tasks)
    steps: list[Step] = []
    for task in tasks:
        steps += _steps(role, task, scope, play)
        _check_count(len(steps), task)
    # A role that the tags leave out may lack the variables of its handlers.
    return steps + list(_handlers(role, variables, play) if tasks or play.tags == EVERY_TASK else ())


def _check_count(steps: int, task: Task) -> None:
    if steps > MAX_TASKS:
        raise InputError(f"loops make more than the limit of {MAX_TASKS:,} tasks", task.source.where())


def _handlers(role: Role, variables: Mapping[str, Any], play: Play) -> Iterator[Step]:
    """The role's handlers, and those of each dependency that it notifies, all under the role's name."""
    names = {name for task in (*role.tasks, *role.removal) for name in task.keywords.notify}
    notified = {owner for name in names for owner, _ in role.listeners[name]}
    for owner in role.lineage:
        if owner in notified or (owner is role and role.tasks):
            scope = play.scope(owner, variables)
            for task in owner.handlers:
                for step in _steps(owner, task, scope, play):
                    yield replace(step, role=role.name, key=owner.handler_key(task.name))


def try_out(role: Role, variables: Mapping[str, Any], play: Play) -> bool:
    """Raises what `expand` would, for the tasks that need no host.

    False where the tasks that follow, in later roles too, cannot be tried without one.
    """
    scope = play.scope(role, variables)
    count = 0
    for task in (*play.chosen(role, role.tasks), *role.handlers):
        try:
            count += len(_steps(role, task, scope, play))
        except RoleRefusedError:
            return False
        except HostNeededError:
            if forms.short_name(task.kind) in ("include_vars", "assert", "fail"):
                return False
        _check_count(count, task)
    return True


def _steps(role: Role, task: Task, scope: Scope, play: Play) -> list[Step]:
    secret, where = task.keywords.secret, task.source.where()
    try:
        with one_budget():
            return list(_each_step(role, task, scope.within(task.keywords.variables), play))
    except LeftOutError as error:
        raise left_out_error(role.name, [(where, str(error))]) from None
    except RoleRefusedError as error:
        raise RoleRefusedError(f"{'no_log hides why' if secret else error.message} ({where})") from None
    except BadValueError as error:
        cause = error.__cause__
        names_a_variable = isinstance(cause, jinja2.UndefinedError) and _UNDEFINED.fullmatch(str(cause))
        if secret and not names_a_variable:
            raise InputError("a value here is wrong, and no_log hides how", error.where) from None
        raise


def _each_step(role: Role, task: Task, scope: Scope, play: Play) -> Iterator[Step]:
    source, keywords = task.source, task.keywords
    notify = tuple(
        owner.handler_key(each) for name in keywords.notify for owner, each in role.listeners[name]
    )

    def say(text: str) -> None:
        if not keywords.secret:
            play.say(f"{role.name}: {text}")

    for each in _passes(role, task, scope):
        if all(_holds(task, condition, each) for condition in keywords.conditions):
            with blamed_on(source.where("name"), "name"):
                title = " ".join(str(task.name if keywords.secret else fill(task.name, each)).split())
            site = Site(role.path, each, play.manager, environment_of(task, each), task.is_handler, say)
            for action in actions_of(task, site):
                yield Step(role.name, title, source.where(), action, notify, keywords.secret)


def _passes(role: Role, task: Task, scope: Scope) -> list[Scope]:
    if not task.loop:
        return [scope]
    # As in Ansible, a condition can guard the list itself.
    before_items = scope.for_item(dict.fromkeys(task.loop.names, Withheld(_ItemNeededError)))
    for condition in task.keywords.conditions:
        with suppress(_ItemNeededError):
            if not _holds(task, condition, before_items):
                return []
    module = MODULES.get(forms.short_name(task.kind))
    passes = task.loop.passes(scope, role.path, module.folder if module else "files")
    _check_count(len(passes), task)
    return [scope.for_item(each) for each in passes]


def _holds(task: Task, condition: Condition, scope: Mapping[str, Any]) -> bool:
    with blamed_on(condition.where, "when"):
        if task.kind in KINDS:
            return bool(templating.expression(condition.text).render(scope))
        return templating.holds(condition.text, scope)
