"""Jinja2 for roles: sandboxed, strict about what is undefined, and safe in shell commands."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any

import jinja2
from jinja2 import meta, nodes

from gpuprov.core.budget import budget, one_budget
from gpuprov.core.sandbox import Sandbox
from gpuprov.inventory.filters import FILTERS, TESTS, with_full_names
from gpuprov.steps import shell_values
from gpuprov.steps.left_out import LeftOutError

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
    if isinstance(value, dict | list | tuple):
        budget().spend(10 + len(value))
    if isinstance(value, dict):
        return {key: _defined(item) for key, item in value.items()}
    if isinstance(value, list | tuple | Iterator):
        return [_defined(item) for item in value]
    return value


def _printed(value: Any) -> Any:
    if value is None:
        raise ValueError("a value in the template is null")
    return _defined(value)


def _shell_marker(value: Any) -> str:
    value = _printed(value)
    return shell_values.mark(value if isinstance(value, list) else [value])


def _mandatory(value: Any, msg: str = "") -> Any:
    if msg and isinstance(value, jinja2.Undefined):
        raise ValueError(msg)
    return _defined(value)


def _strict(function: Callable[..., Any]) -> Callable[..., Any]:
    return lambda *arguments, **named: function(*map(_defined, arguments), **named)


@cache
def _environment(shell: bool, lstrip_blocks: bool = False) -> _Environment:
    filters = {name: _strict(each) for name, each in FILTERS.items()}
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
            return self._render({name: scope[name] for name in self.variables if name in scope})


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


def condition(value: Any) -> str:
    """The text of a `when`, once it is known to compile."""
    if "{{" in str(value):
        raise ValueError("a condition is written without {{ }}")
    expression(str(value))
    return str(value)


@cache
def _file_template(source: str, lstrip_blocks: bool) -> Template:
    environment = _environment(False, lstrip_blocks)
    tree = environment.parse(source)
    if tree.find((nodes.Include, nodes.Import, nodes.FromImport, nodes.Extends)):  # type: ignore[arg-type]
        raise LeftOutError("a template that includes, imports or extends another")
    return Template(_variables(tree), environment.text(source))


def file_text(source: str, scope: Mapping[str, Any], lstrip_blocks: bool) -> str:
    """As from Ansible's `template`, it ends with at least as many line breaks as its source."""
    text = str(_file_template(source.removesuffix("\n"), lstrip_blocks).render(scope))
    wanted, has = (len(each) - len(each.rstrip("\n")) for each in (source, text))
    return text + "\n" * (wanted - has)


def _variables(tree: nodes.Template) -> frozenset[str]:
    return frozenset(meta.find_undeclared_variables(tree))
