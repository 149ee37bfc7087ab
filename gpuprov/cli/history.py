"""`gpuprov history` and `gpuprov rollback`."""

from pathlib import Path

import click

from gpuprov.cli import options as shared
from gpuprov.cli.help import SectionedCommand
from gpuprov.cli.hosts import READING, Invocation, bundle_option, host_command
from gpuprov.host import jobs


@click.command(cls=SectionedCommand)
@host_command(
    shared.run_options(without=("update",)),
    shared.settings_without_request(
        "rollback goes back to what each host had, and apply to any other release"
    ),
)
@bundle_option
@click.option("--to", metavar="ID", help="Go back to before this change of `history`.")
def rollback(run: Invocation, bundle: Path | None, to: str | None) -> int:
    """Go back to the packages that a host had before its last change, or before an earlier one."""
    return run.finish(run.run(jobs.rollback_job(bundle, to)))


@click.command(cls=SectionedCommand)
@host_command(shared.run_options(only=READING), shared.some_settings(["catalog"]))
def history(run: Invocation) -> int:
    """Show who changed what on each host, oldest first. Nothing is changed."""
    report = run.run(jobs.HISTORY)
    if run.as_json:
        return run.finish(report)
    from gpuprov.cli.history_table import print_history

    print_history(report, verbose=run.verbose)
    return report.exit_code
