"""The packages of a ROCm release and of its driver."""

from collections.abc import Iterable, Sequence

from gpuprov.catalog.patterns import fill, fill_all
from gpuprov.catalog.repositories import rocm_values
from gpuprov.catalog.rows import Level, RocmRelease, System
from gpuprov.catalog.span import leading
from gpuprov.core.findings import Finding, warning
from gpuprov.core.settings import Settings
from gpuprov.vendors import distribution
from gpuprov.vendors.amd.cxx_headers import clang_needs
from gpuprov.vendors.amd.sources import AmdSources
from gpuprov.vendors.constraints import Constraints
from gpuprov.vendors.host_state import HostState
from gpuprov.vendors.kernels import build_needs, module_compiler, next_kernel_headers
from gpuprov.vendors.stack import Component, Driver, Toolkit
from gpuprov.vendors.support import support_for
from gpuprov.vendors.verdict import DriverChoice

_FIRMWARE = "/lib/firmware/amdgpu"


def rocm_toolkit(sources: AmdSources, driver: Driver | None, override: str) -> Toolkit:
    host, release = sources.host, sources.release
    installed, names = host.rocm, host.catalog.names
    repository = sources.repository
    home, link = repository.home_of(release.key), repository.link
    packages = _expand(repository.packages, release.packages, release)
    stale = installed.versioned or any(found - {release.key} for found in installed.releases_of.values())
    leaving = set(driver.replace if driver else ())
    present = [name for name in installed.releases_of if name not in leaving]
    members = [*([] if stale else present), *names["amd-graphics"].globs]
    members += _expand(repository.members, [spec.partition("=")[0] for spec in release.packages], release)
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
        metapackages=tuple(spec.partition("=")[0] for spec in packages if spec not in release.packages),
        members=tuple(dict.fromkeys(members)),
        replace=tuple(present) if stale else (),
        retire=(*(graphics_packages(host) if stale else ()), *conflicts),
        # The old release's driver repository would supply the old libdrm again.
        supersedes=sources.amdgpu.supersedes if stale and leaving >= set(host.amd_driver.packages) else (),
        directories=tuple(tree for tree in installed.trees if tree != home) if stale else (),
        needs=needs,
        optional=(*release.optional, *optional),
        home=home,
        home_prefix=repository.home_prefix,
        link=link,
        bin_dirs=tuple(f"{link}/{path}" for path in release.bin_dirs),
        library_dirs=tuple(f"{link}/{path}" for path in release.library_dirs),
        library_path=tuple(f"{link}/{path}" for path in release.library_path),
        environment={"ROCM_PATH": link} | ({"HSA_OVERRIDE_GFX_VERSION": override} if override else {}),
        exclusive=f"{repository.home_prefix}[0-9]*",
    )


def _expand(patterns: Iterable[str], names: Sequence[str], release: RocmRelease) -> tuple[str, ...]:
    """A pattern with {name} stands for one package for each of `names`."""
    named = (fill(each, name=name) for each in patterns for name in (names if "{name}" in each else [""]))
    return fill_all(named, **rocm_values(release.key))


def graphics_packages(host: HostState) -> tuple[str, ...]:
    return tuple(name for name in host.facts.packages if name in host.catalog.names["amd-graphics"])


def amd_driver(sources: AmdSources, choice: DriverChoice) -> Driver | None:
    host, system, release = sources.host, sources.system, sources.release
    installed = host.amd_driver
    if choice.mode == "keep":
        return Driver(
            release=host.pinned_release("amd_driver") or "kept", module="amdgpu", members=installed.packages
        )
    if choice.mode == "kernel":
        needs = _lacking_firmware(host, system)
        return Driver(
            mode="kernel", release="kernel", module="amdgpu", replace=installed.with_metas, needs=needs
        )
    if choice.mode != "dkms":
        return None
    repository = sources.driver_repository
    packages = _expand(repository.packages, [release.driver_package], release)
    members = _expand(repository.members, [release.driver_package], release)
    return Driver(
        mode="dkms",
        release=release.key,
        module="amdgpu",
        sources=(sources.driver,),
        packages=packages,
        members=(*(spec.partition("=")[0] for spec in packages), *members),
        replace=() if release.key in installed.releases else installed.with_metas,
        needs=build_needs(host, system),
        optional=next_kernel_headers(host, system),
        compiler=module_compiler(host, system),
    )


def _lacking_firmware(host: HostState, system: System) -> tuple[str, ...]:
    """The firmware package, unless the host has firmware. Files placed by hand are usually the newer."""
    is_there = system.amd_firmware in host.facts.packages or _FIRMWARE in host.facts.owners
    return (system.amd_firmware,) if system.amd_firmware and not is_there else ()


def firmware_findings(sources: AmdSources, driver: Driver | None) -> list[Finding]:
    package = sources.system.amd_firmware
    if not driver or package not in driver.needs or sources.host.facts.stated:
        return []
    message = f"The host lacks the firmware that the kernel's amdgpu loads, so it gets {package}."
    remedy = "That takes the component non-free-firmware. Reboot afterwards: the card starts only then."
    return [warning("firmware-missing", message, remedy)]


def gfx_override(constraints: Constraints, release: RocmRelease) -> tuple[str, list[Finding]]:
    """HSA_OVERRIDE_GFX_VERSION applies to every GPU, so it is set only where it is right for all."""
    wanted, own = set(), set()
    for _, target in constraints.targets:
        entry = support_for(target, release)
        if entry and entry.override and entry.level is not Level.BROKEN:
            wanted.add(entry.override)
        else:
            own.add(target.key)
    if len(wanted) == 1 and own <= {"gfx" + value.replace(".", "") for value in wanted}:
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


def el_minor_findings(sources: AmdSources, driver: Driver | None) -> list[Finding]:
    own, release = leading(sources.host.facts.os.version, 2), sources.release
    if sources.system.manager != "dnf" or not release.el_minors:
        return []
    if not driver or driver.mode != "dkms" or own in release.el_minors:
        return []
    message = (
        f"AMD lists ROCm {release.name} for {sources.system.title} at {', '.join(release.el_minors)}, "
        f"and this is {own}: the driver for {sources.el_minor} is used, and may not build."
    )
    remedy = "Use a listed minor version, or --amd-driver kernel."
    if sources.host.facts.stated and "." not in own:
        message = f"The minor version is not given, so AMD's driver for {sources.el_minor} is used."
        remedy = f"Give it, as in --os {sources.system.key.removesuffix(own)}{release.el_minors[0]}."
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
        repository = host.rocm_repository(host.in_use("rocm"))
        # `remove rocm` takes the distribution's packages too. A rollback does not.
        own = distribution.rocm_packages(host) if distribution.ROLE in remove else ()
        removals["rocm"] = Toolkit(
            replace=tuple(name for name in host.rocm.releases_of if name not in gone),
            retire=(*(graphics_packages(host) if host.rocm.releases_of else ()), *own),
            directories=host.rocm.trees,
            sources=tuple(source for each in sources for source in (each.rocm, *each.graphics())),
            link=repository.link,
            home_prefix=repository.home_prefix,
        )
    return removals
