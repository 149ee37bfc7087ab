"""Jinja for the exports. Whatever a template prints is quoted for the shell, unless it is marked `raw`."""

import re
import shlex
import textwrap
from collections.abc import Callable, Iterable
from functools import cache
from typing import Any

import jinja2

from gpuprov.core.resources import TEMPLATES
from gpuprov.packages.globs import any_of

_WIDTH = 100


class Shell(str):
    """Text that is shell code already."""


def quote(value: Any) -> Shell:
    """One word for a value, and one for each item of a list."""
    if isinstance(value, Shell):
        return value
    if isinstance(value, list | tuple):
        return Shell(" ".join(map(quote, value)))
    text = str(value)
    if "'" not in text:
        return Shell(shlex.quote(text))
    # Easier to read than a quote within quotes. An interactive bash would expand the `!`.
    if not re.search(r'["$`\\!]', text):
        return Shell(f'"{text}"')
    return Shell("'" + text.replace("'", r"'\''") + "'")


def command(*words: Any) -> Shell:
    return quote(words)


def _lines(words: Iterable[str]) -> list[str]:
    return textwrap.wrap(" ".join(words), _WIDTH, break_on_hyphens=False, break_long_words=False)


def _wrapped(words: Iterable[str], indent: int = 2) -> Shell:
    """One quoted word, on several lines, for lists that the script splits at any blank."""
    return quote(f"\n{' ' * indent}".join(_lines(words)))


def _words(words: Iterable[str]) -> Shell:
    """Quoted words that have no blanks, on several lines of a RUN."""
    return Shell("\n    ".join(_lines(map(quote, words))))


def _continued(block: str) -> Shell:
    """Joins the lines of one RUN with backslashes. The shell sees one line, so each needs its `;`."""
    *lines, last = [line for line in block.replace("\n  ;", ";").split("\n") if line.strip()]
    # A builder drops a comment's line before the shell sees it.
    ended = [line if line.lstrip().startswith("#") else f"{line} \\" for line in lines]
    return Shell("\n    ".join([*ended, last.removesuffix(";")]) + "\n")


def _double_quoted(text: str, expansion: str = "") -> Shell:
    """For a Dockerfile's ENV and ARG."""
    escaped = re.sub(r'["$\\]', r"\\\g<0>", str(text))
    return Shell(f'"{escaped}{expansion}"')


_FILTERS: dict[str, Callable[..., str]] = {
    "raw": Shell,
    "quote": quote,
    "wrapped": _wrapped,
    "continued": _continued,
    "double_quoted": _double_quoted,
    "name": lambda spec: spec.partition("=")[0],
    "words": _words,
    "rows": lambda globs, name: quote([f"{name} {glob}" for glob in globs.split("|")]),
    "version_pattern": lambda globs: "([0-9]+:)?" + any_of(globs.split("|")).removeprefix("^"),
}


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(TEMPLATES / "export"),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
        finalize=quote,
    )
    environment.filters |= _FILTERS
    return environment


def render_template(name: str, **variables: Any) -> str:
    return _environment().get_template(name).render(variables)
