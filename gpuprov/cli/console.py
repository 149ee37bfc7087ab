"""Output. Whatever comes from a host or a user's file passes through `cell`, and is only ever text."""

import sys
import textwrap
from collections.abc import Iterable
from functools import cache

from rich.console import Console
from rich.segment import Segment, Segments
from rich.style import Style
from rich.text import Text

from gpuprov.core.findings import Finding
from gpuprov.core.redact import printable

Piece = tuple[str, str]
"""Text and the name of its style."""


@cache
def out() -> Console:
    return Console(markup=False, highlight=False, emoji=False)


@cache
def err() -> Console:
    return Console(markup=False, highlight=False, emoji=False, stderr=True)


def cell(text: str, style: str = "") -> Text:
    return Text(printable(text), style)


def print_pieces(console: Console, pieces: Iterable[Piece]) -> None:
    """For thousands of lines. They are not laid out, since Rich takes seconds for that."""
    styles = cache(lambda name: Style.parse(name) if name and console.is_terminal else None)
    safe = cache(printable)
    segments = [Segment(safe(text), styles(style)) for text, style in pieces]
    console.print(Segments(segments), end="", crop=False)


def print_item(label: str, style: str, text: str, indent: int = 2, console: Console | None = None) -> None:
    """Wraps between words only, so that a URL or a path can still be copied. A pipe gets whole lines."""
    console = console or out()
    width = max(console.width - indent, 30) if console.is_terminal else sys.maxsize
    first, *rest = textwrap.wrap(
        printable(f"{label}{text}"),
        width,
        subsequent_indent="  ",
        break_long_words=False,
        break_on_hyphens=False,
    ) or [""]
    line = Text(f"\n{' ' * indent}".join([" " * indent + first, *rest]))
    line.stylize(style, indent, indent + len(label))
    console.print(line, soft_wrap=True)


def print_headline(head: Text, summary: str) -> None:
    """At a terminal, the parts between semicolons that do not fit go on a line of their own."""
    parts, rest = summary.split("; "), list[str]()
    while out().is_terminal and parts and head.cell_len + 2 + len("; ".join(parts)) > out().width:
        rest.insert(0, parts.pop())
    out().print(head + cell(f"  {'; '.join(parts)}".rstrip()), soft_wrap=True)
    if rest:
        print_item("", "", "; ".join(rest))


def print_findings(findings: Iterable[Finding], console: Console | None = None) -> None:
    for finding in findings:
        label = f"{finding.severity} {finding.code}: "
        print_item(label, "bold red" if finding.blocks else "yellow", finding.message, 2, console)
        if finding.remedy:
            print_item("-> ", "dim", finding.remedy, 4, console)
