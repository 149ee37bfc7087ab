"""One task and its variables to the actions that it comes to."""

from collections.abc import Mapping
from dataclasses import is_dataclass, replace
from typing import Any

from gpuprov.core.errors import InputError
from gpuprov.core.yamlfile import Map
from gpuprov.steps import forms, templating, values
from gpuprov.steps.ansible.module import AnsibleModule, Site
from gpuprov.steps.arguments import read_template
from gpuprov.steps.blame import blamed_on
from gpuprov.steps.kinds.command import Command
from gpuprov.steps.kinds.file import File
from gpuprov.steps.left_out import LeftOutError
from gpuprov.steps.scope import Scope, fill
from gpuprov.steps.step import Action
from gpuprov.steps.task import Task

OMIT = "__omit_place_holder__"
"""The value of `omit`. An argument that has it counts as not given."""

_VARIABLE = values.matching(r"[A-Za-z_][A-Za-z0-9_]*", "the name of a variable")


def actions_of(task: Task, site: Site) -> list[Action]:
    action, where = _action(task, site.scope), task.source.where(task.kind)
    if isinstance(action, File) and action.template:
        with blamed_on(where, action.template):
            content = templating.template(read_template(site.role, action.template)).render(site.scope)
            action = replace(action, content=values.text(content))
    if problem := action.mistake(is_handler=task.is_handler):
        raise InputError(problem, where)
    if isinstance(action, Command) and site.environment:
        raise LeftOutError("environment on a command without creates or removes; use shell")
    if not isinstance(action, AnsibleModule):
        return [action]
    with blamed_on(where, getattr(action, "src", "")):
        return list(action.actions(site))


def environment_of(task: Task, scope: Scope) -> dict[str, str]:
    environment: dict[str, str] = {}
    for source in task.keywords.environment:
        with blamed_on(source.where("environment"), "environment"):
            given = fill(source["environment"], scope)
            if not isinstance(given, Mapping):
                raise ValueError("expected a map")
            environment |= {_VARIABLE(name): values.text(str(value)) for name, value in given.items()}
    return environment


def _action(task: Task, scope: Scope) -> Action:
    where = task.source.where(task.kind)
    written = task.arguments if isinstance(task.arguments, Map) else None
    given = _given_whole(task, scope) if written is None else written
    chosen = dict(given)
    if written and "state" in written:
        # Whose `file` or `service` it is can depend on the state.
        with blamed_on(written.where("state"), "state"):
            chosen["state"] = fill(written["state"], scope)
    form = forms.form_of(task.kind, chosen)
    known, parsed = form.arguments(), {}
    for key, value in given.items():
        name = forms.own_name(form, key)
        with blamed_on(written.where(key) if written else where, key):
            if name not in known:
                raise InputError(form.unknown_argument(key))
            traits = known[name].metadata
            is_template = written and not forms.is_verbatim(form, name)
            filled = fill(value, scope, traits["shell"]) if is_template else value
            if filled != OMIT and not (filled is None and issubclass(form, AnsibleModule)):
                parsed[name] = traits["parse"](filled)
    if problem := form.missing_arguments(parsed):
        raise InputError(problem, where)
    return form(**parsed)


def _given_whole(task: Task, scope: Scope) -> Mapping[str, Any]:
    with blamed_on(task.source.where(task.kind), task.kind):
        given = fill(task.arguments, scope)
        if is_dataclass(given):
            return vars(given)
        if not isinstance(given, Mapping):
            raise ValueError("expected a map of arguments")
        return given
