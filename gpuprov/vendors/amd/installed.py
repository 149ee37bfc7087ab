"""What a host has of ROCm and of AMD's driver, whoever installed it."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from gpuprov.catalog.model import Catalog
from gpuprov.catalog.patterns import find
from gpuprov.catalog.span import begins_with, numbers, upstream
from gpuprov.facts.model import Facts

_FORMS = {"version": r"\d+\.\d+\.\d+", "release": r"\d+\.\d+(?:\.\d+)?", "series": r"\d+\.\d+"}
_NAME = re.compile(r"(.+?)(?:-(?:dev|devel|rpath|asan|dbgsym|docs|test))*(\d\.\d+\.\d)?")
_RELEASE_FIELD = re.compile(r"(?:^|\.)([3-9])([01]\d)0(\d)(?=[-.~]|$)")
_RELEASE_TAG = re.compile(r"rocm-rel-(\d+\.\d+)-(\d+)")
_DRIVER_FIELD = re.compile(r"\.(\d\d)(\d\d)(\d\d)\d\d$")


@dataclass(frozen=True)
class InstalledRocm:
    releases_of: Mapping[str, frozenset[str]]
    """Each package of the stack, and the releases that its name, version or files belong to."""
    versioned: bool
    """Whether any is named in the style of rocm-dev6.1.0."""
    trees: tuple[str, ...]

    @property
    def releases(self) -> list[str]:
        return sorted(frozenset().union(*self.releases_of.values()), key=numbers)


def find_rocm(facts: Facts, catalog: Catalog) -> InstalledRocm:
    found: dict[str, set[str]] = {}
    trees = _trees(facts, catalog)
    for path, release in trees.items():
        for name in facts.owners[path]:
            found.setdefault(name, set()).update(filter(None, [release]))
    versioned = False
    # Parsing every name is slow, so most are ruled out by their first letters.
    stems = tuple({re.split(r"[*?[]", glob)[0][:3] for glob in catalog.names["rocm"].globs})
    for name, package in facts.packages.items():
        parts = _NAME.fullmatch(name) if name.startswith(stems) else None
        if not parts or parts[1] not in catalog.names["rocm"]:
            continue
        # A package with no release in its name or version, and no file in AMD's trees, is the distribution's.
        if release := parts[2] or _release_in_version(name, package.version, catalog):
            found.setdefault(name, set()).add(release)
            versioned |= bool(parts[2])
    if record := facts.sets.get("rocm"):
        for name, version in record.packages.items():
            is_ours = name not in record.adopted and name in found and name in facts.packages
            if is_ours and facts.packages[name].version == version and record.release in catalog.rocm:
                found[name] = {record.release}
    releases_of = {
        name: frozenset(found[name])
        for name in sorted(found)
        if name in facts.packages and name not in catalog.names["amd-driver"]
    }
    return InstalledRocm(releases_of, versioned, tuple(sorted(trees)))


def _trees(facts: Facts, catalog: Catalog) -> dict[str, str]:
    """ROCm's directories, each with its release. Old releases lie at the link's path, which names none."""
    paths = [path for path in facts.owners if path not in facts.links]
    pinned = facts.sets["rocm"].release if "rocm" in facts.sets else ""
    trees: dict[str, str] = {}
    for link, home in {(row.link, row.home) for row in catalog.amd_repositories.values() if row.home}:
        trees |= {link: ""} if link in paths else {}
        for path, values in find(home, paths, **_FORMS):
            (number,) = values.values()
            # A home that is named after the series holds any patch release of it.
            is_pinned = "series" in values and begins_with(pinned, number)
            trees[path] = pinned if is_pinned else number if number.count(".") == 2 else f"{number}.0"
    return trees


def _release_in_version(name: str, version: str, catalog: Catalog) -> str:
    if fields := _RELEASE_FIELD.findall(version):
        return ".".join(str(int(part)) for part in fields[-1])
    if tag := _RELEASE_TAG.search(version):
        series = [row for row in catalog.rocm.values() if row.series == tag[1]]
        exact = [row for row in series if row.build == tag[2]] or [row for row in series if not row.build]
        return exact[0].key if exact else f"{tag[1]}.0"
    if name in catalog.names["rocm-metas"] and re.fullmatch(r"[2-4]\.\d+\.\d+", upstream(version)):
        return upstream(version)
    return ""


@dataclass(frozen=True)
class InstalledAmdDriver:
    packages: tuple[str, ...]
    metas: tuple[str, ...]
    """Installed packages that must leave when the driver does."""
    version: str = ""
    """The version of the package that holds the module; empty without one."""
    releases: tuple[str, ...] = ()
    """The ROCm releases that it may have come with."""
    ours: bool = False

    @property
    def with_metas(self) -> tuple[str, ...]:
        """All that leaves when the driver does."""
        return (*self.packages, *self.metas) if self.packages else ()


def find_amd_driver(facts: Facts, catalog: Catalog) -> InstalledAmdDriver:
    packages = catalog.names["amd-driver"].among(facts.packages)
    metas = catalog.names["amd-driver-metas"].among(facts.packages)
    main = next((name for name in packages if name.endswith("-dkms")), "")
    if not main:
        return InstalledAmdDriver(packages, metas)
    version = facts.packages[main].version
    record = facts.sets.get("amd_driver")
    if record and main in record.packages and main not in record.adopted:
        if record.packages[main] == version and record.release in catalog.rocm:
            return InstalledAmdDriver(packages, metas, version, (record.release,), ours=True)
        return InstalledAmdDriver(packages, metas, version, _driver_releases(version, catalog), ours=True)
    return InstalledAmdDriver(packages, metas, version, _driver_releases(version, catalog))


def _driver_releases(version: str, catalog: Catalog) -> tuple[str, ...]:
    """The forms are 1:3.5-32, 1:6.7.0.60100-1756574 and, for driver 30.20, 1:6.16.6.30200000-2238411."""
    rows = catalog.rocm.values()
    if field := _DRIVER_FIELD.search(upstream(version)):
        directory = ".".join(str(int(part)) for part in field.groups()).removesuffix(".0")
        return tuple(row.key for row in rows if row.driver == directory)
    if release := _release_in_version("", version, catalog):
        return (release,)
    return tuple(row.key for row in rows if row.series == upstream(version))
