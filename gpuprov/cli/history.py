"""`gpuprov history` and `gpuprov rollback`."""

from pathlib import Path

import click

from gpuprov.cli import options as shared
from gpuprov.cli.hosts import Invocation, bundle_option, host_command
from gpuprov.host import jobs


@click.command()
@host_command(
    shared.run_options(without=("update",)),
    shared.settings_without_request(
        "rollback goes back to what each host had, and apply to any other release"
    ),
)
@bundle_option
def rollback(run: Invocation, bundle: Path | None) -> int:
    """Go back to the packages that a host had before its last change."""
    return run.finish(run.run(jobs.rollback_job(bundle)))
