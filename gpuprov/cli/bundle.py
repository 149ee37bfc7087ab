"""The commands `bundle` and `cache`."""

from pathlib import Path

import click

from gpuprov.cli import options as shared
from gpuprov.cli.console import cell, err, out
from gpuprov.cli.help import SectionedCommand
from gpuprov.cli.hosts import Invocation, host_command, lock_option, locks_in
from gpuprov.cli.json_output import print_json
from gpuprov.cli.progress import Progress
from gpuprov.core.outfile import check_not_input, check_writable
from gpuprov.core.sizes import human_size
from gpuprov.downloads.cache import Cache
from gpuprov.fleet.rollout import Observer
from gpuprov.host import jobs
from gpuprov.host.options import Options
from gpuprov.host.result import Report


@click.command(cls=SectionedCommand)
@host_command(shared.run_options(only=("forks", "timeout", "update", "cache_limit")))
@lock_option
@click.option("-o", "--output", required=True, type=click.Path(path_type=Path), help="The file to write.")
@click.option(
    "--request", "only_request", is_flag=True, help="Only describe the hosts; contact no repository."
)
@click.option(
    "--from", "request_file", type=click.Path(path_type=Path), help="Fetch for this request; contact no host."
)
@click.option(
    "--fetch-from", multiple=True, metavar="OLD=NEW", help="Fetch what the hosts know as OLD from NEW."
)
@click.option(
    "--rollback/--no-rollback", default=True, help="Also carry the hosts' present stack (the default)."
)
def bundle(
    run: Invocation,
    lock_file: Path | None,
    output: Path,
    only_request: bool,
    request_file: Path | None,
    fetch_from: tuple[str, ...],
    rollback: bool,
) -> int:
    """Put all that these hosts need for a request into one file, for apply --bundle.

    \b
    Across an air gap:
      gpuprov bundle -i lab.yml --rocm 6.1 --request -o gpu.request    # inside
      gpuprov bundle --from gpu.request -o gpu.tar                     # outside
      gpuprov apply -i lab.yml --bundle gpu.tar                        # inside
    """
    from gpuprov.bundle.request import load_request
    from gpuprov.fleet.bundling import Bundling, parse_mirrors

    if request_file and (run.selection.given or only_request or lock_file or run.options.update):
        raise click.UsageError("--from takes the hosts and all that is asked of them from the request")
    if only_request and (fetch_from or not rollback):
        raise click.UsageError("--fetch-from and --no-rollback go with --from, which does the fetching")
    check_writable(output)
    check_not_input(output, [request_file], "-o")
    progress = Progress(0, verbose=run.verbose)
    observer = Observer(progress.on_phase, progress.on_result)
    bundling = Bundling(output, run.options, observer, parse_mirrors(fetch_from), rollback)
    if request_file:
        request = load_request(request_file)
        with progress.shown():
            report = bundling.for_request(request, run.flags)
    else:
        job = jobs.describe_job(locks_in(lock_file), offline=only_request)
        targets = run.targets(job, output=output, lock_file=lock_file)
        report = run.run_on(targets, job)
        with progress.shown():
            report = bundling.write_request(report) if only_request else bundling.for_hosts(report, targets)
    code = run.finish(report)
    err().print(cell(_outcome(report, output)), soft_wrap=True)
    return code


def _outcome(report: Report, output: Path) -> str:
    if not (written := report.written):
        return f"{output} was not written"
    expiry = (
        f". Apply it before {written.expires:%F %H:%M %Z}, when an index expires" if written.expires else ""
    )
    return f"Wrote {output}, {human_size(written.size)}{expiry}"


@click.command()
@click.option("--clear", is_flag=True, help="Delete all that is in it.")
@shared.json_option
def cache(clear: bool, as_json: bool) -> None:
    """Show the controller's cache of downloads, or clear it."""
    downloads = Cache()
    if clear:
        downloads.clear()
    size, limit = downloads.size(), Options().cache_limit
    if as_json:
        print_json({"directory": str(downloads.directory), "bytes": size, "limit_bytes": limit})
    else:
        text = f"{downloads.directory}: {human_size(size)}; a run leaves at most {human_size(limit)}"
        out().print(cell(f"{text}, or its --cache-limit"), soft_wrap=True)
