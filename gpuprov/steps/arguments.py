"""Finds the mistakes in a task's arguments that do not depend on a host."""

from collections.abc import Iterable, Iterator, Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import jinja2

from gpuprov.core.errors import InputError
from gpuprov.core.once import once
from gpuprov.core.textfile import read_text
from gpuprov.core.yamlfile import Map, Tagged
from gpuprov.steps import forms, templating
from gpuprov.steps.ansible.command import NEEDS_GUARD
from gpuprov.steps.ansible.module import AnsibleModule
from gpuprov.steps.ansible.service import EVERY_RUN
from gpuprov.steps.blame import blamed_on
from gpuprov.steps.left_out import LeftOutError
from gpuprov.steps.step import Action

Place = tuple[str, str]
"""A `file:line`, and what is used there that gpuprov leaves out."""

# Ansible's own arguments that look like a slip for one that gpuprov has.
_LOOKALIKES = ("group", "seuser", "daemon_reexec", "update_cache_retries", "update_only")


@once
def read_template(role: Path, name: str) -> str:
    return read_text(role / "templates" / name)


def is_slip(word: str, known: Iterable[str]) -> bool:
    return bool(get_close_matches(word, list(known), n=1, cutoff=0.75))


def check_arguments(role: Path, key: str, arguments: Map, where: str, *, is_handler: bool) -> Iterator[Place]:
    """Raises a mistake, and yields what is left out."""
    form, module = forms.form_of(key, arguments), forms.short_name(key)
    names = [forms.own_name(form, name) for name in arguments]
    is_whole = True
    for written, name in zip(arguments, names, strict=True):
        if names.count(name) > 1:
            raise InputError(f"{name} is given twice, under two names", arguments.where(written))
        try:
            _check_argument(role, form, name, arguments[written], arguments.where(written))
        except LeftOutError as error:
            is_whole = False
            yield arguments.where(written), f"{module} with {error}"
    if is_whole and (problem := form.missing_arguments(names)):
        raise InputError(problem, where)
    if is_handler:
        return
    if module in ("command", "shell") and not {"test", "creates", "removes"} & set(names):
        yield where, NEEDS_GUARD
    if module.startswith(("service", "systemd")) and arguments.get("state") in EVERY_RUN:
        yield arguments.where("state"), f"state: {arguments['state']} outside a handler"


def _check_argument(role: Path, form: type[Action], name: str, value: Any, where: str) -> None:
    known = form.arguments()
    if name not in known:
        if issubclass(form, AnsibleModule) and (name in _LOOKALIKES or not is_slip(name, known)):
            raise LeftOutError(name)
        raise InputError(form.unknown_argument(name), where)
    traits = known[name].metadata
    if value is None and issubclass(form, AnsibleModule):
        return
    if forms.is_verbatim(form, name) or not check_templates(value, where, traits["shell"]):
        with blamed_on(where, name):
            traits["parse"](value)
        if name == "template":
            _check_template_file(role, str(value), where)


def _check_template_file(role: Path, name: str, where: str) -> None:
    if not (role / "templates" / name).is_file():
        raise InputError(f"there is no template {role / 'templates' / name}", where)
    try:
        templating.template(read_template(role, name))
    except jinja2.TemplateSyntaxError as error:
        raise InputError(str(error.message), f"{role / 'templates' / name}:{error.lineno}") from error


def check_templates(value: Any, where: str, shell: bool = False) -> bool:
    """Compiles the templates in `value`, and says whether anything is yet to be filled in."""
    if isinstance(value, str):
        with blamed_on(where):
            templating.template(value, shell)
        return "{{" in value or "{%" in value
    if isinstance(value, Tagged):
        return value.tag == "!unsafe"
    items = value.values() if isinstance(value, Mapping) else value if isinstance(value, list) else ()
    return any([check_templates(item, where) for item in items])  # noqa: C419 - every one is compiled
