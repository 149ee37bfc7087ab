"""The command line."""

import shutil
import sys
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from typing import Any

import click

from gpuprov.catalog.load import load_catalog
from gpuprov.cli.options import some_settings
from gpuprov.core.errors import InputError
from gpuprov.core.redact import printable
from gpuprov.core.settings import Settings
from gpuprov.vendors.stack import Venv
from tools.check_catalog.claims import Claim, claims
from tools.check_catalog.difference import Difference
from tools.check_catalog.download import Downloader
from tools.check_catalog.repositories import Repositories
from tools.check_catalog.wheels import WheelIndexes

_AT_ONCE = 8
_SHOWN = 4


class _Command(click.Command):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except InputError as error:
            raise click.UsageError(printable(str(error))) from None


@click.command(cls=_Command)
@click.argument("subjects", nargs=-1)
@click.option("--os", "systems", multiple=True, metavar="NAME", help="Only this system; repeatable.")
@some_settings(["amd_mirror", "nvidia_mirror", "pip_mirror", "trusted_keys", "catalog"])
@click.option(
    "--notice",
    type=click.IntRange(0, 36500),
    default=60,
    metavar="DAYS",
    help="Report a key that expires this soon [60].",
)
@click.option(
    "--timeout", type=click.IntRange(1, 3600), default=30, metavar="SECONDS", help="For a silent server [30]."
)
def main(
    subjects: Sequence[str], systems: Sequence[str], flags: dict[str, Any], notice: int, timeout: int
) -> None:
    """Hold the catalog against the vendors' repositories, and exit 1 if anything differs.

    SUBJECTS narrow the check: rocm, cuda=11.8, 'torch=2.*'.
    """
    settings = Settings().overlaid(flags)
    asked = claims(settings, load_catalog(settings.catalog), systems, subjects)
    if missing := [program for program in ("gpg", "gpgv") if not shutil.which(program)]:
        raise click.UsageError(f"install GnuPG: there is no {missing[0]}")
    repositories, wheels = Repositories(Downloader(timeout), timedelta(days=notice)), WheelIndexes(timeout)

    def check(claim: Claim) -> list[Difference]:
        if isinstance(claim.component, Venv):
            return list(wheels.differences(claim.component))
        return list(repositories.differences(claim.component, claim.system))

    rows: dict[tuple[str, str, str], list[Claim]] = {}
    with ThreadPoolExecutor(_AT_ONCE) as pool:
        for claim, differences in zip(asked, pool.map(check, asked), strict=True):
            for difference in differences:
                rows.setdefault((difference.kind, difference.url, difference.detail), []).append(claim)
    if rows:
        click.echo(_table(rows))
    click.echo(f"Requests checked: {len(asked)}. Differences: {len(rows)}.")
    sys.exit(1 if rows else 0)


def _table(rows: dict[tuple[str, str, str], list[Claim]]) -> str:
    """Markdown, so that it reads in a workflow's summary too, and no URL is ever folded."""
    lines = [["Kind", "Subject", "System", "Where", "What"], ["---"] * 5]
    for (kind, url, detail), affected in sorted(rows.items()):
        subjects, systems = _few(each.subject for each in affected), _few(each.os for each in affected)
        lines.append([kind, subjects, systems, url, f"`{detail.replace('`', '')}`"])
    cells = [[" ".join(printable(cell).replace("|", r"\|").split()) for cell in line] for line in lines]
    return "".join(f"| {' | '.join(line)} |\n" for line in cells)


def _few(names: Iterable[str]) -> str:
    every = list(dict.fromkeys(names))
    return ", ".join(every[:_SHOWN]) + (f" and {len(every) - _SHOWN} more" if len(every) > _SHOWN else "")
