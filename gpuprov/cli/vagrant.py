"""`gpuprov vagrant`: requests tried on throw-away machines."""

import signal
from collections import Counter
from pathlib import Path
from types import FrameType
from typing import Any

import click

from gpuprov.catalog.load import load_catalog
from gpuprov.cli import options as shared
from gpuprov.cli.console import cell, err, out, print_findings, print_headline, print_item
from gpuprov.cli.help import SectionedCommand
from gpuprov.cli.json_output import print_json
from gpuprov.cli.progress import Progress
from gpuprov.cli.summary import STYLES, describe_stack
from gpuprov.core.errors import GpuprovError
from gpuprov.core.findings import Finding
from gpuprov.core.redact import printable
from gpuprov.host.jobs import apply_job
from gpuprov.host.options import Options
from gpuprov.host.result import HostResult
from gpuprov.packages.lockfile import load_locks
from gpuprov.vagrant.inventory import inventory_text, project_hosts, running_hosts
from gpuprov.vagrant.machine import MachineSpec
from gpuprov.vagrant.program import PROVIDERS, VagrantError
from gpuprov.vagrant.project import Project
from gpuprov.vagrant.stages import parse_start, stages_for
from gpuprov.vagrant.trial import Outcome, Trial

_ENDING_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


@click.group()
def command() -> None:
    """Try a request on test VMs, with Vagrant and libvirt or VirtualBox."""


@command.command(cls=SectionedCommand)
@click.option("--os", "system", required=True, metavar="NAME", help="Such as ubuntu24.04, debian13 or rhel9.")
@click.option("--from", "start", multiple=True, metavar="SETTING=VALUE", help="Apply this first: rocm=3.8.")
@click.option("--keep", is_flag=True, help="Leave the machine running, whatever the outcome.")
@click.option("--lock", "lock_file", type=_FILE, help="Reproduce the packages in this lock.")
@shared.request_options
@click.option("--provider", type=click.Choice(PROVIDERS), help="Default: whichever is installed.")
@click.option("--box", default="", metavar="NAME", help="Another box than the system's default.")
@click.option("--box-url", default="", metavar="URL|FILE", help="Where to get the box.")
@click.option("--image", default="", metavar="URL|FILE", help="A qcow2 cloud image to make the box from.")
@click.option("--box-sha256", default="", metavar="SUM", help="What the download must match.")
@click.option("--box-checksums", default="", metavar="URL|FILE", help="A list with that sum, as SHA256SUMS.")
@click.option("--disk", type=click.IntRange(0, 2**14), metavar="GB", help="[64; a box of yours as it is]")
@click.option("--memory", type=click.IntRange(512, 2**24), metavar="MB", help="[4096]")
@click.option("--cpus", type=click.IntRange(1, 1024), metavar="N", help="[2]")
@click.option("--pci", multiple=True, metavar="03:00.0", help="Pass this device through; repeatable.")
@click.option("--vagrantfile", "vagrantfiles", multiple=True, type=_FILE, help="Your own Vagrant settings.")
@shared.run_options(only=("compute", "repeat", "timeout", "lock_timeout", "reboot_timeout"))
@shared.json_option
@shared.verbose_option
def test(
    start: tuple[str, ...],
    keep: bool,
    lock_file: Path | None,
    flags: dict[str, Any],
    options: Options,
    as_json: bool,
    verbose: bool,
    **machine: Any,
) -> int:
    """Try a request on a new machine, and destroy it.

    Applies, applies again expecting no change, upgrades the system expecting the stack to stay, and verifies.
    The machine is rebooted when a driver needs it, unless you pass --no-reboot.
    """
    catalog = load_catalog(flags.get("catalog", ""))
    earlier, apply = parse_start(start, catalog), apply_job(load_locks(lock_file) if lock_file else None)
    settings = MachineSpec(**machine).settings(catalog)
    trial = Trial(settings, stages_for(settings["os"], apply, flags, earlier, options))
    progress, shown = Progress(1, verbose=verbose), set[Finding]()

    def on_outcome(outcome: Outcome) -> None:
        if not as_json:
            with progress.paused():
                _print_outcome(outcome, shown, verbose)
                for warning in trial.warnings if outcome.stage == "up" else ():
                    print_item("warning ", "yellow", warning)
        if outcome.result == "interrupted" and not keep:
            progress.on_phase(trial.project.name, "interrupted; destroying the machine")

    for number in _ENDING_SIGNALS:
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, _interrupt_once)
    with progress.shown():
        trial.run(keep=keep, on_phase=progress.on_phase, on_outcome=on_outcome)
    if as_json:
        print_json(trial.to_json())
    elif keep:
        out().print(cell(f"Kept: run `vagrant ssh` in {trial.project.directory}"), soft_wrap=True)
        out().print(cell(f"End it with: gpuprov vagrant destroy {trial.project.name}"), soft_wrap=True)
    return trial.exit_code


