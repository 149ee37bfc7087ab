"""What a host has of ROCm and of AMD's driver, whoever installed it."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from gpuprov.catalog.model import Catalog
from gpuprov.catalog.patterns import find
from gpuprov.catalog.span import begins_with, leading, numbers, upstream
from gpuprov.facts.model import Facts
from gpuprov.facts.records import records_of

_FORMS = {"version": r"\d+\.\d+\.\d+", "release": r"\d+\.\d+(?:\.\d+)?", "series": r"\d+\.\d+"}
_NAME = re.compile(r"(.+?)(?:-(?:dev|devel|rpath|asan|dbgsym|docs|test))*(\d\.\d+\.\d)?")
_AMDROCM_NAME = re.compile(r"(.+?)(?:-dev|-devel)?(\d+\.\d+)?(-gfx\w+)?")
_RELEASE_FIELD = re.compile(r"(?:^|\.)([3-9])([01]\d)0(\d)(?=[-.~]|$)")
_RELEASE_TAG = re.compile(r"rocm-rel-(\d+\.\d+)-(\d+)")
_DRIVER_FIELD = re.compile(r"\.(\d\d)(\d\d)(\d\d)\d\d$")


@dataclass(frozen=True)
class InstalledRocm:
    releases_of: Mapping[str, frozenset[str]]
    """Each package of the stack, and the releases that its name, version or files belong to."""
    versioned: bool
    """Whether any is named after its release, as rocm-dev6.1.0 is."""
    trees: tuple[str, ...]
    """ROCm's directories, including those that were deleted by hand."""
    damaged: bool = False
    """Whether packages have lost their tree."""

    @property
    def releases(self) -> list[str]:
        return sorted(frozenset().union(*self.releases_of.values()), key=numbers)


def stand_side_by_side(installed: InstalledRocm, catalog: Catalog) -> bool:
    """Whether there are several releases, each in versioned packages that belong to no other."""
    plain = (is_unversioned(name, catalog) for name in installed.releases_of)
    is_unmixed = all(len(found) == 1 for found in installed.releases_of.values())
    return len(installed.releases) > 1 and is_unmixed and not any(plain)


def find_rocm(facts: Facts, catalog: Catalog) -> InstalledRocm:
    amdrocm = dict(_amdrocm_releases(facts, catalog))
    owners = {**facts.deleted, **facts.owners}
    trees = _trees(facts, catalog, amdrocm)
    found: dict[str, set[str]] = {}
    for path, release in trees.items():
        for name in owners[path]:
            found.setdefault(name, set()).update(filter(None, [release]))
    versioned = bool(amdrocm)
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
    found |= {name: {release} for name, release in amdrocm.items()}
    for record in records_of(facts, "rocm").values():
        for name, version in record.packages.items() if catalog.rocm_release(record.release) else ():
            is_ours = name not in record.adopted and name in found and name in facts.packages
            if is_ours and facts.packages[name].version == version:
                found[name] = {record.release}
    releases_of = {
        name: frozenset(found[name])
        for name in sorted(found)
        if name in facts.packages and name not in catalog.names["amd-driver"]
    }
    damaged = any(name in releases_of for tree in trees for name in facts.deleted.get(tree, ()))
    return InstalledRocm(releases_of, versioned, tuple(sorted(trees)), damaged)


def _amdrocm_releases(facts: Facts, catalog: Catalog) -> Iterator[tuple[str, str]]:
    """The packages whose version is a release. Add-ons share the prefix, and have versions of their own."""
    names = catalog.names["amdrocm"].among(facts.packages)
    series = {amdrocm_parts(name)[1] for name in names}
    for name in names:
        release = leading(upstream(facts.packages[name].version), 3)
        if leading(release, 2) in series - {""}:
            yield name, release


def amdrocm_parts(name: str) -> tuple[str, str, str]:
    """amdrocm-blas-dev7.14-gfx942 is amdrocm-blas, 7.14 and gfx942. The last two may be empty."""
    parts = _AMDROCM_NAME.fullmatch(name)
    return (parts[1], parts[2] or "", (parts[3] or "")[1:]) if parts else (name, "", "")


def split_name(name: str) -> tuple[str, str]:
    """The component and the unversioned name: hip and hip-dev for hip-dev6.1.0."""
    parts = _NAME.fullmatch(name)
    return (parts[1], name.removesuffix(parts[2] or "")) if parts else (name, name)


def is_unversioned(name: str, catalog: Catalog) -> bool:
    """Whether it is one of ROCm's packages, with no release in its name."""
    component, plain = split_name(name)
    return plain == name and component in catalog.names["rocm"]


def _trees(facts: Facts, catalog: Catalog, amdrocm: Mapping[str, str]) -> dict[str, str]:
    """ROCm's directories, each with its release. The oldest releases use /opt/rocm itself, and get ""."""
    paths = [path for path in (*facts.owners, *facts.deleted) if path not in facts.links]
    pinned = [record.release for record in records_of(facts, "rocm").values()]
    trees: dict[str, str] = {}
    for link, home in {(row.link, row.home) for row in catalog.amd_repositories.values() if row.home}:
        # The link's path may also hold other packages' files, or the homes of amdrocm's releases.
        owners = facts.owners.get(link, ()) if link in paths and not amdrocm else ()
        if any(split_name(name)[0] in catalog.names["rocm"] for name in owners):
            trees[link] = ""
        for path, values in find(home, paths, **_FORMS):
            (number,) = values.values()
            # A home that is named after the series holds any patch release of it.
            known = [*amdrocm.values(), *pinned] if "series" in values else []
            fallback = number if number.count(".") == 2 else f"{number}.0"
            trees[path] = next((release for release in known if begins_with(release, number)), fallback)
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
        """Every package that is removed with the driver."""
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
        if record.packages[main] == version and catalog.rocm_release(record.release):
            return InstalledAmdDriver(packages, metas, version, (record.release,), ours=True)
        return InstalledAmdDriver(packages, metas, version, driver_releases(version, catalog), ours=True)
    return InstalledAmdDriver(packages, metas, version, driver_releases(version, catalog))


def driver_releases(version: str, catalog: Catalog) -> tuple[str, ...]:
    """The forms are 1:3.5-32, 1:6.7.0.60100-1756574 and, for driver 30.20, 1:6.16.6.30200000-2238411."""
    rows = [row for row in catalog.rocm.values() if row.supported]
    if field := _DRIVER_FIELD.search(upstream(version)):
        directory = ".".join(str(int(part)) for part in field.groups()).removesuffix(".0")
        exact = tuple(row.key for row in rows if row.driver == directory)
        return exact or tuple(row.key for row in rows if row.driver == leading(directory, 2))
    if release := _release_in_version("", version, catalog):
        return (release,)
    return tuple(row.key for row in rows if row.series == upstream(version))
