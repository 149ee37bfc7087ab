"""Checks of a whole catalog: that rows agree with one another, and name only rows that exist."""

import re
from collections.abc import Collection, Iterable, Iterator
from posixpath import dirname

from gpuprov.catalog.model import Catalog
from gpuprov.catalog.repositories import Repository
from gpuprov.core.errors import suggest

_MANAGERS = ("apt", "dnf")

Mistake = tuple[str, str, str]
"""A table, the key of a row, and what is wrong with the row."""


def mistakes(catalog: Catalog, replaced_platforms: Collection[str]) -> Iterator[Mistake]:
    """Releases may still name the platform of a built-in system that a user's row has replaced."""
    platforms = {*(system.platform for system in catalog.systems.values()), *replaced_platforms}
    for key, signer in catalog.keys.items():
        if not re.fullmatch("([0-9A-F]{40})?", signer.fingerprint):
            yield "keys", key, "a fingerprint has 40 hexadecimal digits, in capitals"
    for key, system in catalog.systems.items():
        yield from _unknown("systems", key, [system.manager], _MANAGERS)
        if not system.pythons:
            yield "systems", key, "pythons: name at least the default one"
    yield from _targets(catalog)
    yield from _repositories(catalog, platforms)
    yield from _rocm(catalog, platforms)
    for key in catalog.archive_drivers:
        branch, platform = key.split("@")
        yield from _unknown("archive_drivers", key, [branch], catalog.branches)
        yield from _unknown("archive_drivers", key, [platform], platforms)
    for key, framework in catalog.frameworks.items():
        yield from _unknown("frameworks", key, filter(None, [framework.on_amd]), catalog.frameworks)
    rocm_names = {release.name for release in catalog.rocm.values()}
    for key, build in catalog.builds.items():
        yield from _unknown("builds", key, [build.framework], catalog.frameworks)
        yield from _unknown("builds", key, build.cuda, catalog.cuda)
        yield from _unknown("builds", key, build.rocm, rocm_names)


def _targets(catalog: Catalog) -> Iterator[Mistake]:
    for key, target in catalog.targets.items():
        yield from _unknown("targets", key, [target.vendor], catalog.vendors)
        yield from _unknown("targets", key, filter(None, [target.flavour]), ("open", "proprietary"))
        for branch in target.first_drivers:
            if not re.fullmatch("[0-9]+", branch):
                yield "targets", key, f"first_drivers: {branch!r} is not a driver branch such as 535"
        for device in (*target.ids, *target.cards, *target.first_driver_of):
            if not re.fullmatch("[0-9a-fA-F]{4}", device):
                yield "targets", key, f"{device!r} is not a device id such as 67df"


def _repositories(catalog: Catalog, platforms: Collection[str]) -> Iterator[Mistake]:
    systems = catalog.systems.values()
    directories = {repo for system in systems for repo in (system.nvidia_repo, system.borrows)}
    directories |= {repo for release in catalog.cuda.values() for repo in release.repos}
    names = {"amdgpu-graphics", "amd-container-toolkit"}
    names |= {name for row in catalog.rocm.values() for name in (row.repository, row.driver_repository)}
    for key, amd in catalog.amd_repositories.items():
        if amd.name not in names:
            message = f"no ROCm release has {amd.name!r} for its repository.{suggest(amd.name, names)}"
            yield "amd_repositories", key, message
        yield from _repository("amd_repositories", amd, catalog, platforms)
    for key, nvidia in catalog.nvidia_repositories.items():
        if not nvidia.cudnn:
            yield "nvidia_repositories", key, "cudnn: must not be empty"
        yield from _repository("nvidia_repositories", nvidia, catalog, directories)


def _repository(table: str, row: Repository, catalog: Catalog, scopes: Collection[str]) -> Iterator[Mistake]:
    yield from _unknown(table, row.key, [row.scope], {*_MANAGERS, *catalog.systems, *scopes})
    yield from _unknown(table, row.key, [row.signing_key], catalog.keys)
    if row.suite and not row.suite.endswith("/") and not row.components:
        yield table, row.key, "a suite needs its components, such as main"
    # The link replaces what is at its path, so it must not be a directory such as /usr/local.
    if dirname(row.link) != dirname(row.home):
        yield table, row.key, "link and home must be in the same directory"


def _rocm(catalog: Catalog, platforms: Collection[str]) -> Iterator[Mistake]:
    rows = catalog.amd_repositories.values()
    names = {row.name for row in rows}
    for key, release in catalog.rocm.items():
        published = (*release.supported, *release.works, *release.unproven)
        used = (release.repository, release.driver_repository)
        yield from _unknown("rocm", key, published, platforms)
        yield from _unknown("rocm", key, used, names)
        for row in rows:
            if row.name in used and not row.packages:
                yield "amd_repositories", row.key, f"ROCm {release.name} uses it, so it needs packages"
            if row.name == release.repository and not row.home:
                yield (
                    "amd_repositories",
                    row.key,
                    f"ROCm {release.name} uses it, so it needs a link and a home",
                )
        for system in catalog.systems.values():
            for name in used if system.platform in published else ():
                if catalog.amd_repository(name, system).scope not in system.scopes:
                    yield "rocm", key, f"it is for {system.title}, and there is no {name}@{system.manager}"


def _unknown(table: str, key: str, names: Iterable[str], known: Collection[str]) -> Iterator[Mistake]:
    for name in names:
        if name not in known:
            yield table, key, f"{key} names {name!r}, which the catalog lacks.{suggest(name, known)}"
