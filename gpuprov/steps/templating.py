"""Jinja2 for roles: sandboxed, strict about what is undefined, and safe in shell commands."""

import re
import shlex
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any

import jinja2
from jinja2 import meta, nodes
from jinja2.sandbox import ImmutableSandboxedEnvironment

from gpuprov.core.settings import parse_boolean
from gpuprov.core.versions import version_key

_WHOLE = re.compile(r"\{\{((?:(?!\}\}|\{\{).)*)\}\}", re.S)
_COMPARISONS = {"<": (-1,), "<=": (-1, 0), "==": (0,), "!=": (-1, 1), ">=": (0, 1), ">": (1,)}
# A value in a command is first rendered as its bytes in hexadecimal, between two NULs.
_SHELL_TOKEN = re.compile(r"\0([0-9a-f,]*)\0|\\[^\0]|\$\(|<<|.", re.S)


class _Environment(ImmutableSandboxedEnvironment):
    def getattr(self, obj: Any, attribute: str) -> Any:
        """A key wins over a method, so that `site.items` is what the user wrote."""
        if isinstance(obj, Mapping) and attribute in obj:
            return obj[attribute]
        return super().getattr(obj, attribute)


def _defined(value: Any) -> Any:
    """`value` with its generators run. Jinja by itself lets a list of undefined values through."""
    if isinstance(value, jinja2.Undefined):
        str(value)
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
    words = value if isinstance(value, list) else [value]
    return "\0" + "".join(f"{str(word).encode().hex()}," for word in words) + "\0"


def _version_test(value: Any, other: Any, operator: str = "==") -> bool:
    left, right = version_key(str(value)), version_key(str(other))
    return (left > right) - (left < right) in _COMPARISONS[operator]


@cache
def _environment(shell: bool) -> _Environment:
    environment = _Environment(
        undefined=jinja2.StrictUndefined,
        keep_trailing_newline=True,
        trim_blocks=True,
        finalize=_shell_marker if shell else _printed,
        # A command has `${#name}`, and no need of Jinja's comments.
        comment_start_string="{##" if shell else "{#",
    )
    environment.filters["quote"] = (lambda value: value) if shell else lambda value: shlex.quote(str(value))
    environment.filters["bool"] = parse_boolean
    environment.tests["version"] = _version_test
    return environment


@dataclass(frozen=True)
class Template:
    variables: frozenset[str]
    _render: Callable[[dict[str, Any]], Any]

    def render(self, scope: Mapping[str, Any]) -> Any:
        """Only the variables in use are looked up: another may be a secret that cannot be had."""
        return self._render({name: scope[name] for name in self.variables if name in scope})


@cache
def expression(source: str) -> Template:
    environment = _environment(False)
    compiled = environment.compile_expression(source, undefined_to_none=False)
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
    tree = environment.parse(source)
    variables = _variables(tree)
    compiled = environment.from_string(tree)
    return Template(
        variables, (lambda scope: _as_variables(compiled.render(scope))) if shell else compiled.render
    )


def _variables(tree: nodes.Template) -> frozenset[str]:
    return frozenset(meta.find_undeclared_variables(tree))


def _as_variables(marked: str) -> str:
    """Moves each value into a shell variable. The shell never parses a value, wherever it stands."""
    assignments: list[str] = []
    body: list[str] = []
    quotes = [""]
    for token in _SHELL_TOKEN.finditer(marked):
        text, quote = token[0], quotes[-1]
        if quote == "#":
            quotes[-1] = "" if text.endswith("\n") else quote
            text = text if token[1] is None else ""
        elif token[1] is not None:
            names = []
            for word in token[1].split(",")[:-1]:
                names.append(f"gp_value{len(assignments)}")
                assignments.append(f"{names[-1]}={shlex.quote(bytes.fromhex(word).decode())}\n")
            form = {"": '"${%s}"', '"': "${%s}", "'": "'\"${%s}\"'"}[quote]
            text = " ".join(form % name for name in names)
        elif text == "<<" and not quote and "\0" in marked[token.end() :]:
            raise ValueError("a value cannot follow a here-document; write the text with a file task")
        elif quote == "'":
            quotes[-1] = "" if text.endswith("'") else quote
        elif text in ("'", '"') and quote in ("", text):
            quotes[-1] = "" if quote else text
        elif text == "#" and not quote and (not body or body[-1] in " \t\n;"):
            quotes[-1] = text
        elif text == "$(":
            quotes.append("")
        elif text == ")" and not quote and len(quotes) > 1:
            quotes.pop()
        body.append(text)
    return "".join(assignments + body)