def _interrupt_once(number: int, frame: FrameType | None) -> None:
    """A second Ctrl-C would leave the machine behind."""
    for each in _ENDING_SIGNALS:
        signal.signal(each, lambda number, frame: None)
    raise KeyboardInterrupt


def _print_outcome(outcome: Outcome, shown: set[Finding], verbose: bool) -> None:
    host, passed = outcome.host, outcome.result == "passed"
    line = cell(f"{outcome.stage:<13}", "bold") + cell(outcome.result, STYLES.get(outcome.result, "bold red"))
    headline = _headline(host) if host and passed else ""
    print_headline(line + cell(f" {outcome.seconds:4.0f} s"), headline)
    if outcome.error:
        print_item("", "", outcome.error)
    if not host:
        return
    for note in host.notes if verbose or host.status == "skipped" else ():
        print_item("", "", note)
    for check in host.checks:
        if verbose or check.result == "failed":
            text = ": ".join(filter(None, (check.name, check.detail)))
            print_item(f"{check.result} ", STYLES.get(check.result, "bold red"), text)
    print_findings(finding for finding in host.findings if finding not in shown)
    shown.update(host.findings)
    if outcome.logs and (verbose or not passed):
        print_item("Logs: ", "dim", str(outcome.logs))


def _headline(host: HostResult) -> str:
    if not host.checks:
        return " ".join(host.notes)
    counts = Counter(check.result for check in host.checks)
    checks = ", ".join(f"{counts[word]} {word}" for word in ("passed", "skipped") if counts[word])
    return "; ".join(filter(None, (describe_stack(host.stack), f"checks: {checks}")))


@command.command()
@click.argument("project", required=False, type=click.Path(exists=True, file_okay=False, path_type=Path))
def inventory(project: Path | None) -> int:
    """Print the running machines as an inventory for -i.

    They are those that `test --keep` left, or those of the Vagrant project in the directory PROJECT.
    """
    hosts = project_hosts(project) if project else []
    failed = False
    for kept in () if project else Project.all():
        try:
            hosts += running_hosts(kept.directory, kept.name)
        except VagrantError as error:
            failed = True
            err().print(cell(f"{kept.name}: {error}"), soft_wrap=True)
    if not hosts:
        how = "`vagrant up`" if project else "`gpuprov vagrant test --keep`"
        raise GpuprovError(f"no machine is running; start one with {how}")
    click.echo(inventory_text(hosts), nl=False)
    return int(failed)


@command.command()
@click.argument("names", nargs=-1)
@click.option("--all", "every", is_flag=True, help="Every test machine, those in use too.")
def destroy(names: tuple[str, ...], every: bool) -> int:
    """Destroy machines that `test` left."""
    if bool(names) == every:
        known = ", ".join(project.name for project in Project.all()) or "none"
        raise click.UsageError(f"pass either names or --all. Test machines: {known}.")
    failed = False
    for project in Project.all() if every else [Project.named(name) for name in dict.fromkeys(names)]:
        try:
            project.destroy()
            click.echo(printable(f"Destroyed {project.name}"))
        except VagrantError as error:
            failed = True
            err().print(cell(f"{project.name}: {error}"), soft_wrap=True)
    return int(failed)
