"""The commands that contact hosts. What prints their results is loaded after the run, if it is needed."""

import functools
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import click

from gpuprov.cli import options as shared
from gpuprov.cli.help import SectionedCommand
from gpuprov.cli.json_output import print_json
from gpuprov.cli.running import run_job
from gpuprov.core.outfile import check_not_input, check_writable, write_text
from gpuprov.core.redact import printable
from gpuprov.fleet.targets import Target, targets_of
from gpuprov.host import jobs
from gpuprov.host.options import Options
from gpuprov.host.result import Report
from gpuprov.packages.lockfile import HostLock, load_locks
from gpuprov.steps.tags import Tags
from gpuprov.verify.check import Check

READING = ("forks", "timeout")
_PENDING = 3

lock_option = click.option(
    "--lock", "lock_file", type=click.Path(path_type=Path), help="Reproduce the packages in this lock."
)
bundle_option = click.option(
    "--bundle",
    type=click.Path(path_type=Path),
    help="Take every file from this bundle; contact no repository.",
)
_junit_option = click.option(
    "--junit", type=click.Path(path_type=Path), help="Write the checks as JUnit XML."
)


@dataclass(frozen=True)
class Invocation:
    selection: shared.HostSelection
    flags: dict[str, Any]
    options: Options
    passwords: shared.Passwords
    as_json: bool
    verbose: bool
    diff: bool

    def targets(
        self,
        job: jobs.Job,
        junit: Path | None = None,
        *,
        output: Path | None = None,
        lock_file: Path | None = None,
    ) -> list[Target]:
        hosts = self.selection.load()
        for flag, path in (("--junit", junit), ("-o", output)):
            if path:
                check_writable(path)
                catalogs = {
                    settings.get("catalog") for settings in (self.flags, *(h.settings for h in hosts))
                }
                bundle = job.bundle.path if job.bundle else None
                check_not_input(path, [*self.selection.files, lock_file, bundle, *catalogs], flag)
        tags = Tags.of(self.options.tags, self.options.skip_tags)
        return targets_of(hosts, self.flags, job, self.selection.select, tags)

    def run_on(self, targets: list[Target], job: jobs.Job) -> Report:
        return run_job(targets, job, self.options, self.passwords, verbose=self.verbose)

    def run(
        self,
        job: jobs.Job,
        junit: Path | None = None,
        *,
        output: Path | None = None,
        lock_file: Path | None = None,
    ) -> Report:
        report = self.run_on(self.targets(job, junit, output=output, lock_file=lock_file), job)
        if junit:
            from gpuprov.verify.junit import junit_xml

            write_text(junit, junit_xml({name: _junit_checks(report, name) for name in report.hosts}))
        return report

    def list_hosts(self) -> int:
        names = [host.name for host in self.selection.load(connecting=False)]
        if self.as_json:
            print_json({"hosts": {name: {} for name in names}})
        else:
            click.echo("\n    ".join([f"  hosts ({len(names)}):", *map(printable, names)]))
        return 0

    def finish(self, report: Report, *, checks: bool = False) -> int:
        if self.as_json:
            print_json(report.to_json())
        else:
            from gpuprov.cli.summary import print_summary

            print_summary(
                report, changes=self.options.check or self.diff, checks=checks, verbose=self.verbose
            )
        return report.exit_code


def host_command(
    run_options: shared.Decorator, settings: shared.Decorator = shared.setting_options
) -> shared.Decorator:
    def decorate(command: Callable[..., int]) -> shared.Command:
        @shared.host_options
        @settings
        @run_options
        @shared.password_options
        @shared.json_option
        @shared.verbose_option
        @click.option("-D", "--diff", is_flag=True, help="Show each change, as plan does.")
        @click.option("-b", "--become", is_flag=True, expose_value=False, help="No effect: all runs as root.")
        @click.option("--list-hosts", is_flag=True, help="Only list the chosen hosts; contact none.")
        @functools.wraps(command)
        def invoked(list_hosts: bool, **arguments: Any) -> int:
            common = {name: arguments.pop(name) for name in Invocation.__dataclass_fields__}
            run = Invocation(**common)
            return run.list_hosts() if list_hosts else command(run, **arguments)

        return invoked

    return decorate


