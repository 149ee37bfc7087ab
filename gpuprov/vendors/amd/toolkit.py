"""The packages of a ROCm release and of its driver."""

from collections.abc import Mapping
from dataclasses import replace
from posixpath import dirname

from gpuprov.catalog.rows import Level, RocmRelease, System
from gpuprov.catalog.span import leading
from gpuprov.core.findings import Finding, warning
from gpuprov.core.settings import Settings
from gpuprov.core.wording import listed
from gpuprov.vendors import distribution
from gpuprov.vendors.amd.cxx_headers import clang_needs
from gpuprov.vendors.amd.installed import driver_releases
from gpuprov.vendors.amd.kernel_packages import firmware_findings, lacking_firmware, module_packages
from gpuprov.vendors.amd.package_names import (
    carried_over,
    expand,
    family_findings,
    release_packages,
    uncovered_families,
)
from gpuprov.vendors.amd.sources import AmdSources, listed_minors
from gpuprov.vendors.constraints import Constraints
from gpuprov.vendors.host_state import HostState
from gpuprov.vendors.kernels import build_needs, module_compiler, next_kernel_headers
from gpuprov.vendors.profiles import surplus
from gpuprov.vendors.stack import Component, Driver, Toolkit
from gpuprov.vendors.support import support_for
from gpuprov.vendors.targets import overridden_target
from gpuprov.vendors.verdict import DriverChoice


def rocm_toolkit(sources: AmdSources, driver: Driver | None, override: str) -> Toolkit:
    host, release = sources.host, sources.release
    installed, names = host.rocm, host.catalog.names
    repository = sources.repository
    home, link = repository.home_of(release.key), repository.link
    whole = release_packages(sources, release.packages)
    is_runtime = sources.settings.profile == "runtime" and bool(release.runtime)
    packages = release_packages(sources, release.runtime) if is_runtime else whole
    spare = surplus(
        host.facts, host.set_with("rocm", release.key), packages, [spec.partition("=")[0] for spec in whole]
    )
    stale = _is_stale(sources)
    leaving = set(driver.replace if driver else ())
    present = [name for name in installed.releases_of if name not in leaving]
    members = [
        *([] if stale else present),
        *(() if repository.bundles_libdrm else names["amd-graphics"].globs),
    ]
    members += expand(repository.members, release, name=[spec.partition("=")[0] for spec in release.packages])
    if driver and sources.rocm in driver.sources:
        # The driver shares this repository, so ROCm lists its members to keep them out of the driver's set.
        members = [*members, *(name + end for name in names["rocm"].globs for end in ("", "-dev"))]
    # The distribution's builds leave only when the release arrives. One installed later is taken as wanted.
    conflicts = () if release.key in installed.releases else distribution.rocm_conflicts(host)
    needs, optional = clang_needs(host.facts, sources.system, driver)
    return Toolkit(
        release=release.key,
        sources=(sources.rocm, *sources.graphics(driver)),
        packages=tuple(f"{n}={release.key}[.-]*" if n in names["rocm-metas"] else n for n in packages),
        metapackages=tuple(spec.partition("=")[0] for spec in whole if spec not in release.packages),
        limits=expand(repository.limits, release),
        members=tuple(dict.fromkeys(members)),
        replace=tuple(present) if stale else (),
        carry=carried_over(sources, present) if stale else (),
        retire=(*(graphics_packages(host) if stale else ()), *conflicts, *spare),
        # The old release's driver repository would supply the old libdrm again.
        supersedes=sources.amdgpu.supersedes if stale and leaving >= set(host.amd_driver.packages) else (),
        directories=old_directories(host, home) if stale or dirname(home) in host.facts.links else (),
        needs=needs,
        optional=(*release.optional, *optional),
        home=home,
        home_prefix=repository.home_prefix,
        link=link,
        bin_dirs=tuple(f"{link}/{path}" for path in release.bin_dirs),
        library_dirs=tuple(f"{link}/{path}" for path in release.library_dirs),
        library_path=tuple(f"{link}/{path}" for path in release.library_path),
        environment={"ROCM_PATH": link} | ({"HSA_OVERRIDE_GFX_VERSION": override} if override else {}),
        exclusive=repository.homes,
        other_layouts=tuple(sorted(_layouts(host).keys() - {repository.homes})),
    )


