"""The rows, for a terminal or as Markdown."""

from collections import Counter
from collections.abc import Sequence

import click

from gpuprov.cli.console import cell, out, print_item
from gpuprov.core.redact import printable
from tools.check_live.verdicts import EXIT_CODES, Row


def print_table(rows: Sequence[Row], command: str) -> None:
    if out().is_terminal:
        _print_columns(rows)
    else:
        click.echo(markdown(rows))
    counts = Counter(row.verdict for row in rows)
    totals = ", ".join(f"{counts[name]} {name}" for name in EXIT_CODES if counts[name] or name == "passed")
    click.echo(f"Requests for `gpuprov {command}`: {totals}.")


def markdown(rows: Sequence[Row]) -> str:
    """The detail is code, so that nothing from a repository is read as markup."""
    lines = [["Request", "Verdict", "System", "Time", "Detail"], ["---"] * 5]
    for row in rows:
        verdict = f"**{row.verdict}**" if EXIT_CODES[row.verdict] else row.verdict
        lines.append([row.request, verdict, row.system, _time(row), f"`{row.detail.replace('`', '')}`"])
    cells = [[" ".join(printable(text).replace("|", r"\|").split()) for text in line] for line in lines]
    return "".join(f"| {' | '.join(line)} |\n" for line in cells)


def _print_columns(rows: Sequence[Row]) -> None:
    """The detail gets lines of its own, where a URL is never folded."""
    names = max(len(row.request) for row in rows)
    verdicts = max(len(row.verdict) for row in rows)
    systems = max(len(row.system) for row in rows)
    for row in rows:
        style = "green" if row.verdict == "passed" else "bold red" if EXIT_CODES[row.verdict] else "yellow"
        head = cell(f"{row.request:{names}}  ") + cell(f"{row.verdict:{verdicts}}", style)
        out().print(head + cell(f"  {row.system:{systems}}  {_time(row):>6}"), soft_wrap=True)
        print_item("", "", row.detail)


def _time(row: Row) -> str:
    return f"{row.seconds:.0f} s"
