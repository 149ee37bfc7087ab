"""`--format html`: one page of the fleet, which loads nothing and runs nothing."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timezone

import jinja2

from gpuprov import __version__
from gpuprov.cli.reports.model import HostView, names_by_finding, names_by_state, worst_first
from gpuprov.core.codes import codes
from gpuprov.core.resources import TEMPLATES
from gpuprov.core.versions import version_key
from gpuprov.inventory.ranges import fold_names


@dataclass(frozen=True)
class _Problem:
    """The findings with one code and one severity."""

    code: str
    severity: str
    cause: str
    names: set[str] = field(default_factory=set)
    cases: dict[str, list[tuple[list[str], str]]] = field(default_factory=dict)
    """For each remedy, the hosts and the message of each finding that has it."""


def render(hosts: Sequence[HostView]) -> str:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(TEMPLATES / "reports"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters["folded"] = fold_names
    return environment.get_template("fleet.html.j2").render(
        hosts=hosts,
        by_state=names_by_state(hosts),
        problems=_problems(hosts),
        cards=_cards(hosts),
        software=_software(hosts),
        groups=_alike(hosts),
        time=datetime.now(timezone.utc),
        version=__version__,
    )


def _problems(hosts: Sequence[HostView]) -> list[_Problem]:
    problems: dict[tuple[str, str], _Problem] = {}
    for finding, names in names_by_finding(hosts).items():
        cause = codes().get(finding.code, {}).get("cause", finding.code)
        key = (finding.code, finding.severity)
        problem = problems.setdefault(key, _Problem(*key, cause))
        problem.names.update(names)
        problem.cases.setdefault(finding.remedy, []).append((names, finding.message))
    return list(problems.values())


def _cards(hosts: Sequence[HostView]) -> list[tuple[str, int, int]]:
    """Each model, with its cards and its hosts, the commonest first."""
    counts: dict[str, list[int]] = {}
    for host in hosts:
        for (_, model), count in host.gpus.items():
            counts.setdefault(model, []).append(count)
    return sorted(((model, sum(each), len(each)) for model, each in counts.items()), key=lambda row: -row[1])


def _software(hosts: Sequence[HostView]) -> dict[str, list[tuple[str, int]]]:
    """Each component's versions with their numbers of hosts, the newest first."""
    versions: dict[str, Counter[str]] = {}
    for host in hosts:
        for release in host.releases:
            versions.setdefault(release.component, Counter())[release.version] += 1
    return {
        component: sorted(counts.items(), key=lambda item: version_key(item[0]), reverse=True)
        for component, counts in versions.items()
    }


def _alike(hosts: Sequence[HostView]) -> list[tuple[HostView, list[str]]]:
    """Hosts that would have the same row share one. A row shows only the codes of its findings."""
    groups: dict[str, tuple[HostView, list[str]]] = {}
    for host in worst_first(hosts):
        key = repr((replace(host, name="", findings=()), sorted({each.code for each in host.findings})))
        groups.setdefault(key, (host, []))[1].append(host.name)
    return list(groups.values())
