"""Reads and writes the JSON of a request and of a manifest."""

import json
from typing import Any, TypeVar

from pydantic import TypeAdapter, ValidationError

from gpuprov.core.errors import InputError

FORMAT = 1

_T = TypeVar("_T")


def dump(kind: str, document: Any) -> str:
    """Fields that have their defaults are left out."""
    body = TypeAdapter(type(document)).dump_python(document, mode="json", exclude_defaults=True)
    return json.dumps({"kind": kind, "format": FORMAT, **body}, indent=1) + "\n"


def parse(kind: str, model: type[_T], text: str, where: str) -> _T:
    try:
        document = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"is not a {kind}, or is damaged: {error}", where) from None
    if not isinstance(document, dict) or document.get("kind") != kind:
        raise InputError(f"is not a {kind}", where)
    if document.get("format") != FORMAT:
        message = (
            f"has format {document.get('format')!r}, and this gpuprov reads format {FORMAT}; upgrade gpuprov"
        )
        raise InputError(message, where)
    try:
        return TypeAdapter(model).validate_python(document)
    except ValidationError as error:
        first = error.errors()[0]
        raise InputError(f"is damaged at {'.'.join(map(str, first['loc']))}: {first['msg']}", where) from None
