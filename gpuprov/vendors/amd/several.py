"""Several ROCm releases on one host, under AMD's versioned names."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from posixpath import dirname

from gpuprov.vendors.amd.installed import driver_releases, is_unversioned, split_name
from gpuprov.vendors.amd.package_names import carried_over, expand, uncovered_families
from gpuprov.vendors.amd.sources import AmdSources
from gpuprov.vendors.amd.toolkit import old_directories, rocm_toolkit
from gpuprov.vendors.host_state import HostState
from gpuprov.vendors.stack import Driver, Source, Toolkit, set_name


def several_toolkits(
    each: Sequence[AmdSources],
    overrides: Sequence[str],
    lead: AmdSources,
    driver: Driver | None,
    locked: Mapping[str, str],
) -> list[Toolkit]:
    """The first is the default. It also gets AMD's libdrm, from the repositories of the driver's release."""
    host = lead.host
    toolkits = [
        _single_toolkit(sources, driver, override) for sources, override in zip(each, overrides, strict=True)
    ]
    default, keys, homes = toolkits[0], {one.release for one in toolkits}, {one.home for one in toolkits}
    strays = [
        name
        for name, found in host.rocm.releases_of.items()
        if found.isdisjoint(keys) and _stays_with_rocm(name, driver)
    ]
    # An old release's extras are carried over only to a new default. Third parties' packages always are.
    is_new = default.release not in host.rocm.releases
    carried = [name for name in strays if is_new or not _is_amds(host, name)]
    trees = old_directories(host, default.home) if strays or dirname(default.home) in host.facts.links else ()
    graphics = () if each[0].repository.bundles_libdrm else host.catalog.names["amd-graphics"].globs
    toolkits[0] = replace(
        default,
        sources=(*default.sources, *lead.graphics(driver), *_locked_graphics(lead, locked)),
        members=(*default.members, *graphics),
        replace=(*default.replace, *(name for name in strays if not host.rocm.releases_of[name])),
        carry=(*default.carry, *carried_over(each[0], carried)),
        directories=(*default.directories, *(tree for tree in trees if tree not in homes)),
    )
    return toolkits


def _locked_graphics(lead: AmdSources, locked: Mapping[str, str]) -> list[Source]:
    """libdrm outlives the release that brought it, so a lock may need another release's repository."""
    catalog = lead.host.catalog
    versions = (version for name, version in locked.items() if name in catalog.names["amd-graphics"])
    keys = {key for version in versions for key in driver_releases(version, catalog)[:1]}
    found = {
        source.url: replace(source, name=set_name(source.name, key), required=False)
        for key in sorted(keys)
        if (release := catalog.rocm_release(key))
        for source in replace(lead, release=release).graphics()
    }
    own = {source.url for source in (lead.amdgpu, *lead.graphics())}
    return [source for url, source in found.items() if url not in own]


def _single_toolkit(sources: AmdSources, driver: Driver | None, override: str) -> Toolkit:
    """The toolkit of one release, ignoring the packages of the others."""
    host, release, toolkit = sources.host, sources.release, rocm_toolkit(sources, driver, override)
    present = packages_of(host, release.key, driver)
    stale = _is_stale(sources, toolkit.home, present)
    members = [
        *([] if stale else present),
        *expand(sources.repository.members, release, name=release.packages),
    ]
    if driver and sources.rocm in driver.sources and sources.is_versioned:
        # The driver shares this repository, and its set would otherwise own every package from it.
        members += expand([sources.repository.versioned], release, name=["*"])
    return replace(
        toolkit,
        sources=(sources.rocm,),
        metapackages=() if sources.is_versioned else toolkit.metapackages,
        members=tuple(members),
        replace=tuple(present) if stale else (),
        carry=carried_over(sources, present) if stale else (),
        retire=tuple(name for name in toolkit.retire if name not in host.catalog.names["amd-graphics"]),
        directories=(toolkit.home,) if stale else (),
    )


def _is_stale(sources: AmdSources, home: str, present: Collection[str]) -> bool:
    host, release = sources.host, sources.release
    if any(
        host.rocm.releases_of[name] != {release.key} or name in host.facts.deleted.get(home, ())
        for name in present
    ):
        return True
    if sources.is_versioned:
        # rocm-dev has the same files as rocm-dev6.1.0.
        return any(is_unversioned(name, host.catalog) for name in present)
    return not sources.repository.all_targets and bool(uncovered_families(host, release, present))


def packages_of(host: HostState, release: str, driver: Driver | None = None) -> list[str]:
    return [
        name
        for name, found in host.rocm.releases_of.items()
        if release in found and _stays_with_rocm(name, driver)
    ]


def _stays_with_rocm(name: str, driver: Driver | None) -> bool:
    """False for a meta package that is removed with the old driver instead."""
    return not driver or name not in driver.replace


def _is_amds(host: HostState, name: str) -> bool:
    return split_name(name)[0] in host.catalog.names["rocm"] or name in host.catalog.names["amdrocm"]
