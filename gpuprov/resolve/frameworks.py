"""Finds the build of each framework that goes with a release, and a Python that they all take."""

from collections.abc import Sequence
from dataclasses import dataclass

from gpuprov.catalog.model import Catalog
from gpuprov.catalog.rows import Build, Level, Release, RocmRelease
from gpuprov.catalog.span import begins_with, leading, numbers
from gpuprov.core.wording import listed
from gpuprov.vendors.constraints import TITLES, Constraints, FrameworkSpec
from gpuprov.vendors.nvidia.cudnn import CudnnNeed
from gpuprov.vendors.verdict import Verdict


@dataclass(frozen=True)
class Match:
    spec: FrameworkSpec
    build: Build
    built_for: str
    level: Level

    @property
    def title(self) -> str:
        return f"{self.spec.framework.title} {self.build.version}"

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


def builds_of(spec: FrameworkSpec, toolkit: str, catalog: Catalog) -> list[Build]:
    """The builds of the requested version for the toolkit, newest first."""
    name = spec.framework.on_amd if toolkit == "rocm" and spec.framework.on_amd else spec.framework.key
    return [
        build
        for build in catalog.builds_of[name]
        if build.built_for(toolkit)
        and (begins_with(build.version, spec.version) or begins_with(spec.version, build.version))
    ]


def choose_frameworks(constraints: Constraints, release: Release) -> FrameworkChoice:
    options = [_matches(constraints, spec, release) for spec in constraints.frameworks]
    verdicts = [
        _mismatch(constraints, w, release)
        for w, found in zip(constraints.frameworks, options, strict=True)
        if not found
    ]
    options = [found for found in options if found]
    python = next((p for p in constraints.pythons if all(_for_python(found, p) for found in options)), "")
    matches = tuple((_for_python(found, python) or found)[0] for found in options)
    verdicts += [_judge_match(constraints, match, release) for match in matches]
    if constraints.pythons and matches and not python:
        verdicts.append(_no_python(constraints.pythons, matches))
    return FrameworkChoice(matches, python, tuple(verdicts))


def _for_python(matches: list[Match], python: str) -> list[Match]:
    return [match for match in matches if python in match.build.python]


def _matches(constraints: Constraints, spec: FrameworkSpec, release: Release) -> list[Match]:
    """Best first: a build for exactly this release, then one that the venv has, then the newest."""
    found = []
    for build in builds_of(spec, constraints.toolkit, constraints.catalog):
        for built_for in reversed(build.built_for(constraints.toolkit)):
            if (level := pairing(build, built_for, release)) is not Level.BROKEN:
                found.append(Match(spec, build, built_for, level))
    present = constraints.host.facts.venv_packages
    have = (
        []
        if constraints.update
        else [present[name] for name in spec.framework.distributions if name in present]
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
    is_same_major = begins_with(built_for, release.major)
    shares_libraries = is_same_major and (11, 1) <= numbers(built_for) < numbers(release.key)
    return Level.UNPROVEN if build.later and shares_libraries else Level.BROKEN


def _judge_match(constraints: Constraints, match: Match, release: Release) -> Verdict:
    text = f"{match.title} is built for {TITLES[constraints.toolkit]} {match.built_for}"
    if match.level is Level.SUPPORTED:
        return Verdict("framework", match.level, text, match.build.evidence)
    text += f"; it should run on {release.name}, but that is unproven"
    return Verdict("framework", match.level, text, match.build.evidence, "framework-unproven")


def needs_of(spec: FrameworkSpec, toolkit: str, catalog: Catalog) -> str:
    """A sentence on the releases that a framework is built for."""
    releases = sorted(
        {r for build in builds_of(spec, toolkit, catalog) for r in build.built_for(toolkit)}, key=numbers
    )
    if not releases:
        return f"{spec} has no build for {TITLES[toolkit]}"
    which = listed(releases, "or") if len(releases) < 6 else f"{releases[0]} to {releases[-1]}, with gaps"
    return f"{spec} needs {TITLES[toolkit]} {which}"


def _mismatch(constraints: Constraints, spec: FrameworkSpec, release: Release) -> Verdict:
    builds = builds_of(spec, constraints.toolkit, constraints.catalog)
    text = needs_of(spec, constraints.toolkit, constraints.catalog) + (
        f", not {release.name}" if builds else ""
    )
    return Verdict(
        "framework",
        Level.BROKEN,
        text,
        (builds[0] if builds else spec.framework).evidence,
        "framework-mismatch",
    )


def _no_python(pythons: Sequence[str], matches: Sequence[Match]) -> Verdict:
    takes = "; ".join(f"{match.title} takes Python {match.build.python}" for match in matches)
    text = f"{takes}; the Python at hand is {listed(list(pythons), 'or')}"
    return Verdict("python", Level.BROKEN, text, matches[0].build.evidence, "python-unsupported")
