"""When nothing fits: the smallest set of demands that conflict, and the nearest request that works."""

from bisect import bisect_left
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import combinations, product
from typing import Any

from gpuprov.catalog.model import Level, System, rocm_name
from gpuprov.catalog.span import numbers
from gpuprov.core.settings import flag_of
from gpuprov.core.wording import listed, runs
from gpuprov.resolve.choose import Option, can_be_met, candidates, weigh, working
from gpuprov.resolve.frameworks import builds_of, needs_of
from gpuprov.resolve.stated import stated_facts
from gpuprov.vendors.demands import DRIVERS, TITLES, Demands, Wish
from gpuprov.vendors.fit import os_level, usable_span
from gpuprov.vendors.hardware import label
from gpuprov.vendors.host import Host


@dataclass(frozen=True)
class WayOut:
    sentence: str
    settings: Mapping[str, Any]
    """Parsed settings to lay over those of the request."""
    os: str = ""
    """Set when only another operating system will do."""


def smallest_conflict(demands: Demands) -> list[str]:
    """A sentence for each demand of a smallest set that no release meets; empty when all can be met."""
    parts = list(_parts(demands))
    bare = Demands(
        host=demands.host, toolkit=demands.toolkit, version="auto", system=None, update=demands.update
    )
    for size in range(1, len(parts) + 1):
        for subset in combinations(parts, size):
            trial = bare
            for _, name, value in subset:
                several = name in ("gpus", "wishes")
                change: dict[str, Any] = {name: (*getattr(trial, name), value) if several else value}
                trial = replace(trial, **change)
            if not can_be_met(trial):
                return [sentence for sentence, _, _ in subset]
    return []


def as_sentence(conflict: list[str]) -> str:
    text = "; ".join(conflict)
    return f"{'T' + text[1:] if text.startswith('the ') else text}."


def _parts(demands: Demands) -> Iterator[tuple[str, str, Any]]:
    title, catalog = TITLES[demands.toolkit], demands.catalog
    if demands.version != "auto":
        version = rocm_name(demands.version) if demands.toolkit == "rocm" else demands.version
        yield f"{title} {version} is asked for", "version", demands.version
    for wish in demands.wishes:
        yield needs_of(wish, demands.toolkit, catalog), "wishes", wish
    for gpu in demands.gpus:
        span = usable_span(catalog.targets[gpu.target]) if gpu.target else "of some release"
        yield f"the {label(gpu)} " + (f"needs {title} {span}" if span else f"runs no {title}"), "gpus", gpu
    if system := demands.system:
        rows = catalog.releases(demands.toolkit).values()
        here = [row.name for row in rows if os_level(system, row) is not Level.BROKEN]
        yield f"{system.title} has {title} {runs(here, [row.name for row in rows])}", "system", system
    if demands.cudnn not in ("auto", "none"):
        yield f"cuDNN {demands.cudnn} is asked for", "cudnn", demands.cudnn
    if demands.pythons:
        yield f"the Python is {listed(list(demands.pythons), 'or')}", "pythons", demands.pythons
    if demands.driver:
        how = {"auto": "the driver must suit this host", "keep": "the installed driver is kept"}
        yield how.get(demands.driver, f"the driver {demands.driver} is asked for"), "driver", demands.driver


def nearest(demands: Demands) -> WayOut | None:
    """Changes as little as it can: cuDNN, the driver or the toolkit; then a framework; then the system."""
    others = [row for row in demands.catalog.systems.values() if row.drivers and row is not demands.system]
    for system in [demands.system, *(reversed(others) if demands.system else [])]:
        moved = demands
        if system and system is not demands.system:
            pythons = system.pythons if demands.pythons else ()
            moved = replace(demands, host=_fresh_host(demands, system), system=system, pythons=pythons)
        for trial in _relaxations(moved):
            if options := working(trial):
                option = min(options, key=lambda option: _distance(demands, option))
                return _way_out(demands, *_with_nearest_frameworks(demands, trial, option))
    return _without_a_framework(demands)


def _without_a_framework(demands: Demands) -> WayOut | None:
    for wish in demands.wishes:
        rest = tuple(other for other in demands.wishes if other is not wish)
        if options := working(replace(demands, wishes=rest, version="auto")):
            release = options[0].release
            settings = {demands.toolkit: release.name, "framework": tuple(other.setting for other in rest)}
            return WayOut(
                f"No {wish.framework.title} suits; use {demands.title(release)} without it.", settings
            )
    return None


