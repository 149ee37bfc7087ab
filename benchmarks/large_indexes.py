"""The CPU time of `plan` with indexes of real size: `python -m benchmarks.large_indexes`, as root."""

import json
import os
import statistics
import sys
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

import click

from benchmarks import report
from benchmarks.job import BenchError
from benchmarks.measure import Command
from benchmarks.padding import Sizes, pad
from tests.lab import Host, Lab, LabError
from tests.release import released

# Not UBI: there the last release asks for the whole toolkit, whose Nsight needs libraries that UBI lacks.
_SYSTEMS = {"apt": "ubuntu20.04", "dnf": "rocky9"}
_REAL = 15_000, 100_000, 2_500
_POSITIVE = click.FloatRange(0, min_open=True)


def _host_cpu(host: Host) -> float:
    """Seconds that the host's processes have used, with all the children that they have waited for."""
    ticks = 0
    for file in Path(f"/proc/{host.machine.pid}/root/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            ticks += sum(map(int, file.read_text().rpartition(")")[2].split()[11:15]))
    return ticks / os.sysconf("SC_CLK_TCK")


def _plan(lab: Lab, host: Host, environment: Mapping[str, str]) -> tuple[float, float]:
    """CPU seconds on the controller and on the host."""
    argv = [sys.executable, "-m", "gpuprov", "plan", "-i", lab.inventory(host), "--cuda", "12.2", "--json"]
    before = _host_cpu(host)
    done = Command(argv, {**lab.environment, **environment}, lab.directory).run()
    # The session's processes end just after the command does.
    time.sleep(1)
    result = json.loads(done.output)["hosts"][host.name]
    if "cuda-toolkit-12-2" not in [each["name"] for each in result["packages"]]:
        raise BenchError(f"the plan lacks the toolkit: {result}")
    if any(each["code"] == "source-failed" for each in result["findings"]):
        raise BenchError(f"an index was not read: {result['findings']}")
    return done.cpu_seconds, _host_cpu(host) - before


@click.command(context_settings={"show_default": True, "help_option_names": ["-h", "--help"]})
@click.option("--manager", "managers", multiple=True, default=tuple(_SYSTEMS), type=click.Choice(_SYSTEMS))
@click.option("--scale", "scales", multiple=True, default=(0.5, 1, 2), type=_POSITIVE, help="Of real size.")
@click.option("--repeats", default=3, type=click.IntRange(1))
def main(managers: tuple[str, ...], scales: tuple[float, ...], repeats: int) -> None:
    """Measure `plan` of this checkout and of the last release, with padded indexes."""
    click.echo(", ".join(report.machine().values()))
    click.echo(f"\n| Manager | Scale | Code | Controller | Host | Total |\n{'|---' * 6}|")
    try:
        codes = {"release": released.environment(), "checkout": {}}
        for manager, scale in ((manager, scale) for manager in managers for scale in scales):
            with Lab() as lab:
                host = lab.host(_SYSTEMS[manager], gpus=["a100"])
                if manager == "dnf":
                    # The driver needs EPEL's DKMS.
                    host.install("epel-release")
                pad(lab, host, Sizes(*(round(scale * count) for count in _REAL)))
                rounds = [{code: _plan(lab, host, codes[code]) for code in codes} for _ in range(repeats)]
            for code in codes:
                here, there = (statistics.median(each[code][side] for each in rounds) for side in (0, 1))
                times = " | ".join(f"{seconds:.1f} s" for seconds in (here, there, here + there))
                click.echo(f"| {manager} | {scale:g} | {code} | {times} |")
    except (BenchError, LabError) as error:
        raise click.ClickException(str(error)) from error


if __name__ == "__main__":
    main()
