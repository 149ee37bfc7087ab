"""What the formats show of each host. Every text is one printable line, which a format then escapes."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from gpuprov.core.findings import Finding
from gpuprov.core.redact import printable
from gpuprov.host.result import HostResult, Report
from gpuprov.vendors.constraints import ALSO

State = Literal["unreachable", "unread", "blocker", "warning", "ok"]

STATES: Mapping[State, str] = {
    "unreachable": "unreachable",
    "unread": "not read",
    "blocker": "with a blocker",
    "warning": "with a warning",
    "ok": "ok",
}
"""Worst first, each with the words that follow a count of hosts."""

_BESIDE = {key: toolkit for toolkit, key in ALSO.items()}
_JOINED_BY_PLUS = (*ALSO, "cudnn")


@dataclass(frozen=True)
class Release:
    component: str
    version: str
    default: bool | None
    """None for one of several that gpuprov did not put in order."""


@dataclass(frozen=True)
class HostView:
    """Of a host that was not read, only the name, the state and the findings are known."""

    name: str
    state: State
    findings: tuple[Finding, ...]
    os: str = ""
    kernel: str = ""
    gpus: Mapping[tuple[str, str], int] = field(default_factory=dict)
    """How many cards there are of each vendor and model."""
    stack: Mapping[str, str] = field(default_factory=dict)
    pinned: bool | None = None
    """None where there is nothing to pin."""
    reboot_required: bool | None = None

    @property
    def was_read(self) -> bool:
        return self.state not in ("unreachable", "unread")

    @property
    def cards(self) -> str:
        return ", ".join(f"{count}x {model}" for (_, model), count in self.gpus.items())

    @property
    def releases(self) -> list[Release]:
        releases = []
        for key, value in self.stack.items():
            if key in _BESIDE:
                releases += [Release(_BESIDE[key], version, False) for version in value.split(",")]
            elif key in _JOINED_BY_PLUS and "+" in value:
                releases += [Release(key, version, None) for version in value.split("+")]
            else:
                releases.append(Release(key, value, True))
        return list(dict.fromkeys(releases))


def one_line(text: str) -> str:
    return " ".join(printable(text).split())


def host_views(report: Report) -> list[HostView]:
    return [_view(result) for result in report.hosts.values()]


def names_by_state(hosts: Sequence[HostView]) -> dict[State, list[str]]:
    return {state: [host.name for host in hosts if host.state == state] for state in STATES}


def names_by_finding(hosts: Iterable[HostView]) -> dict[Finding, list[str]]:
    """Blockers come first, and those of the worst hosts first among them."""
    found: dict[Finding, list[str]] = {}
    for host in worst_first(hosts):
        for finding in host.findings:
            found.setdefault(finding, []).append(host.name)
    return dict(sorted(found.items(), key=lambda item: not item[0].blocks))


def worst_first(hosts: Iterable[HostView]) -> list[HostView]:
    return sorted(hosts, key=lambda host: list(STATES).index(host.state))


def _view(result: HostResult) -> HostView:
    name, installed, facts = one_line(result.name), result.installed, result.facts
    findings = tuple(
        dict.fromkeys(
            replace(
                each, code=one_line(each.code), message=one_line(each.message), remedy=one_line(each.remedy)
            )
            for each in result.findings
        )
    )
    # A link that was lost halfway leaves facts without their diagnosis.
    if result.status == "unreachable":
        return HostView(name, "unreachable", findings)
    if not installed or not facts:
        return HostView(name, "unread", findings)
    return HostView(
        name,
        "blocker" if result.failed or result.blocked else "warning" if findings else "ok",
        findings,
        os=one_line(installed.os),
        kernel=one_line(facts.kernel),
        gpus=Counter((gpu.vendor, one_line(gpu.name)) for gpu in installed.gpus),
        stack={key: one_line(version) for key, version in installed.versions.items()},
        pinned=installed.pinned if installed.packages or installed.from_distribution else None,
        reboot_required=result.reboot_required,
    )
