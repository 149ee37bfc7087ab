"""Finds the build of each framework that goes with a release, and a Python that they all take."""

from collections.abc import Sequence
from dataclasses import dataclass

from gpuprov.catalog.model import Build, Catalog, Level, Release, RocmRelease
from gpuprov.catalog.span import begins_with, leading, numbers
from gpuprov.core.wording import listed
from gpuprov.vendors.demands import TITLES, Demands, Verdict, Wish
from gpuprov.vendors.nvidia.cudnn import CudnnNeed


@dataclass(frozen=True)
class Match:
    wish: Wish
    build: Build
    built_for: str
    level: Level

    @property
    def title(self) -> str:
        return f"{self.wish.framework.title} {self.build.version}"

    @property
    def cudnn_needs(self) -> list[CudnnNeed]:
        needs, toolkits = self.build.cudnn, self.build.cuda
        if not needs or self.built_for not in toolkits:
            return []
        version = needs[min(toolkits.index(self.built_for), len(needs) - 1)]
        return [CudnnNeed(self.title, version, self.build.evidence)]


@dataclass(frozen=True)
class FrameworkChoice:
    matches: tuple[Match, ...] = ()
    python: str = ""
    verdicts: tuple[Verdict, ...] = ()


def builds_of(wish: Wish, toolkit: str, catalog: Catalog) -> list[Build]:
    """Those of the wished version that exist for the toolkit, newest first."""
    name = wish.framework.on_amd if toolkit == "rocm" and wish.framework.on_amd else wish.framework.key
    return [
        build
        for build in catalog.builds_of[name]
        if build.built_for(toolkit)
        and (begins_with(build.version, wish.version) or begins_with(wish.version, build.version))
    ]


def choose_frameworks(demands: Demands, release: Release) -> FrameworkChoice:
    options = [_matches(demands, wish, release) for wish in demands.wishes]
    verdicts = [
        _mismatch(demands, w, release) for w, found in zip(demands.wishes, options, strict=True) if not found
    ]
    options = [found for found in options if found]
    python = next((p for p in demands.pythons if all(_for_python(found, p) for found in options)), "")
    matches = tuple((_for_python(found, python) or found)[0] for found in options)
    verdicts += [_judge_match(demands, match, release) for match in matches]
    if demands.pythons and matches and not python:
        verdicts.append(_no_python(demands.pythons, matches))
    return FrameworkChoice(matches, python, tuple(verdicts))


def _for_python(matches: list[Match], python: str) -> list[Match]:
    return [match for match in matches if python in match.build.python]


def _matches(demands: Demands, wish: Wish, release: Release) -> list[Match]:
    """Best first: a build for this very release, then one that the venv has, then the newest."""
    found = []
    for build in builds_of(wish, demands.toolkit, demands.catalog):
        for built_for in reversed(build.built_for(demands.toolkit)):
            if (level := pairing(build, built_for, release)) is not Level.BROKEN:
                found.append(Match(wish, build, built_for, level))
    present = demands.host.facts.venv_packages
    have = (
        [] if demands.update else [present[name] for name in wish.framework.distributions if name in present]
    )

    def rank(match: Match) -> tuple[Level, bool, bool]:
        is_there = any(begins_with(version, match.build.version) for version in have)
        return match.level, not is_there, match.built_for != release.name

    return sorted(found, key=rank)


def pairing(build: Build, built_for: str, release: Release) -> Level:
    if isinstance(release, RocmRelease):
        return Level.SUPPORTED if leading(built_for, 2) == release.series else Level.BROKEN
    if built_for == release.key:
        return Level.SUPPORTED
    # CUDA 10's libraries carry the minor version in their names; from 11.1 they do not.
    shares_libraries = begins_with(built_for, release.major) and (11, 1) <= numbers(built_for) < numbers(
        release.key
    )
    return Level.UNPROVEN if build.later and shares_libraries else Level.BROKEN


def _judge_match(demands: Demands, match: Match, release: Release) -> Verdict:
    text = f"{match.title} is built for {TITLES[demands.toolkit]} {match.built_for}"
    if match.level is Level.SUPPORTED:
        return Verdict("framework", match.level, text, match.build.evidence)
    text += f"; it should run on {release.name}, but that is unproven"
    return Verdict("framework", match.level, text, match.build.evidence, "framework-unproven")


def needs_of(wish: Wish, toolkit: str, catalog: Catalog) -> str:
    """A sentence on the releases that a framework is built for."""
    releases = sorted(
        {r for build in builds_of(wish, toolkit, catalog) for r in build.built_for(toolkit)}, key=numbers
    )
    if not releases:
        return f"{wish} has no build for {TITLES[toolkit]}"
    which = listed(releases, "or") if len(releases) < 6 else f"{releases[0]} to {releases[-1]}, with gaps"
    return f"{wish} needs {TITLES[toolkit]} {which}"


def _mismatch(demands: Demands, wish: Wish, release: Release) -> Verdict:
    builds = builds_of(wish, demands.toolkit, demands.catalog)
    text = needs_of(wish, demands.toolkit, demands.catalog) + (f", not {release.name}" if builds else "")
    return Verdict(
        "framework",
        Level.BROKEN,
        text,
        (builds[0] if builds else wish.framework).evidence,
        "framework-mismatch",
    )


def _no_python(pythons: Sequence[str], matches: Sequence[Match]) -> Verdict:
    takes = "; ".join(f"{match.title} takes Python {match.build.python}" for match in matches)
    text = f"{takes}; the Python at hand is {listed(list(pythons), 'or')}"
    return Verdict("python", Level.BROKEN, text, matches[0].build.evidence, "python-unsupported")
