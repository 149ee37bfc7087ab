"""Each node's time out of Slurm's service: `python -m benchmarks.patch_day`, as root."""

import re
import time

import click

from benchmarks import report
from benchmarks.job import BenchError
from tests.lab import Host, Lab, LabError
from tests.lab.slurm import Cluster

_REQUEST = "--nvidia-driver 570 --update --upgrade-kernel newest --drain slurm --wait 12h --reboot"
_TARGET_SECONDS = 10


def _with_driver(host: Host) -> None:
    host.install_by_hand(nvidia_driver="535")
    host.reboot()


def _work(lab: Lab, cluster: Cluster, serial: int) -> dict[str, float]:
    """By host, the seconds from the start of its change to the end of its checks, by gpuprov's progress."""
    process = lab.popen(
        "apply", "-i", lab.inventory(cluster.nodes), *_REQUEST.split(), "--serial", serial, "-v"
    )
    first_seen: dict[tuple[str, str], float] = {}
    for line in process.stderr:
        host, _, phase = line.decode().strip().partition(": ")
        first_seen.setdefault((host, phase), time.monotonic())
    if (result := lab.finish(process)).code:
        raise BenchError(str(result))
    return {
        node.name: first_seen[node.name, "restarting slurmd"] - first_seen[node.name, "changing"]
        for node in cluster.nodes
    }


def _out_of_service(cluster: Cluster, node: Host) -> float:
    """From its drain until it answers after its resume, by slurmctld's own log."""
    log = cluster.controller.run("journalctl --unit=slurmctld --output=short-unix").stdout
    events = rf"^([0-9.]+) .*ode n-{node.name} (?:state set to|now responding)"
    times = [float(each) for each in re.findall(events, log, re.M)]
    return times[-1] - times[0]


@click.command(context_settings={"show_default": True, "help_option_names": ["-h", "--help"]})
@click.option("--nodes", default=4, type=click.IntRange(1, 99))
@click.option("--serial", default=2, type=click.IntRange(1))
def main(nodes: int, serial: int) -> None:
    """Move idle nodes to a new driver and kernel, and hold their time out of service against their work."""
    click.echo(", ".join(report.machine().values()))
    click.echo(
        f"\n| Node | Out of service | Change, reboot and checks | Difference | Target |\n{'|---' * 5}|"
    )
    try:
        with Lab() as lab:
            cluster = Cluster(lab, nodes, _with_driver)
            work = _work(lab, cluster, serial)
            for node in cluster.nodes:
                out, own = _out_of_service(cluster, node), work[node.name]
                verdict = "met" if out - own <= _TARGET_SECONDS else "missed"
                click.echo(f"| {node.name} | {out:.1f} s | {own:.1f} s | {out - own:.1f} s | {verdict} |")
    except (BenchError, LabError) as error:
        raise click.ClickException(str(error)) from error


if __name__ == "__main__":
    main()
