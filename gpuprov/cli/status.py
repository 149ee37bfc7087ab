"""`gpuprov status`."""

import io
import os
from collections.abc import Sequence
from contextlib import redirect_stdout
from importlib import import_module
from pathlib import Path

import click

from gpuprov.cli import options as shared
from gpuprov.cli.hosts import READING, Invocation, host_command
from gpuprov.cli.reports import nagios
from gpuprov.cli.reports.model import STATES, HostView, host_views, names_by_state, one_line
from gpuprov.cli.reports.plugin_command import PluginCommand
from gpuprov.core.outfile import write_text
from gpuprov.core.redact import printable
from gpuprov.host import jobs
from gpuprov.host.result import Report

# Each is loaded on use, so that no run waits for another format's library.
_MODULES = {"csv": "spreadsheet", "html": "page", "prometheus": "prometheus", "nagios": "nagios"}


@click.command(cls=PluginCommand)
@host_command(shared.run_options(only=READING))
@click.option(
    "--format",
    "form",
    type=click.Choice(["table", *_MODULES]),
    default="table",
    help="The report's format [table]. Only nagios uses Nagios's exit codes.",
)
@click.option("-o", "--output", type=click.Path(path_type=Path), help="Replace this file with the report.")
@click.option("--strict", is_flag=True, help="Exit 1 on a warning too.")
def status(run: Invocation, form: str, output: Path | None, strict: bool) -> int:
    """Show what each host has, and what is wrong with it. Nothing is changed."""
    if run.as_json and form != "table":
        raise click.UsageError(f"--json and --format {form} are two formats; give one")
    report = run.run(jobs.STATUS, output=output)
    if report.interrupted and form == "nagios":
        click.echo(nagios.unknown("interrupted"), nl=False)
        # As in `main`: a thread that is still in a handshake can abort an orderly exit.
        os._exit(nagios.Code.UNKNOWN)
    if form == "table" and not output:
        _print(run, report)
    elif report.interrupted:
        click.echo("error: interrupted, so no report was written", err=True)
    else:
        _deliver(run, report, form, output)
    if form == "nagios":
        return nagios.code_of(host_views(report))
    return report.exit_code or int(strict and any(result.findings for result in report.hosts.values()))


def _print(run: Invocation, report: Report) -> None:
    if run.as_json:
        run.finish(report)
    else:
        from gpuprov.cli.status_table import print_status

        print_status(report, verbose=run.verbose)


def _deliver(run: Invocation, report: Report, form: str, output: Path | None) -> None:
    hosts = host_views(report)
    if form == "table":
        with redirect_stdout(io.StringIO()) as printed:
            _print(run, report)
        # FORCE_COLOR would colour even a file.
        text = printed.getvalue() if run.as_json else printable(printed.getvalue())
    else:
        text = import_module(f"gpuprov.cli.reports.{_MODULES[form]}").render(hosts)
    if output:
        write_text(output, text)
        click.echo(one_line(f"Wrote {output}: {_totals(hosts)}"), err=True)
    # Nagios wants a line from every plugin.
    if not output or form == "nagios":
        # As bytes: these formats are UTF-8 in any locale.
        click.echo(text.encode(), nl=False)


def _totals(hosts: Sequence[HostView]) -> str:
    return ", ".join(
        f"{len(names)} {STATES[state]}" for state, names in names_by_state(hosts).items() if names
    )
