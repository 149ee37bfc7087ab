"""Jinja2 for roles: sandboxed, strict about what is undefined, and safe in shell commands."""

import re
from collections.abc import Callable, Iterator, Mapping, MappingView
from dataclasses import dataclass
from functools import cache
from typing import Any

import jinja2
from jinja2 import meta, nodes

from gpuprov.core.budget import budget, one_budget
from gpuprov.core.errors import InputError
from gpuprov.core.sandbox import Sandbox
from gpuprov.inventory.errors import MissingError
from gpuprov.inventory.filters import FILTERS, TESTS, with_full_names
from gpuprov.steps import shell_values
from gpuprov.steps.left_out import LeftOutError

OMIT = "__omit_place_holder__"
"""The value of `omit`. An argument, an item or a key that has it counts as not given."""

_WHOLE = re.compile(r"\{\{((?:(?!\}\}|\{\{).)*)\}\}", re.S)


class _Environment(Sandbox):
    def getattr(self, obj: Any, attribute: str) -> Any:
        """A key wins over a method, so that `site.items` is what the user wrote."""
        if isinstance(obj, Mapping) and attribute in obj:
            return obj[attribute]
        return obj if isinstance(obj, jinja2.Undefined) else super().getattr(obj, attribute)

    def getitem(self, obj: Any, argument: Any) -> Any:
        """As in Ansible, a part of what is undefined is undefined too, so that `a.b | default(1)` works."""
        return obj if isinstance(obj, jinja2.Undefined) else super().getitem(obj, argument)


def _defined(value: Any) -> Any:
    """`value` with its generators run. Jinja by itself lets a list of undefined values through."""
    if isinstance(value, jinja2.Undefined):
        str(value)
    if isinstance(value, dict | list | tuple | range | MappingView):
        budget().spend(10 + len(value))
    if isinstance(value, dict):
        return {key: _defined(item) for key, item in value.items()}
    if isinstance(value, list | tuple | range | Iterator | MappingView):
        return [_defined(item) for item in value]  # type: ignore[union-attr]
    return value


def without_omitted(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: without_omitted(item) for key, item in value.items() if item != OMIT}
    if isinstance(value, list):
        return [without_omitted(item) for item in value if item != OMIT]
    return value


def _printed(value: Any) -> Any:
    if value is None:
        raise ValueError("a value in the template is null")
    return "" if value == OMIT else without_omitted(_defined(value))


def _shell_marker(value: Any) -> str:
    value = [] if value == OMIT else _printed(value)
    return shell_values.mark(value if isinstance(value, list) else [value])


def _mandatory(value: Any, msg: str = "") -> Any:
    if msg and isinstance(value, jinja2.Undefined):
        raise ValueError(msg)
    return _defined(value)


def _strict(function: Callable[..., Any]) -> Callable[..., Any]:
    return lambda *arguments, **named: function(*map(_defined, arguments), **named)


def _serializing(function: Callable[..., Any]) -> Callable[..., Any]:
    return lambda value, *arguments, **named: function(without_omitted(_defined(value)), *arguments, **named)


@cache
def _environment(shell: bool, lstrip_blocks: bool = False) -> _Environment:
    filters = {
        name: (_serializing if name.startswith("to_") else _strict)(each) for name, each in FILTERS.items()
    }
    # The branch that is not taken may be undefined.
    filters |= {"mandatory": _mandatory, "ternary": FILTERS["ternary"]}
    filters |= {"quote": lambda value: value} if shell else {}
    environment = _Environment(
        _shell_marker if shell else _printed,
        with_full_names(filters),
        # A command has `${#name}`, and no need of Jinja's comments.
        comment_start_string="{##" if shell else "{#",
        lstrip_blocks=lstrip_blocks,
    )
    environment.tests.update(with_full_names(TESTS))
    return environment


@dataclass(frozen=True)
class Template:
    variables: frozenset[str]
    _render: Callable[[dict[str, Any]], Any]

    def render(self, scope: Mapping[str, Any]) -> Any:
        """Only the variables in use are looked up: another may be a secret that cannot be had."""
        with one_budget():
            return self._render({name: _look_up(scope, name) for name in self.variables if name in scope})


def _look_up(scope: Mapping[str, Any], name: str) -> Any:
    """A variable that is made from an undefined one is undefined too, and fails only where it is used."""
    try:
        return scope[name]
    except InputError as error:
        if not isinstance(error, MissingError) and not isinstance(error.__cause__, jinja2.UndefinedError):
            raise
        return jinja2.StrictUndefined(exc=lambda _, error=error: error)  # type: ignore[arg-type]


@cache
def expression(source: str) -> Template:
    environment = _environment(False)
    compiled = environment.value(source)
    return Template(
        _variables(environment.parse(f"{{{{ {source} }}}}")), lambda scope: _defined(compiled(scope))
    )


@cache
def template(source: str, shell: bool = False) -> Template:
    """Text that is one `{{ expression }}` keeps that expression's type, except in a shell command."""
    if "{" not in source:
        return Template(frozenset(), lambda _: source)
    if not shell and (whole := _WHOLE.fullmatch(source)):
        return expression(whole[1].strip("-"))
    environment = _environment(shell)
    variables, render = _variables(environment.parse(source)), environment.text(source)
    return Template(variables, (lambda scope: shell_values.as_variables(render(scope))) if shell else render)


def variable(source: str, scope: Mapping[str, Any]) -> Any:
    """A list, a map or a flag keeps its type before the line break that YAML's `>` and `|` add."""
    if source.endswith("\n") and _WHOLE.fullmatch(source[:-1]):
        value = template(source[:-1]).render(scope)
        if isinstance(value, bool | list | dict):
            return value
    return template(source).render(scope)


def module_argument(source: str, scope: Mapping[str, Any]) -> Any:
    if not re.search(r"\{[{%#]", source):  # Jinja would change its carriage returns.
        return source
    value = template(source.removesuffix("\n")).render(scope)
    return _with_line_breaks(value, source) if isinstance(value, str) and value != OMIT else value


def condition(value: Any) -> str:
    """The text of a `when`, once it is known to compile."""
    if "{{" in str(value):
        raise ValueError("a condition is written without {{ }}")
    expression(str(value))
    return str(value)


def holds(condition: str, scope: Mapping[str, Any]) -> bool:
    """For Ansible's modules. `-e wipe=false` gives text, and any text would count as true."""
    value = expression(condition).render(scope)
    if isinstance(value, str) and value.strip().lower() in ("false", "no", "off"):
        raise ValueError(f"{condition} is the text {value!r}, which would count as true; add `| bool`")
    return bool(value)


@cache
def _file_template(source: str, lstrip_blocks: bool) -> Template:
    environment = _environment(False, lstrip_blocks)
    tree = environment.parse(source)
    if tree.find((nodes.Include, nodes.Import, nodes.FromImport, nodes.Extends)):  # type: ignore[arg-type]
        raise LeftOutError("a template that includes, imports or extends another")
    return Template(_variables(tree), environment.text(source))


def file_text(source: str, scope: Mapping[str, Any], lstrip_blocks: bool) -> str:
    text = str(_file_template(source.removesuffix("\n"), lstrip_blocks).render(scope))
    return _with_line_breaks(text, source)


def _with_line_breaks(text: str, source: str) -> str:
    """Ansible renders a source without its last line break, and then ends the text with as many as it had."""
    wanted, has = (len(each) - len(each.rstrip("\n")) for each in (source, text))
    return text + "\n" * (wanted - has)


def _variables(tree: nodes.Template) -> frozenset[str]:
    return frozenset(meta.find_undeclared_variables(tree))
