"""`gpuprov adopt`."""

from pathlib import Path

import click

from gpuprov.cli import options as shared
from gpuprov.cli.help import SectionedCommand
from gpuprov.cli.hosts import READING, Invocation, host_command
from gpuprov.core.redact import printable
from gpuprov.core.wording import first_few
from gpuprov.fleet.host_vars import check_directory, write_host_vars
from gpuprov.host import jobs


@click.command(cls=SectionedCommand)
@host_command(
    shared.run_options(only=(*READING, "check", "lock_timeout")),
    shared.settings_without_request(
        "adopt pins whatever each host has", shown=("catalog", "allow", "download", "proxy", "no_proxy")
    ),
)
@click.option(
    "-o",
    "--output",
    type=click.Path(path_type=Path),
    metavar="DIR",
    help="Write DIR/HOST.yml, for host_vars/.",
)
def adopt(run: Invocation, output: Path | None) -> int:
    """Pin what each host has, and move no package.

    Only pins and gpuprov's records are written. A host with dnf also gets its versionlock plugin.
    """
    if output:
        check_directory(output)
    report = run.run(jobs.ADOPT)
    written = write_host_vars(report, output) if output and not run.options.check else []
    code = run.finish(report)
    if written:
        names = first_few([path.name for path in written], 3, ", ")
        click.echo(printable(f"Wrote {names} in {output}"), err=True)
    return code
