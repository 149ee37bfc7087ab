"""Jinja2 for roles: sandboxed, strict about what is undefined, and safe in shell commands."""

import re
import shlex
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any

import jinja2
from jinja2 import meta, nodes

from gpuprov.core.budget import budget, one_budget
from gpuprov.core.sandbox import Sandbox
from gpuprov.core.settings import parse_boolean
from gpuprov.core.versions import version_key
from gpuprov.steps import shell_values

_WHOLE = re.compile(r"\{\{((?:(?!\}\}|\{\{).)*)\}\}", re.S)
_COMPARISONS = {"<": (-1,), "<=": (-1, 0), "==": (0,), "!=": (-1, 1), ">=": (0, 1), ">": (1,)}


class _Environment(Sandbox):
    def getattr(self, obj: Any, attribute: str) -> Any:
        """A key wins over a method, so that `site.items` is what the user wrote."""
        if isinstance(obj, Mapping) and attribute in obj:
            return obj[attribute]
        return super().getattr(obj, attribute)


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


def _version_test(value: Any, other: Any, operator: str = "==") -> bool:
    left, right = version_key(str(value)), version_key(str(other))
    return (left > right) - (left < right) in _COMPARISONS[operator]


@cache
def _environment(shell: bool) -> _Environment:
    environment = _Environment(
        _shell_marker if shell else _printed,
        {"quote": lambda value: value if shell else shlex.quote(str(value)), "bool": parse_boolean},
        # A command has `${#name}`, and no need of Jinja's comments.
        comment_start_string="{##" if shell else "{#",
    )
    environment.tests["version"] = _version_test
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


def _variables(tree: nodes.Template) -> frozenset[str]:
    return frozenset(meta.find_undeclared_variables(tree))
