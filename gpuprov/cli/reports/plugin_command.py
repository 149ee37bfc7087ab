"""A command whose failures are UNKNOWN when Nagios runs it. Its usual 2 would read as CRITICAL."""

import traceback
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import pairwise
from typing import Any

import click

from gpuprov.cli.help import SectionedCommand
from gpuprov.cli.reports import nagios
from gpuprov.core.errors import GpuprovError

_IS_PLUGIN = "gpuprov.is_nagios_plugin"


class PluginCommand(SectionedCommand):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        ctx.meta[_IS_PLUGIN] = _asks_for_nagios(args) and not ctx.resilient_parsing
        with _failures_as_unknown(ctx):
            return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        with _failures_as_unknown(ctx):
            return super().invoke(ctx)


def _asks_for_nagios(args: Sequence[str]) -> bool:
    """Read from the words themselves, as click stops at the first mistake. The last --format counts."""
    words = [
        part for word in args for part in (word.split("=", 1) if word.startswith("--format=") else [word])
    ]
    return [value for flag, value in pairwise(words) if flag == "--format"][-1:] == ["nagios"]


@contextmanager
def _failures_as_unknown(ctx: click.Context) -> Iterator[None]:
    try:
        yield
    except click.exceptions.Exit:
        raise
    except (Exception, KeyboardInterrupt) as error:
        if not ctx.meta[_IS_PLUGIN]:
            raise
        click.echo(nagios.unknown(_reason(error)).encode(), nl=False)
        if not isinstance(error, click.ClickException | GpuprovError | click.Abort | KeyboardInterrupt):
            traceback.print_exc()
        ctx.exit(nagios.Code.UNKNOWN)


def _reason(error: BaseException) -> str:
    if isinstance(error, click.ClickException):
        return error.format_message()
    if isinstance(error, click.Abort | KeyboardInterrupt):
        return "interrupted"
    return str(error) if isinstance(error, GpuprovError) else f"{type(error).__name__}: {error}"
