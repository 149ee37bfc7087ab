"""The resolver's choice with its reasons, the alternatives, and what conflicts when nothing fits."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import groupby

from gpuprov.catalog.model import Catalog, Level, Release
from gpuprov.core.settings import Settings
from gpuprov.facts.model import Facts
from gpuprov.resolve.choose import Option, choose, weigh
from gpuprov.resolve.conflict import WayOut, as_sentence, nearest, smallest_conflict
from gpuprov.resolve.request import read_request
from gpuprov.resolve.resolver import resolve
from gpuprov.vendors.demands import TITLES, VENDORS, Demands, Verdict
from gpuprov.vendors.fit import os_level, support_for
from gpuprov.vendors.host import Host
from gpuprov.vendors.nvidia.driver import choose_nvidia_driver
from gpuprov.vendors.stack import Resolution


@dataclass(frozen=True)
class Range:
    """Neighbouring releases of which the same can be said."""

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
    demands: tuple[str, ...]
    way_out: WayOut | None

    def __str__(self) -> str:
        return as_sentence(list(self.demands))


@dataclass(frozen=True)
class Explanation:
    resolution: Resolution
    is_overview: bool
    """Nothing was asked for, so `ranges` is the answer and the stack is what `auto` would choose."""
    reasons: tuple[Verdict, ...]
    conflicts: tuple[Conflict, ...]
    ranges: tuple[Range, ...]


def explain(settings: Settings, facts: Facts, catalog: Catalog) -> Explanation:
    host = Host(facts, catalog)
    request = read_request(settings, host)
    is_overview = not request.demands and not request.passed_over
    if is_overview:
        toolkits = [toolkit for toolkit in TITLES if host.may_take(VENDORS[toolkit])]
        settings = settings.overlaid(dict.fromkeys(toolkits, "auto"))
        request = read_request(settings, host)
    reasons: list[Verdict] = []
    conflicts, ranges = [], []
    for demands in request.demands:
        if not demands.version:
            reasons += choose_nvidia_driver(demands, None).verdicts if demands.toolkit == "cuda" else ()
            continue
        option = choose(demands)
        reasons += option.verdicts
        if not option.works:
            conflicts.append(Conflict(tuple(smallest_conflict(demands)), nearest(demands)))
        ranges += [one for one in release_ranges(demands) if is_overview or one.level is not Level.BROKEN]
    resolution = resolve(settings, facts, catalog)
    return Explanation(resolution, is_overview, tuple(reasons), tuple(conflicts), tuple(ranges))


def release_ranges(demands: Demands) -> Iterator[Range]:
    """Every release of the toolkit, judged against the rest of the demands."""
    releases = demands.catalog.releases(demands.toolkit).values()
    open_demands = replace(demands, version="auto")

    def judgement(release: Release) -> tuple[Level, tuple[str, ...], str]:
        option = weigh(open_demands, release)
        systems = () if demands.system or not option.works else _systems(demands.catalog, release)
        if option.level is Level.SUPPORTED and len(demands.targets) < len(demands.gpus):
            return Level.UNPROVEN, systems, "the card is unknown"
        return option.level, systems, _remark(demands, option)

    for (level, systems, remark), group in groupby(releases, judgement):
        yield Range(demands.toolkit, tuple(release.name for release in group), level, systems, remark)


def _systems(catalog: Catalog, release: Release) -> tuple[str, ...]:
    """Those off the vendor's map are in brackets."""
    levels = {system.platform: os_level(system, release) for system in catalog.systems.values()}
    names = {platform.removeprefix("ubuntu"): level for platform, level in levels.items()}
    return tuple(
        n if level is Level.SUPPORTED else f"({n})" for n, level in names.items() if level is not Level.BROKEN
    )


def _remark(demands: Demands, option: Option) -> str:
    """The worst verdict in a few words that name no release, so that neighbours can share it."""
    if option.level is Level.SUPPORTED:
        return ""
    worst = next(verdict for verdict in option.verdicts if verdict.level is option.level)
    if worst.subject == "gpu":
        entries = [support_for(target, option.release) for _, target in demands.targets]
        entry = next((one for one in entries if one and one.level is option.level), None)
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
