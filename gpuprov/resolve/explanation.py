"""The resolver's choice with its reasons, the alternatives, and what conflicts when nothing fits."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import groupby

from gpuprov.catalog.model import Catalog
from gpuprov.catalog.rows import Level, Release
from gpuprov.core.settings import Settings
from gpuprov.facts.model import Facts
from gpuprov.resolve.choose import Candidate, evaluate
from gpuprov.resolve.conflict import Alternative, as_sentence, nearest, smallest_conflict
from gpuprov.resolve.per_vendor import constraints_per_vendor
from gpuprov.resolve.resolver import Resolution, resolve
from gpuprov.resolve.selection import select
from gpuprov.vendors.constraints import TITLES, VENDORS, Constraints
from gpuprov.vendors.host_state import HostState
from gpuprov.vendors.nvidia.driver import choose_nvidia_driver
from gpuprov.vendors.support import os_level, support_for
from gpuprov.vendors.verdict import Verdict


@dataclass(frozen=True)
class Range:
    """Consecutive releases with the same level, systems and remark."""

    toolkit: str
    releases: tuple[str, ...]
    level: Level
    systems: tuple[str, ...]
    """Where they can be installed; empty when the system is given."""
    remark: str

    def __str__(self) -> str:
        first, last = self.releases[0], self.releases[-1]
        return f"{TITLES[self.toolkit]} {first}" + (f" to {last}" if last != first else "")


@dataclass(frozen=True)
class Conflict:
    constraints: tuple[str, ...]
    alternative: Alternative | None

    def __str__(self) -> str:
        return as_sentence(list(self.constraints))


@dataclass(frozen=True)
class Explanation:
    resolution: Resolution
    is_overview: bool
    """Nothing was asked for, so `ranges` is the answer and the stack is what `auto` would choose."""
    reasons: tuple[Verdict, ...]
    conflicts: tuple[Conflict, ...]
    ranges: tuple[Range, ...]


def explain(settings: Settings, facts: Facts, catalog: Catalog) -> Explanation:
    host = HostState(facts, catalog)
    request = constraints_per_vendor(settings, host)
    is_overview = not request.active and not request.skipped
    if is_overview:
        toolkits = [toolkit for toolkit in TITLES if host.may_take(VENDORS[toolkit])]
        settings = settings.overlaid(dict.fromkeys(toolkits, "auto"))
        request = constraints_per_vendor(settings, host)
    reasons: list[Verdict] = []
    conflicts, ranges = [], []
    for constraints in request.active:
        if not constraints.version:
            reasons += (
                choose_nvidia_driver(constraints, None).verdicts if constraints.toolkit == "cuda" else ()
            )
            continue
        for part, candidate in select(constraints, {}).parts:
            reasons += candidate.verdicts
            if not candidate.works and (conflict := smallest_conflict(part)):
                conflicts.append(Conflict(tuple(conflict), nearest(part)))
        ranges += [one for one in release_ranges(constraints) if is_overview or one.level is not Level.BROKEN]
    resolution = resolve(settings, facts, catalog)
    return Explanation(resolution, is_overview, tuple(reasons), tuple(conflicts), tuple(ranges))


def release_ranges(constraints: Constraints) -> Iterator[Range]:
    """Every release of the toolkit, judged against the rest of the constraints."""
    releases = constraints.catalog.releases(constraints.toolkit).values()
    open_constraints = replace(constraints, version="auto")

    def judgement(release: Release) -> tuple[Level, tuple[str, ...], str]:
        candidate = evaluate(open_constraints, release)
        systems = () if constraints.system or not candidate.works else _systems(constraints.catalog, release)
        if candidate.level is Level.SUPPORTED and len(constraints.targets) < len(constraints.gpus):
            return Level.UNPROVEN, systems, "the card is unknown"
        return candidate.level, systems, _remark(constraints, candidate)

    for (level, systems, remark), group in groupby(releases, judgement):
        yield Range(constraints.toolkit, tuple(release.name for release in group), level, systems, remark)


def _systems(catalog: Catalog, release: Release) -> tuple[str, ...]:
    """The platforms that have the release. Those that the vendor does not support are in brackets."""
    levels = {system.platform: os_level(system, release) for system in catalog.systems.values()}
    names = {platform.removeprefix("ubuntu"): level for platform, level in levels.items()}
    return tuple(
        n if level is Level.SUPPORTED else f"({n})" for n, level in names.items() if level is not Level.BROKEN
    )


def _remark(constraints: Constraints, candidate: Candidate) -> str:
    """The worst verdict in a few words that name no release, so that a Range can share it."""
    if candidate.level is Level.SUPPORTED:
        return ""
    worst = next(verdict for verdict in candidate.verdicts if verdict.level is candidate.level)
    if worst.subject == "gpu":
        entries = [support_for(target, candidate.release) for _, target in constraints.targets]
        entry = next((one for one in entries if one and one.level is candidate.level), None)
        if not entry:
            return "does not run on the card"
        return entry.why or (f"HSA_OVERRIDE_GFX_VERSION={entry.override}" if entry.override else "")
    return _REMARKS.get(worst.code, worst.code.replace("-", " "))


_REMARKS = {
    "not-published": "not published for this system",
    "packages-unconfirmed": "some of its packages are unconfirmed",
    "os-unofficial": "never supported on this system",
    "borrowed-repository": "from another system's repository",
    "driver-minor-compatibility": "the driver is older than the toolkit's own",
    "framework-unproven": "the framework is built for an older release",
    "cudnn-unproven": "cuDNN is unconfirmed or built for another release",
}
