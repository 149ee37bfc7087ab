"""Fills in and parses one task's arguments, which gives its actions."""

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
from gpuprov.steps.templating import OMIT, without_omitted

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
            given = without_omitted(fill(source["environment"], scope))
            if not isinstance(given, Mapping):
                raise ValueError("expected a map")
            environment |= {_VARIABLE(name): values.text(str(value)) for name, value in given.items()}
    return environment


def _action(task: Task, scope: Scope) -> Action:
    where = task.source.where(task.kind)
    written = task.arguments if isinstance(task.arguments, Map) else None
    given = _given_whole(task, scope) if written is None else written
    form = forms.form_of(task.kind, _deciding(written, scope) if written else given)
    known, parsed = form.arguments(), {}
    for key, value in given.items():
        name = forms.own_name(form, key)
        with blamed_on(written.where(key) if written else where, key):
            if name not in known:
                raise InputError(form.unknown_argument(key))
            traits = known[name].metadata
            is_template = written and not forms.is_verbatim(form, name)
            filled = _filled(form, value, scope, shell=traits["shell"]) if is_template else value
            if filled != OMIT and not (filled is None and issubclass(form, AnsibleModule)):
                parsed[name] = traits["parse"](without_omitted(filled))
    if problem := form.missing_arguments(parsed):
        raise InputError(problem, where)
    return form(**parsed)


def _deciding(written: Map, scope: Scope) -> dict[str, Any]:
    """The arguments, with those filled in that tell gpuprov's `file` and `service` from Ansible's."""
    arguments = dict(written)
    for name in filter(written.__contains__, ("state", "mode")):
        with blamed_on(written.where(name), name):
            arguments[name] = fill(written[name], scope)
    return {name: value for name, value in arguments.items() if value != OMIT}


def _filled(form: type[Action], value: Any, scope: Scope, *, shell: bool) -> Any:
    if not isinstance(value, str):
        return fill(value, scope)
    if issubclass(form, AnsibleModule) and not shell:
        return templating.module_argument(value, scope)
    return templating.template(value, shell).render(scope)


def _given_whole(task: Task, scope: Scope) -> Mapping[str, Any]:
    with blamed_on(task.source.where(task.kind), task.kind):
        given = fill(task.arguments, scope)
        if is_dataclass(given):
            return vars(given)
        if not isinstance(given, Mapping):
            raise ValueError("expected a map of arguments")
        return given
