"""When nothing fits: the smallest set of constraints that conflict, and the nearest request that works."""

from bisect import bisect_left
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import combinations, product
from typing import Any

from gpuprov.catalog.rows import Level, System, rocm_name
from gpuprov.catalog.span import numbers
from gpuprov.core.settings import flag_of
from gpuprov.core.wording import listed, runs
from gpuprov.resolve.choose import Candidate, allowed_releases, can_be_met, evaluate, working
from gpuprov.resolve.frameworks import builds_of, needs_of
from gpuprov.resolve.stated import stated_facts
from gpuprov.vendors.constraints import DRIVERS, TITLES, Constraints, FrameworkSpec, as_setting
from gpuprov.vendors.hardware import label
from gpuprov.vendors.host_state import HostState
from gpuprov.vendors.support import os_level, usable_span


@dataclass(frozen=True)
class Alternative:
    sentence: str
    settings: Mapping[str, Any]
    """Parsed settings to lay over those of the request."""
    os: str = ""
    """Set when only another operating system will do."""


def smallest_conflict(constraints: Constraints) -> list[str]:
    """A sentence for each constraint of a smallest set that no release meets; empty when all can be met."""
    parts = list(_parts(constraints))
    bare = Constraints(
        host=constraints.host,
        toolkit=constraints.toolkit,
        version="auto",
        system=None,
        update=constraints.update,
    )
    for size in range(1, len(parts) + 1):
        for subset in combinations(parts, size):
            trial = bare
            for _, name, value in subset:
                several = name in ("gpus", "frameworks")
                change: dict[str, Any] = {name: (*getattr(trial, name), value) if several else value}
                trial = replace(trial, **change)
            if not can_be_met(trial):
                return [sentence for sentence, _, _ in subset]
    return []


def as_sentence(conflict: list[str]) -> str:
    text = "; ".join(conflict)
    return f"{'T' + text[1:] if text.startswith('the ') else text}."


def _parts(constraints: Constraints) -> Iterator[tuple[str, str, Any]]:
    title, catalog = TITLES[constraints.toolkit], constraints.catalog
    if constraints.version != "auto":
        version = rocm_name(constraints.version) if constraints.toolkit == "rocm" else constraints.version
        yield f"{title} {version} is asked for", "version", constraints.version
    for spec in constraints.frameworks:
        yield needs_of(spec, constraints.toolkit, catalog), "frameworks", spec
    for gpu in constraints.gpus:
        span = usable_span(catalog.targets[gpu.target]) if gpu.target else "of some release"
        yield f"the {label(gpu)} " + (f"needs {title} {span}" if span else f"runs no {title}"), "gpus", gpu
    if system := constraints.system:
        rows = catalog.releases(constraints.toolkit).values()
        here = [row.name for row in rows if os_level(system, row) is not Level.BROKEN]
        has = f"{title} {runs(here, [row.name for row in rows])}" if here else f"no {title}"
        yield f"{system.title} has {has}", "system", system
    if constraints.cudnn not in ("auto", "none"):
        yield f"cuDNN {constraints.cudnn} is asked for", "cudnn", constraints.cudnn
    if constraints.pythons:
        yield f"the Python is {listed(list(constraints.pythons), 'or')}", "pythons", constraints.pythons
    if constraints.driver:
        how = {"auto": "the driver must suit this host", "keep": "the installed driver is kept"}
        yield (
            how.get(constraints.driver, f"the driver {constraints.driver} is asked for"),
            "driver",
            constraints.driver,
        )


def nearest(constraints: Constraints) -> Alternative | None:
    """The nearest request that works. It changes cuDNN, driver or toolkit; then a framework; then the OS."""
    others = [
        row for row in constraints.catalog.systems.values() if row.drivers and row is not constraints.system
    ]
    for system in [constraints.system, *(reversed(others) if constraints.system else [])]:
        moved = constraints
        if system and system is not constraints.system:
            pythons = system.pythons if constraints.pythons else ()
            moved = replace(
                constraints, host=_fresh_host(constraints, system), system=system, pythons=pythons
            )
        for trial in _relaxations(moved):
            if candidates := working(trial):
                candidate = min(candidates, key=lambda candidate: _distance(constraints, candidate))
                return _alternative(constraints, *_with_nearest_frameworks(constraints, trial, candidate))
    return _without_a_framework(constraints)


def _without_a_framework(constraints: Constraints) -> Alternative | None:
    for spec in constraints.frameworks:
        rest = tuple(other for other in constraints.frameworks if other is not spec)
        if candidates := working(replace(constraints, frameworks=rest, version="auto")):
            release = candidates[0].release
            settings = {
                constraints.toolkit: release.name,
                "framework": tuple(other.setting for other in rest),
            }
            return Alternative(
                f"No {spec.framework.title} suits; use {constraints.title(release)} without it.", settings
            )
    return None


