"""A role's tasks and one host's variables to Steps."""

import re
from collections import ChainMap
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import is_dataclass, replace
from typing import Any

import jinja2

from gpuprov.core.budget import one_budget
from gpuprov.core.errors import InputError
from gpuprov.core.yamlfile import Map, Tagged
from gpuprov.steps import templating
from gpuprov.steps.kinds import KINDS
from gpuprov.steps.kinds.file import File
from gpuprov.steps.roles import Role
from gpuprov.steps.step import Action, Step
from gpuprov.steps.tasks import MAX_TASKS, BadValueError, Condition, Task, blamed_on, read_template

_UNDEFINED = re.compile(r"'\w+' is undefined")


class _HostNeededError(Exception):
    """A variable's value is known only once the host has been probed."""


class _Scope(Mapping[str, Any]):
    """A role's `vars`, over the given variables, over its defaults; those of its dependencies count too.

    The role's own are filled in on use.
    """

    def __init__(self, role: Role, variables: Mapping[str, Any], unknown: Iterable[str] = ()) -> None:
        defaults = {name: file for each in role.lineage for file in each.defaults for name in file}
        self._fixed = {name: file for each in role.lineage for file in each.variables for name in file}
        self._files = defaults | self._fixed
        self._variables = variables
        self._unknown = frozenset(unknown)
        self._filled: dict[str, Any] = {}

    def __contains__(self, name: object) -> bool:
        return name in self._unknown or name in self._variables or name in self._files

    def __getitem__(self, name: str) -> Any:
        if name in self._unknown:
            raise _HostNeededError
        if name in self._variables and name not in self._fixed:
            return self._variables[name]
        if name not in self._filled:
            file = self._files[name]
            with blamed_on(file.where(name), name):
                self._filled[name] = _fill(file[name], self)
        return self._filled[name]

    def __iter__(self) -> Iterator[str]:
        return iter({*self._variables, *self._files})

    def __len__(self) -> int:
        return sum(1 for _ in self)


def expand(role: Role, variables: Mapping[str, Any], *, removing: bool = False) -> list[Step]:
    """The role's steps, and then its handlers."""
    scope = _Scope(role, variables)
    steps: list[Step] = []
    for task in role.removal if removing else role.tasks:
        steps += _steps(role, task, scope)
        _check_count(len(steps), task)
    return steps + list(_handlers(role, variables))


def _check_count(steps: int, task: Task) -> None:
    if steps > MAX_TASKS:
        raise InputError(f"loops make more than the limit of {MAX_TASKS:,} tasks", task.source.where())


def _handlers(role: Role, variables: Mapping[str, Any]) -> Iterator[Step]:
    """The role's handlers, and those of each dependency that it notifies, all under the role's name."""
    notified = {role.handler_owners[name] for task in (*role.tasks, *role.removal) for name in task.notify}
    for owner in role.lineage:
        if owner in notified or (owner is role and role.tasks):
            scope = _Scope(owner, variables)
            for task in owner.handlers:
                for step in _steps(owner, task, scope):
                    yield replace(step, role=role.name, key=owner.handler_key(task.name))


def try_out(role: Role, variables: Mapping[str, Any], host_variables: Iterable[str]) -> None:
    """Raises what `expand` would, for the tasks that use none of `host_variables`."""
    scope = _Scope(role, variables, host_variables)
    count = 0
    for task in (*role.tasks, *role.handlers):
        with suppress(_HostNeededError):
            count += len(_steps(role, task, scope))
        _check_count(count, task)


def _steps(role: Role, task: Task, scope: Mapping[str, Any]) -> list[Step]:
    try:
        with one_budget():
            return list(_each_step(role, task, scope))
    except BadValueError as error:
        cause = error.__cause__
        names_a_variable = isinstance(cause, jinja2.UndefinedError) and _UNDEFINED.fullmatch(str(cause))
        if task.secret and not names_a_variable:
            raise InputError("a value here is wrong, and no_log hides how", error.where) from None
        raise


def _each_step(role: Role, task: Task, scope: Mapping[str, Any]) -> Iterator[Step]:
    source = task.source
    if "loop" not in source:
        scopes = [scope]
    else:
        # As in Ansible, a condition can guard the list itself.
        for condition in task.conditions:
            if "item" not in templating.expression(condition.text).variables and not _holds(condition, scope):
                return
        with blamed_on(source.where("loop"), "loop"):
            items = _fill(source["loop"], scope)
            if not isinstance(items, list):
                raise ValueError("expected a list")
        _check_count(len(items), task)
        scopes = [ChainMap({"item": item}, scope) for item in items]  # type: ignore[arg-type]
    for each in scopes:
        if all(_holds(condition, each) for condition in task.conditions):
            with blamed_on(source.where("name"), "name"):
                title = " ".join(str(task.name if task.secret else _fill(task.name, each)).split())
            notify = tuple(role.handler_owners[name].handler_key(name) for name in task.notify)
            yield Step(role.name, title, source.where(), _action(role, task, each), notify, task.secret)


def _holds(condition: Condition, scope: Mapping[str, Any]) -> bool:
    with blamed_on(condition.where, "when"):
        return bool(templating.expression(condition.text).render(scope))


def _action(role: Role, task: Task, scope: Mapping[str, Any]) -> Action:
    kind = KINDS[task.kind]
    known = kind.arguments()
    where = task.source.where(task.kind)
    parsed = {}
    written = task.arguments if isinstance(task.arguments, Map) else None
    for name, value in (written or _given_whole(task, scope)).items():
        with blamed_on(written.where(name) if written else where, name):
            if name not in known:
                raise InputError(kind.unknown_argument(name))
            traits = known[name].metadata
            parsed[name] = traits["parse"](_fill(value, scope, traits["shell"]) if written else value)
    if problem := kind.missing_arguments(parsed):
        raise InputError(problem, where)
    action = kind(**parsed)
    if isinstance(action, File) and action.template:
        with blamed_on(where, action.template):
            content = templating.template(read_template(role.path, action.template)).render(scope)
            action = replace(action, content=known["content"].metadata["parse"](content))
    if problem := action.mistake(is_handler=task.is_handler):
        raise InputError(problem, where)
    return action


def _given_whole(task: Task, scope: Mapping[str, Any]) -> Mapping[str, Any]:
    with blamed_on(task.source.where(task.kind), task.kind):
        given = _fill(task.arguments, scope)
        if is_dataclass(given):
            return vars(given)
        if not isinstance(given, Mapping):
            raise ValueError("expected a map of arguments")
        return given


def _fill(value: Any, scope: Mapping[str, Any], shell: bool = False) -> Any:
    if isinstance(value, str):
        return templating.template(value, shell).render(scope)
    if isinstance(value, Tagged):
        raise ValueError(f"{value.tag} is not read in a role; put the value in the inventory")
    if isinstance(value, list):
        return [_fill(item, scope) for item in value]
    if isinstance(value, Mapping):
        return {key: _fill(item, scope) for key, item in value.items()}
    return value
