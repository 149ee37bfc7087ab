"""`--format prometheus`: gauges for node_exporter's textfile collector, which refuses timestamps."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from prometheus_client import CollectorRegistry, generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from gpuprov.cli.reports.model import STATES, HostView

_GAUGES = {
    "host_up": "1 if gpuprov could reach the host and read its state.",
    "host_state": "1 for the state that the host is in, and 0 for the others.",
    "host_info": "The host's system and running kernel.",
    "gpus": "The host's GPUs of one model.",
    "component_info": "One installed release of one component.",
    "pinned": "1 if every package of the stack is held.",
    "reboot_required": "1 if the host owes a reboot.",
    "findings": "The host's findings of one severity.",
    "finding": "The host's findings with one code.",
}
_DEFAULT = {True: "true", False: "false", None: "unknown"}


@dataclass(frozen=True, eq=False)
class _Fleet(Collector):
    hosts: Sequence[HostView]

    def collect(self) -> list[GaugeMetricFamily]:
        gauges = {name: GaugeMetricFamily(f"gpuprov_{name}", about) for name, about in _GAUGES.items()}
        for host in self.hosts:
            for name, labels, value in _samples(host):
                gauges[name].add_sample(f"gpuprov_{name}", {"host": host.name, **labels}, value)
        return [gauge for gauge in gauges.values() if gauge.samples]


def render(hosts: Sequence[HostView]) -> str:
    registry = CollectorRegistry()
    registry.register(_Fleet(hosts))
    return generate_latest(registry).decode()


def _samples(host: HostView) -> Iterator[tuple[str, dict[str, str], int]]:
    yield "host_up", {}, host.was_read
    for state in STATES:
        yield "host_state", {"state": state}, host.state == state
    # Messages are not labels: each new wording would be a new series.
    for (code, severity), count in Counter((each.code, each.severity) for each in host.findings).items():
        yield "finding", {"code": code, "severity": severity}, count
    # A zero for a host that was not read would pass for good news.
    if not host.was_read:
        return
    yield "host_info", {"os": host.os, "kernel": host.kernel}, 1
    for (vendor, model), count in host.gpus.items():
        yield "gpus", {"vendor": vendor, "model": model}, count
    for each in host.releases:
        labels = {"component": each.component, "version": each.version, "default": _DEFAULT[each.default]}
        yield "component_info", labels, 1
    if host.pinned is not None:
        yield "pinned", {}, host.pinned
    yield "reboot_required", {}, bool(host.reboot_required)
    for severity in ("blocker", "warning"):
        yield "findings", {"severity": severity}, sum(each.severity == severity for each in host.findings)