def _fresh_host(constraints: Constraints, system: System) -> HostState:
    facts = constraints.host.facts
    fresh = stated_facts(system.key, (), constraints.catalog, container=not constraints.host.has_own_kernel)
    return HostState(replace(fresh, pci=facts.pci), constraints.catalog)


def _relaxations(constraints: Constraints) -> Iterator[Constraints]:
    changes: list[dict[str, Any]] = []
    if constraints.cudnn not in ("auto", "none"):
        changes.append({"cudnn": "auto"})
    if constraints.driver not in ("auto", "") and constraints.host.has_own_kernel:
        changes.append({"driver": "auto"})
    if constraints.version != "auto":
        changes.append({"version": "auto"})
    subsets = [subset for size in range(len(changes) + 1) for subset in combinations(changes, size)]
    choices = [dict.fromkeys([spec.version, ""]) for spec in constraints.frameworks]
    for versions in sorted(product(*choices), key=lambda versions: versions.count("")):
        frameworks = tuple(
            FrameworkSpec(w.framework, version)
            for w, version in zip(constraints.frameworks, versions, strict=True)
        )
        for subset in subsets:
            yield replace(
                constraints, frameworks=frameworks, **{k: v for change in subset for k, v in change.items()}
            )


def _distance(constraints: Constraints, candidate: Candidate) -> tuple[bool, bool, int]:
    """Proven candidates first; among them the nearest to the release asked for or needed by a framework."""
    names = [row.name for row in constraints.catalog.releases(constraints.toolkit).values()]
    builds = [
        b
        for spec in constraints.frameworks
        if spec.version
        for b in builds_of(spec, constraints.toolkit, constraints.catalog)
    ]
    needed = [name for build in builds for name in build.built_for(constraints.toolkit)]
    wanted = needed or [allowed_releases(constraints)[-1].name]
    steps = min(abs(names.index(name) - names.index(candidate.release.name)) for name in wanted)
    return candidate.level is Level.UNPROVEN, candidate.release.avoid, steps


def _with_nearest_frameworks(
    constraints: Constraints, trial: Constraints, candidate: Candidate
) -> tuple[Constraints, Candidate]:
    """Gives each framework whose version was relaxed the working version nearest to the requested one."""
    for index, spec in enumerate(constraints.frameworks):
        if trial.frameworks[index] == spec:
            continue
        rows = builds_of(FrameworkSpec(spec.framework), constraints.toolkit, constraints.catalog)
        versions = sorted({row.version for row in rows}, key=numbers)
        place = bisect_left(versions, numbers(spec.version), key=numbers)
        for version in sorted(versions, key=lambda version: abs(versions.index(version) - place)):
            frameworks = (
                *trial.frameworks[:index],
                FrameworkSpec(spec.framework, version),
                *trial.frameworks[index + 1 :],
            )
            narrowed = replace(trial, frameworks=frameworks)
            found = evaluate(narrowed, candidate.release)
            if found.level <= candidate.level:
                trial, candidate = narrowed, found
                break
    return trial, candidate


def _alternative(constraints: Constraints, trial: Constraints, candidate: Candidate) -> Alternative:
    settings: dict[str, Any] = {constraints.toolkit: candidate.release.name}
    if constraints.releases:
        keys = (candidate.release.key if key == constraints.version else key for key in constraints.releases)
        settings[constraints.toolkit] = as_setting(constraints.toolkit, keys)
    parts = [str(spec) for spec in trial.frameworks if spec not in constraints.frameworks]
    if parts:
        settings["framework"] = tuple(spec.setting for spec in trial.frameworks)
    parts = [listed(parts)] * bool(parts) + [constraints.title(candidate.release)]
    sentence = " with ".join(parts)
    if trial.cudnn != constraints.cudnn:
        settings["cudnn"] = candidate.cudnn.version
        sentence += f" and cuDNN {candidate.cudnn.version}"
    if trial.driver != constraints.driver:
        settings[DRIVERS[constraints.toolkit]] = "auto"
        sentence += ", and let gpuprov choose the driver"
    os = ""
    if trial.system and trial.system is not constraints.system:
        sentence, os = f"{sentence} on {trial.system.title}", trial.system.key
    return Alternative(f"Use {sentence} ({_as_flags(settings)}).", settings, os)


def _as_flags(settings: Mapping[str, Any]) -> str:
    pairs = [
        (name, one)
        for name, value in settings.items()
        for one in ([value] if isinstance(value, str) else value)
    ]
    return " ".join(f"{flag_of(name)} {value}" for name, value in pairs)