def _is_stale(sources: AmdSources) -> bool:
    """Whether the installed packages must be purged first, even if some are of this release."""
    installed, release, repository = sources.host.rocm, sources.release, sources.repository
    if installed.damaged or any(found != {release.key} for found in installed.releases_of.values()):
        return True
    if not repository.by_target:
        # rocm-dev6.1.0 has the same files as rocm-dev.
        return installed.versioned
    # Where only one GPU family's build can be installed, the build for a removed card must go.
    return not repository.all_targets and bool(
        uncovered_families(sources.host, release, installed.releases_of)
    )


def _layouts(host: HostState) -> dict[str, str]:
    """By the glob for its homes, each layout's link."""
    rows = (
        host.catalog.amd_repository(row.name, host.system) for row in host.catalog.amd_repositories.values()
    )
    return {row.homes: row.link for row in rows if row.home}


def old_directories(host: HostState, home: str = "") -> tuple[str, ...]:
    """The directories to clear. One layout has a link where the other has the parent of its homes."""
    facts, trees = host.facts, host.rocm.trees
    in_the_way = [
        link
        for link in _layouts(host).values()
        if (
            link == dirname(home)
            if link in facts.links
            else link != dirname(home) and link in map(dirname, trees)
        )
    ]
    return tuple(
        dict.fromkeys([*(tree for tree in trees if tree != home or tree in facts.deleted), *in_the_way])
    )


def graphics_packages(host: HostState) -> tuple[str, ...]:
    return tuple(name for name in host.facts.packages if name in host.catalog.names["amd-graphics"])


def amd_driver(sources: AmdSources, choice: DriverChoice) -> Driver | None:
    host, system, release = sources.host, sources.system, sources.release
    installed = host.amd_driver
    if choice.mode == "keep":
        return Driver(
            release=host.pinned_release("amd_driver") or "kept", module="amdgpu", members=installed.packages
        )
    needs, optional = module_packages(host, system, choice.mode)
    if choice.mode == "kernel":
        return Driver(
            mode="kernel",
            release="kernel",
            module="amdgpu",
            replace=installed.with_metas,
            needs=(*needs, *lacking_firmware(host, system)),
            optional=optional,
        )
    if choice.mode != "dkms":
        return None
    repository = sources.driver_repository
    packages = expand(repository.packages, release, name=[release.driver_package])
    members = expand(repository.members, release, name=[release.driver_package])
    return Driver(
        mode="dkms",
        release=release.key,
        module="amdgpu",
        sources=(sources.driver,),
        packages=packages,
        members=(*(spec.partition("=")[0] for spec in packages), *members),
        replace=() if release.key in installed.releases else installed.with_metas,
        needs=build_needs(host, system),
        optional=(*next_kernel_headers(host, system), *optional),
        compiler=module_compiler(host, system),
    )


def release_of_driver(host: HostState, locked: Mapping[str, str]) -> RocmRelease | None:
    """The release that the lock's driver came with, or else the host's."""
    version = next((locked[name] for name in locked if name.endswith("-dkms")), host.amd_driver.version)
    is_installed = version == host.amd_driver.version
    releases = host.amd_driver.releases if is_installed else driver_releases(version, host.catalog)
    return host.catalog.rocm_release(releases[0]) if releases else None


def rocm_findings(sources: AmdSources) -> list[Finding]:
    return [*family_findings(sources), *_ubi_findings(sources)]


def driver_findings(sources: AmdSources, driver: Driver | None) -> list[Finding]:
    firmware = firmware_findings(sources.host, sources.system, driver.needs if driver else ())
    return [*_el_minor_findings(sources, driver), *firmware]