def _fresh_host(demands: Demands, system: System) -> Host:
    facts = demands.host.facts
    fresh = stated_facts(system.key, (), demands.catalog, container=not demands.host.has_own_kernel)
    return Host(replace(fresh, pci=facts.pci), demands.catalog)


def _relaxations(demands: Demands) -> Iterator[Demands]:
    changes: list[dict[str, Any]] = []
    if demands.cudnn not in ("auto", "none"):
        changes.append({"cudnn": "auto"})
    if demands.driver not in ("auto", "") and demands.host.has_own_kernel:
        changes.append({"driver": "auto"})
    if demands.version != "auto":
        changes.append({"version": "auto"})
    subsets = [subset for size in range(len(changes) + 1) for subset in combinations(changes, size)]
    choices = [dict.fromkeys([wish.version, ""]) for wish in demands.wishes]
    for versions in sorted(product(*choices), key=lambda versions: versions.count("")):
        wishes = tuple(
            Wish(w.framework, version) for w, version in zip(demands.wishes, versions, strict=True)
        )
        for subset in subsets:
            yield replace(demands, wishes=wishes, **{k: v for change in subset for k, v in change.items()})


def _distance(demands: Demands, option: Option) -> tuple[bool, bool, int]:
    """Sound options first; among them the nearest to what was asked for, or what a framework needs."""
    names = [row.name for row in demands.catalog.releases(demands.toolkit).values()]
    builds = [
        b
        for wish in demands.wishes
        if wish.version
        for b in builds_of(wish, demands.toolkit, demands.catalog)
    ]
    needed = [name for build in builds for name in build.built_for(demands.toolkit)]
    wanted = needed or [candidates(demands)[-1].name]
    steps = min(abs(names.index(name) - names.index(option.release.name)) for name in wanted)
    return option.level is Level.UNPROVEN, option.release.avoid, steps


def _with_nearest_frameworks(demands: Demands, trial: Demands, option: Option) -> tuple[Demands, Option]:
    """Gives each framework whose version was let go the working version that is nearest to the wished one."""
    for index, wish in enumerate(demands.wishes):
        if trial.wishes[index] == wish:
            continue
        rows = builds_of(Wish(wish.framework), demands.toolkit, demands.catalog)
        versions = sorted({row.version for row in rows}, key=numbers)
        place = bisect_left(versions, numbers(wish.version), key=numbers)
        for version in sorted(versions, key=lambda version: abs(versions.index(version) - place)):
            wishes = (*trial.wishes[:index], Wish(wish.framework, version), *trial.wishes[index + 1 :])
            narrowed = replace(trial, wishes=wishes)
            found = weigh(narrowed, option.release)
            if found.level <= option.level:
                trial, option = narrowed, found
                break
    return trial, option


def _way_out(demands: Demands, trial: Demands, option: Option) -> WayOut:
    settings: dict[str, Any] = {demands.toolkit: option.release.name}
    parts = [str(wish) for wish in trial.wishes if wish not in demands.wishes]
    if parts:
        settings["framework"] = tuple(wish.setting for wish in trial.wishes)
    parts = [listed(parts)] * bool(parts) + [demands.title(option.release)]
    sentence = " with ".join(parts)
    if trial.cudnn != demands.cudnn:
        settings["cudnn"] = option.cudnn.version
        sentence += f" and cuDNN {option.cudnn.version}"
    if trial.driver != demands.driver:
        settings[DRIVERS[demands.toolkit]] = "auto"
        sentence += ", and let gpuprov choose the driver"
    os = ""
    if trial.system and trial.system is not demands.system:
        sentence, os = f"{sentence} on {trial.system.title}", trial.system.key
    return WayOut(f"Use {sentence} ({_as_flags(settings)}).", settings, os)


def _as_flags(settings: Mapping[str, Any]) -> str:
    pairs = [
        (name, one)
        for name, value in settings.items()
        for one in ([value] if isinstance(value, str) else value)
    ]
    return " ".join(f"{flag_of(name)} {value}" for name, value in pairs)
