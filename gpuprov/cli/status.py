"""`gpuprov status`."""

import click

from gpuprov.cli import options as shared
from gpuprov.cli.hosts import READING, Invocation, host_command
from gpuprov.host import jobs


@click.command()
@host_command(shared.run_options(only=READING))
def status(run: Invocation) -> int:
    """Show what each host has, and what is wrong with it. Nothing is changed."""
    report = run.run(jobs.STATUS)
    if run.as_json:
        return run.finish(report)
    from gpuprov.cli.status_table import print_status

    print_status(report, verbose=run.verbose)
    return report.exit_code