def _ubi_findings(sources: AmdSources) -> list[Finding]:
    host, release = sources.host, sources.release
    lacking = [name for name in release.el_needs if name not in host.facts.packages]
    if sources.system.manager != "dnf" or sources.system.drivers or not lacking:
        return []
    message = (
        f"ROCm {release.name} needs {listed(lacking)}, which RHEL gets from CRB or EPEL "
        "and UBI's own repositories very likely lack (ROCm/ROCm#2381)."
    )
    return [warning("dependency-unlikely", message)]


def gfx_override(constraints: Constraints, release: RocmRelease) -> tuple[str, list[Finding]]:
    """HSA_OVERRIDE_GFX_VERSION applies to every GPU, so it is set only where it is right for all."""
    wanted, own = set(), set()
    for _, target in constraints.targets:
        entry = support_for(target, release)
        if entry and entry.override and entry.level is not Level.BROKEN:
            wanted.add(entry.override)
        else:
            own.add(target.key)
    if len(wanted) == 1 and own <= set(map(overridden_target, wanted)):
        return wanted.pop(), []
    if not wanted:
        return "", []
    message = (
        f"Some of the GPUs need HSA_OVERRIDE_GFX_VERSION={' or '.join(sorted(wanted))}, "
        "which would break the others, so it is not set."
    )
    return "", [
        warning("gpu-override-conflict", message, "Set it for each job, together with ROCR_VISIBLE_DEVICES.")
    ]


def _el_minor_findings(sources: AmdSources, driver: Driver | None) -> list[Finding]:
    own, release = leading(sources.host.facts.os.version, 2), sources.release
    minors = listed_minors(sources.host, release)
    if not minors or not driver or driver.mode != "dkms" or own in minors:
        return []
    message = (
        f"AMD lists ROCm {release.name} for {sources.system.title} at {', '.join(minors)}, "
        f"and this is {own}: the driver for {sources.el_minor} is used, and may not build."
    )
    remedy = "Use a listed minor version, or --amd-driver kernel."
    if sources.host.facts.stated and "." not in own:
        message = f"The minor version is not given, so AMD's driver for {sources.el_minor} is used."
        remedy = f"Give it, as in --os {sources.system.key.removesuffix(own)}{minors[0]}."
    return [warning("os-unofficial", message, remedy)]


def amd_removals(
    settings: Settings, host: HostState, system: System, remove: frozenset[str]
) -> dict[str, Component]:
    # A removal reads only what the sources supersede, so one release stands for each repository.
    # A release with `graphics` is preferred, since it names that repository too.
    releases = {
        row.repository: row for row in sorted(host.catalog.rocm.values(), key=lambda row: bool(row.graphics))
    }
    sources = [AmdSources(settings, host, system, release) for release in releases.values()]
    removals: dict[str, Component] = {}
    if "amd_driver" in remove:
        removals["amd_driver"] = Component(
            replace=host.amd_driver.with_metas, sources=tuple(each.driver for each in sources)
        )
    if "rocm" in remove:
        gone = removals["amd_driver"].replace if removals else ()
        # `remove rocm` takes the distribution's packages too. A rollback does not.
        own = distribution.rocm_packages(host) if distribution.ROLE in remove else ()
        removals["rocm"] = replace(
            own_rocm_removal(host),
            replace=tuple(name for name in host.rocm.releases_of if name not in gone),
            retire=(*(graphics_packages(host) if host.rocm.releases_of else ()), *own),
            sources=tuple(source for each in sources for source in (each.rocm, *each.graphics())),
        )
    return removals


def own_rocm_removal(host: HostState) -> Toolkit:
    """Removes only what gpuprov installed."""
    repository = host.rocm_repository(host.in_use("rocm"))
    return Toolkit(
        directories=old_directories(host), link=repository.link, home_prefix=repository.home_prefix
    )
