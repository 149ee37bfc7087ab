"""The command line."""

import signal
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from threading import Event
from typing import Any

import click

from gpuprov.catalog.load import load_catalog
from gpuprov.cli.options import some_settings
from gpuprov.core.errors import InputError
from gpuprov.core.redact import printable
from gpuprov.host.options import parse_duration
from tools.check_live.check import Check
from tools.check_live.command import flags_of
from tools.check_live.containers import Engine
from tools.check_live.requests import BUILT_IN, Request, images_for, load_requests, select
from tools.check_live.table import print_table
from tools.check_live.verdicts import EXIT_CODES, NotPassedError, Row, exit_code

_SETTINGS = ("amd_mirror", "nvidia_mirror", "pip_mirror", "trusted_keys", "proxy", "no_proxy", "catalog")


class _Command(click.Command):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except InputError as error:
            raise click.UsageError(printable(str(error))) from None
        except NotPassedError as error:
            click.echo(f"Error: {printable(error.detail)}", err=True)
            sys.exit(EXIT_CODES[error.verdict])
        except KeyboardInterrupt:
            sys.exit(EXIT_CODES["interrupted"])


@click.command(cls=_Command)
@click.argument("names", nargs=-1)
@click.option("--apply", is_flag=True, help="Install and verify, instead of only planning.")
@click.option("--list", "listing", is_flag=True, help="Show the requests, and start nothing.")
@click.option("--os", "systems", multiple=True, metavar="NAME", help="Only this system; repeatable.")
@click.option(
    "--requests", "file", type=click.Path(path_type=Path), default=BUILT_IN, help="Your own requests."
)
@click.option("--engine", metavar="PROGRAM", help="podman if it is installed, else docker.")
@click.option("--image", "images", multiple=True, metavar="SYSTEM=IMAGE", help="Another image; repeatable.")
@click.option(
    "--pull", type=click.Choice(["missing", "always", "never"]), default="missing", help="[missing]"
)
@click.option(
    "--run-option", "run_options", multiple=True, metavar="OPTION", help="For the engine's run; repeatable."
)
@some_settings(_SETTINGS)
@click.option("--time-limit", metavar="DURATION", help="For each request [15m, or 90m with --apply].")
@click.option(
    "--reports",
    type=click.Path(file_okay=False, writable=True, resolve_path=True, path_type=Path),
    help="Keep gpuprov's JSON and logs here.",
)
def main(
    names: Sequence[str],
    apply: bool,
    listing: bool,
    systems: Sequence[str],
    file: Path,
    engine: str | None,
    images: Sequence[str],
    pull: str,
    run_options: Sequence[str],
    flags: dict[str, Any],
    time_limit: str | None,
    reports: Path | None,
) -> None:
    """Run gpuprov in the official images against the vendors' repositories, and print a table.

    NAMES select requests: rocm-6.1-ubi9, 'cuda-10.*'.
    """
    catalog = load_catalog(flags.get("catalog", ""))
    if flags.get("catalog"):  # gpuprov runs in another directory.
        flags["catalog"] = str(Path(flags["catalog"]).expanduser().absolute())
    requests = select(load_requests(file, catalog), names, systems)
    image_of = images_for(requests, images, catalog)
    seconds = parse_duration(time_limit or ("90m" if apply else "15m"), "--time-limit")
    if not seconds:
        raise InputError("must be at least 1s", "--time-limit")
    if listing:
        _list(requests, image_of)
        return
    if reports:
        try:
            reports.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(f"cannot make {reports}: {error.strerror}", "--reports") from None
    check = Check(Engine(engine, pull, run_options), image_of, catalog, flags, apply, seconds, reports)
    rows = _rows(check, requests)
    print_table(rows, "apply" if apply else "plan")
    sys.exit(exit_code(rows))


def _list(requests: Sequence[Request], images: dict[str, str]) -> None:
    width = max(len(request.name) for request in requests)
    for request in requests:
        asked = ", then ".join(
            " ".join(flags_of(each)) for each in (request.before, request.settings) if each
        )
        click.echo(f"{request.name:{width}}  {images[request.os]}  {asked}")


def _rows(check: Check, requests: Sequence[Request]) -> list[Row]:
    """One container at a time, so that the disk never holds more than one stack."""
    rows: list[Row] = []
    with suppress(KeyboardInterrupt):
        interrupted = _interrupt_once()
        for number, request in enumerate(requests, 1):
            click.echo(f"[{number}/{len(requests)}] {request.name}", err=True)
            rows.append(check.run(request))
            click.echo(printable(f"{request.name}: {rows[-1].verdict}: {rows[-1].detail}"), err=True)
            # A removal that fails takes the place of the KeyboardInterrupt.
            if interrupted.is_set():
                break
    return rows + [Row(each.name, "interrupted", "not run to its end") for each in requests[len(rows) :]]


def _interrupt_once() -> Event:
    """The first signal raises KeyboardInterrupt. Later ones must not cut a container's removal short."""
    interrupted, every = Event(), (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
    heeded = [each for each in every if signal.getsignal(each) != signal.SIG_IGN]

    def interrupt(*_: object) -> None:
        if not interrupted.is_set():
            interrupted.set()
            raise KeyboardInterrupt

    for each in heeded:
        signal.signal(each, interrupt)
    return interrupted
