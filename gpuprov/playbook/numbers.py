"""Ansible reads an unquoted 3.10 as the number 3.1. This finds the digits that were written, or says so."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import jinja2
from jinja2 import nodes

from gpuprov.core.errors import InputError

_DECIMAL = re.compile(r"(?<![\w.])[0-9]+\.[0-9]+(?![\w.])")


def origin_of(value: object) -> Any:
    """Ansible's record of where it read `value`, with `path`, `line_num` and `col_num`; or None."""
    try:
        from ansible._internal._datatag._tags import Origin
    except ImportError:  # It is private. Without it, every such number is refused.
        return None
    origin = Origin.get_tag(value)
    return origin if origin and origin.path else None


def as_written(number: float) -> str | None:
    """None for a number that was computed, or whose file is encrypted or leaves a doubt."""
    origin = origin_of(number)
    if not origin or not origin.line_num:
        return None
    try:
        line = Path(origin.path).read_text("utf-8-sig").splitlines()[origin.line_num - 1]
    except (OSError, UnicodeError, IndexError):
        return None
    spellings = {
        found[0]
        for found in _DECIMAL.finditer(line)
        # An INI file's origins have no column.
        if float(found[0]) == number and origin.col_num in (None, found.start() + 1)
    }
    return spellings.pop() if len(spellings) == 1 else None


def refuse_lost_digits(written: object, result: object, variables: Mapping[str, Any], where: str) -> None:
    """For a template such as `torch=={{ release }}`, whose result no longer shows that it held a number."""
    for name, number in _numbers_behind(written, variables, set()):
        is_printed = re.search(rf"(?<![0-9.]){re.escape(str(number))}(?![0-9])", str(result))
        if is_printed and as_written(number) != str(number):
            message = f"{name} is the number {number}, which may have lost a trailing zero; quote it"
            raise InputError(message, where)


def _numbers_behind(
    value: object, variables: Mapping[str, Any], seen: set[str], name: str = ""
) -> Iterator[tuple[str, float]]:
    if isinstance(value, float) and name:
        yield name, value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _numbers_behind(item, variables, seen, name)
    elif isinstance(value, str):
        for path in _references(value):
            if (dotted := ".".join(map(str, path))) not in seen:
                seen.add(dotted)
                yield from _numbers_behind(_follow(variables, path), variables, seen, dotted)


def _references(text: str) -> Iterator[tuple[Any, ...]]:
    """Each variable that the template names, with the constant keys that follow it."""

    def path_of(node: nodes.Node) -> tuple[Any, ...]:
        if isinstance(node, nodes.Name):
            return (node.name,)
        if isinstance(node, nodes.Getattr) and (start := path_of(node.node)):
            return (*start, node.attr)
        if isinstance(node, nodes.Getitem) and isinstance(node.arg, nodes.Const):
            return (*start, node.arg.value) if (start := path_of(node.node)) else ()
        return ()

    def walk(node: nodes.Node) -> Iterator[tuple[Any, ...]]:
        if path := path_of(node):
            yield path
        else:
            for child in node.iter_child_nodes():
                yield from walk(child)

    # Ansible reports a template that is wrong.
    with suppress(jinja2.TemplateSyntaxError):
        yield from walk(jinja2.Environment().parse(text))


def _follow(variables: Mapping[str, Any], path: tuple[Any, ...]) -> object:
    """As far as the keys lead: the rest may be a method, or be inside another template."""
    value = variables.get(path[0])
    for key in path[1:]:
        if not isinstance(value, dict | list):
            break
        try:
            value = value[key]
        except (LookupError, TypeError):
            break
    return value
