"""Turns YAML maps into the catalog's rows, and says where a mistake is."""

import re
from collections.abc import Callable, Mapping
from dataclasses import MISSING, Field, fields
from functools import partial
from typing import Any, TypeVar

from gpuprov.catalog.patterns import Syntax
from gpuprov.catalog.repositories import CudnnPackages, DriverPackages, SubnetManager
from gpuprov.catalog.rows import Level, Support
from gpuprov.catalog.span import Span
from gpuprov.core.errors import InputError, suggest
from gpuprov.core.yamlfile import Map

T = TypeVar("T")

_WORD = re.compile(r"[\w/*][\w./*?+=~{}\[\]-]*", re.ASCII)

Fields = dict[str, tuple[Any, str]]
"""The values of one row, each with its `file:line`."""


def located(row: Any, where: str) -> Fields:
    if not isinstance(row, Map):
        raise InputError("expected a map of fields", where)
    return {name: (value, row.where(name)) for name, value in row.items()}


def build_row(kind: type[T], values: Fields, where: str, **given: str) -> T:
    known = {field.name: field for field in fields(kind) if field.name not in given}  # type: ignore[arg-type]
    parsed: dict[str, Any] = dict(given)
    for name, (value, place) in values.items():
        if name not in known:
            raise InputError(f"there is no field {name!r} here.{suggest(name, known)}", place)
        try:
            parsed[name] = _parse(known[name], value)
        except ValueError as error:
            raise InputError(f"{name}: {error}", place) from None
    for name in parsed.get("unconfirmed", ()):
        if name not in known:
            message = f"unconfirmed: there is no field {name!r} here.{suggest(name, known)}"
            raise InputError(message, values["unconfirmed"][1])
    for name, field in known.items():
        if name not in parsed and field.default is MISSING and field.default_factory is MISSING:
            hint = "; give it, or copy another row with `like`" if given else ""
            raise InputError(f"the {'row' if given else 'entry'} lacks {name!r}{hint}", where)
    return kind(**parsed)


def _parse(field: Field[Any], value: Any) -> Any:
    syntax: Syntax | None = field.metadata.get("syntax")
    if not syntax:
        return _PARSERS[field.type](value)
    if isinstance(value, Map):
        raise ValueError("expected text; quote a value that begins with {")
    patterns = [text for text in [_text(value)] if text] if field.type is str else _split(value)
    if not patterns and field.default is MISSING:
        raise ValueError("must not be empty")
    for pattern in patterns:
        syntax.check(pattern)
    return "".join(patterns) if field.type is str else tuple(patterns)


def _text(value: Any) -> str:
    if isinstance(value, bool) or not isinstance(value, str | int) or not str(value).isprintable():
        raise ValueError("expected one line of text")
    return str(value)


def _split(value: Any) -> list[str]:
    return " ".join(map(_text, value if isinstance(value, list) else [value])).split()


def _words(value: Any) -> tuple[str, ...]:
    words = _split(value)
    for word in words:
        if not _WORD.fullmatch(word):
            raise ValueError(f"{word!r} is not a name, a version, a path or a glob")
    return tuple(words)


def _boolean(value: Any) -> bool:
    if not isinstance(value, bool):
        raise ValueError("expected true or false")
    return value


def _level(value: Any) -> Level:
    names = [level.name.lower() for level in Level]
    if value not in names:
        raise ValueError(f"expected one of {', '.join(names)}")
    return Level[value.upper()]


def _texts_by_key(value: Any) -> dict[str, str]:
    if not isinstance(value, Map):
        raise ValueError("expected a map")
    return {key: _text(text) for key, text in value.items()}


def _entry(kind: type[T], value: Any) -> T:
    if not isinstance(value, Map):
        raise ValueError("expected a map")
    return build_row(kind, located(value, value.where()), value.where())


def _entries(kind: type[T], needed: str, value: Any) -> tuple[T, ...]:
    if not isinstance(value, list) or not all(isinstance(item, Map) for item in value):
        raise ValueError(f"expected a list of maps, each with {needed}")
    return tuple(_entry(kind, item) for item in value)


_PARSERS: Mapping[Any, Callable[[Any], Any]] = {
    str: _text,
    bool: _boolean,
    Level: _level,
    Span: lambda value: Span.parse(_text(value)),
    Span | None: lambda value: None if value is None else Span.parse(_text(value)),
    tuple[str, ...]: _words,
    tuple[Span, ...]: lambda value: tuple(map(Span.parse, _split(value))),
    tuple[Support, ...]: partial(_entries, Support, "releases and level"),
    tuple[CudnnPackages, ...]: partial(_entries, CudnnPackages, "releases, runtime and headers"),
    DriverPackages: partial(_entry, DriverPackages),
    SubnetManager: partial(_entry, SubnetManager),
    Mapping[str, str]: _texts_by_key,
}