@click.command(cls=SectionedCommand)
@host_command(shared.run_options(tags=True))
@lock_option
@bundle_option
@_junit_option
def apply(run: Invocation, lock_file: Path | None, bundle: Path | None, junit: Path | None) -> int:
    """Install, pin or downgrade a stack, then verify it.

    A host that already meets the request is left alone. Nothing on a host changes until the whole
    transaction has been rehearsed and downloaded.
    """
    return run.finish(run.run(jobs.apply_job(locks_in(lock_file), bundle), junit, lock_file=lock_file))


@click.command(cls=SectionedCommand)
@host_command(shared.run_options(only=(*READING, "update", "cache_limit"), tags=True))
@lock_option
@bundle_option
@click.option("--exit-code", is_flag=True, help="Exit 3 when there is something to change.")
def plan(run: Invocation, lock_file: Path | None, bundle: Path | None, exit_code: bool) -> int:
    """Show what apply would change, and every blocker. Nothing is changed."""
    run = replace(run, options=replace(run.options, check=True))
    report = run.run(jobs.apply_job(locks_in(lock_file), bundle))
    pending = any(result.status == "pending" for result in report.hosts.values())
    return run.finish(report) or (_PENDING if exit_code and pending else 0)


@click.command(cls=SectionedCommand)
@host_command(shared.run_options(only=(*READING, "compute", "repeat")))
@_junit_option
def verify(run: Invocation, junit: Path | None) -> int:
    """Check that hosts have the stack and that it works.

    With no version asked for, each host is held against what it has.
    """
    return run.finish(run.run(jobs.VERIFY, junit), checks=True)


@click.command(cls=SectionedCommand)
@click.argument("what", type=click.Choice(jobs.REMOVABLE, case_sensitive=False))
@host_command(
    shared.run_options(without=("update", "compute", "repeat", "verify", "download_only", "max_downloads")),
    shared.settings_without_request(
        "remove takes off the whole stack, whatever its version", ("keep", "auto")
    ),
)
def remove(run: Invocation, what: str) -> int:
    """Take a stack off, with its driver, sources, keys and pins.

    ROCm goes whoever installed it, the distribution's own too. Of CUDA only what gpuprov installed goes;
    others' toolkits stay.

    The driver stays with --amd-driver keep or --nvidia-driver keep. `rollback` brings the stack back.
    """
    return run.finish(run.run(jobs.remove_job(what)))


@click.command(cls=SectionedCommand)
@host_command(shared.run_options(only=READING))
@click.option("-o", "--output", type=click.Path(path_type=Path), help="The file to write [standard output].")
def lock(run: Invocation, output: Path | None) -> int:
    """Record the exact packages of each host's stack, for apply --lock.

    Nothing is written unless every host has answered.
    """
    from gpuprov.cli.console import cell, err, print_findings

    if run.as_json and not output:
        raise click.UsageError("with --json, the lock needs a file of its own: pass -o FILE")
    report = run.run(jobs.LOCK, output=output)
    text = report.lock_text()
    if output:
        if text:
            write_text(output, text)
        code = run.finish(report)
        err().print(cell(f"Wrote {output}" if text else f"{output} was not written"), soft_wrap=True)
        return code
    click.echo(text, nl=False)
    for result in report.hosts.values():
        if not result.lock:
            err().print(cell(f"{result.name}: {result.status}. {' '.join(result.notes)}"))
            print_findings(result.findings, err())
    return report.exit_code


def locks_in(path: Path | None) -> dict[str, HostLock] | None:
    return load_locks(path) if path else None


def _junit_checks(report: Report, name: str) -> list[Check]:
    """A host that was never checked must not look like one that passed."""
    result = report.hosts[name]
    blockers = [each for each in result.findings if each.blocks and each.code != "check-failed"]
    checks = [*result.checks, *(Check(each.code, "failed", each.message) for each in blockers)]
    return checks or [Check("verify", "skipped", " ".join(result.notes) or "no check was run")]
