"""Finds the frameworks in a venv that were built for another release than the host has."""

import re
from collections.abc import Iterator
from fnmatch import fnmatchcase

from gpuprov.catalog.rows import Build, Framework, Level, Release
from gpuprov.catalog.span import begins_with, leading
from gpuprov.core.findings import Finding, blocker, warning
from gpuprov.core.wording import listed
from gpuprov.resolve.frameworks import pairing
from gpuprov.vendors.constraints import TITLES, VENDORS
from gpuprov.vendors.host_state import HostState

_TAG = re.compile(r"[+-](?:rocm(\d+(?:\.\d+){1,2})|cu(\d+)(\d)\b)")


def foreign_builds(host: HostState) -> Iterator[Finding]:
    installed = _installed(host)
    for name, version in host.facts.venv_packages.items():
        framework = _framework(host, name)
        if not framework or not installed:
            continue
        number = version.partition("+")[0]
        builds = host.catalog.builds_of[framework.key]
        build = next((one for one in builds if begins_with(number, one.version)), None)
        toolkit, built_for = _built_for(f"{name}+{version}", build)
        if _suits(build, built_for, installed.get(toolkit)) or not toolkit:
            continue
        made = (
            "the CPU alone"
            if toolkit == "cpu"
            else f"{TITLES[toolkit]} {listed(list(built_for), 'or')}".strip()
        )
        has = listed([f"{TITLES[key]} {release.name}" for key, release in installed.items()])
        yield blocker(
            "framework-mismatch",
            f"{name} {version} in the venv is built for {made}, and the host has {has}.",
            "Run `gpuprov apply` with --framework and --venv; `gpuprov explain` shows what goes together.",
        )
    yield from _left_behind(host)


def _left_behind(host: HostState) -> Iterator[Finding]:
    """Add-ons such as torchvision suit one build of their framework, and gpuprov does not update them."""
    tags = {
        name: found[0]
        for name, version in host.facts.venv_packages.items()
        if (found := _TAG.search(version))
    }
    current = {tag for name, tag in tags.items() if _framework(host, name)}
    for name, tag in tags.items():
        if current and tag not in current:
            yield warning(
                "framework-mismatch",
                f"{name} {host.facts.venv_packages[name]} in the venv is built for another release "
                f"than its framework, which is {listed(sorted(current))}.",
                "Install its matching build with the venv's pip; gpuprov changes only the frameworks.",
            )


def _installed(host: HostState) -> dict[str, Release]:
    rows = {toolkit: host.catalog.release(toolkit, host.in_use(toolkit)) for toolkit in TITLES}
    return {toolkit: row for toolkit, row in rows.items() if row and host.may_take(VENDORS[toolkit])}


def _framework(host: HostState, distribution: str) -> Framework | None:
    rows = host.catalog.frameworks
    owners = (
        row for row in rows.values() if any(fnmatchcase(distribution, glob) for glob in row.distributions)
    )
    return rows.get(distribution) or next(owners, None)


def _built_for(wheel: str, build: Build | None) -> tuple[str, tuple[str, ...]]:
    """The wheel's toolkit (`rocm`, `cuda` or `cpu`) and its releases. Either is empty when unknown."""
    if tag := _TAG.search(wheel):
        return ("rocm", (tag[1],)) if tag[1] else ("cuda", (f"{tag[2]}.{tag[3]}",))
    if re.search(r"[+-]cpu\b", wheel) or (build and "{tag}==" in build.wheel):
        return "cpu", ()
    if not build:
        return "", ()
    if "+{tag}" in build.wheel:
        # An untagged wheel is a CUDA build that brings its own libraries.
        return "cuda", (build.untagged,) if build.untagged else ()
    return ("rocm", build.rocm) if build.rocm else ("cuda", build.cuda)


def _suits(build: Build | None, built_for: tuple[str, ...], release: Release | None) -> bool:
    if not release or not built_for:
        return bool(release)
    if not build:
        return any(leading(one, 2) == leading(release.key, 2) for one in built_for)
    return any(pairing(build, one, release) is not Level.BROKEN for one in built_for)
