"""Jinja in inventory values: a sandbox with the filters and look-ups that connection variables use."""

import os
import re
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path
from typing import Any

from jinja2 import StrictUndefined, TemplateSyntaxError, Undefined, UndefinedError, nodes

from gpuprov.core.errors import InputError
from gpuprov.core.sandbox import Render, Sandbox
from gpuprov.core.textfile import read_text
from gpuprov.inventory.errors import MissingError
from gpuprov.inventory.filters import FILTERS, TESTS, with_full_names

MAX_RESULT = 1_000_000

_EXPRESSION = re.compile(r"\{\{-?((?:(?!\{\{|\}\}).)*?)-?\}\}", re.DOTALL)
_TOO_LARGE = f"its value is larger than the limit of {MAX_RESULT:,} characters"


def render(text: str, look_up: Callable[[str], Any]) -> Any:
    """The value of `text`: of any type when it is one expression, otherwise text."""
    try:
        template, names = _compile(text)
        return _checked(template({name: _or_postponed(look_up, name) for name in names}))
    except InputError:
        raise
    except UndefinedError as error:
        raise MissingError(str(error)) from None
    except TemplateSyntaxError as error:
        # Jinja's message is not shown: it quotes the text, which may be a password with braces in it.
        unknown = re.match(r"No (filter|test) named '[\w.]+'", error.message or "")
        problem = f"{unknown[0]} is known to gpuprov." if unknown else "it is not valid Jinja."
        raise InputError(f"{problem} If the braces are plain text, tag the value !unsafe.") from None
    except Exception as error:  # a user's expression can raise anything
        raise InputError(str(error) or type(error).__name__) from None


def postponed(error: InputError) -> Undefined:
    """A value that raises `error` if it is used, and that `default` can replace if it is merely missing."""
    return StrictUndefined(hint=str(error), exc=type(error))  # type: ignore[arg-type]


def _or_postponed(look_up: Callable[[str], Any], name: str) -> Any:
    try:
        return look_up(name)
    except InputError as error:
        return postponed(error)


def _checked(value: Any) -> Any:
    """StrictUndefined alone lets an undefined value through inside a list or a map."""
    pending, size = [value], 0
    while pending:
        item = pending.pop()
        if isinstance(item, Undefined):
            item._fail_with_undefined_error()
        if isinstance(item, list | tuple | dict):
            pending += item.values() if isinstance(item, dict) else item
        size += 1 + (len(item) if isinstance(item, str) else 0)
        if size > MAX_RESULT:
            raise InputError(_TOO_LARGE)
    return value


def lookup(kind: str, name: str, default: Any = "") -> Any:
    match kind.removeprefix("ansible.builtin."):
        case "env":
            return os.environ.get(name, default)
        case "file":
            return read_text(Path(name).expanduser()).rstrip()
    raise InputError(f"the lookup {kind!r} needs Ansible; gpuprov has env and file")


def _is_missing(value: Any) -> bool:
    """A value that is locked or broken is not missing: a fallback would hide the fault."""
    if isinstance(value, Undefined) and not issubclass(
        value._undefined_exception, MissingError | UndefinedError
    ):
        value._fail_with_undefined_error()
    return isinstance(value, Undefined)


def _default(value: Any, default_value: Any = "", boolean: bool = False) -> Any:
    return default_value if _is_missing(value) or (boolean and not value) else value


_FILTERS = with_full_names({**FILTERS, "d": _default, "default": _default, "mandatory": _checked})
_SANDBOX = Sandbox(lambda value: "" if value is None else _checked(value), _FILTERS)
_SANDBOX.globals["lookup"] = lookup
_SANDBOX.tests.update(with_full_names(TESTS))
_SANDBOX.tests.update(undefined=_is_missing, defined=lambda value: not _is_missing(value))


@lru_cache(maxsize=1024)
def _compile(text: str) -> tuple[Render, set[str]]:
    names = {node.name for node in _SANDBOX.parse(text).find_all(nodes.Name)} - {"lookup", "range", "dict"}
    if expression := _EXPRESSION.fullmatch(text):
        return _SANDBOX.value(expression[1]), names
    return _SANDBOX.text(text), names
