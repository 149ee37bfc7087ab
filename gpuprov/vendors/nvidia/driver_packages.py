"""The packages of NVIDIA's driver: from NVIDIA's repository, or from Debian's archive."""

import re
from collections.abc import Mapping
from dataclasses import replace

from gpuprov.catalog.model import Catalog
from gpuprov.catalog.patterns import fill, fill_all, matching
from gpuprov.catalog.rows import ArchiveDriver, Branch
from gpuprov.catalog.span import begins_with, leading, without_epoch
from gpuprov.core.wording import listed
from gpuprov.vendors.hardware import has_nvswitch, has_switch_bridge
from gpuprov.vendors.host_state import HostState
from gpuprov.vendors.kernels import build_needs, module_compiler, next_kernel_headers
from gpuprov.vendors.nvidia.signed_modules import signed_packages
from gpuprov.vendors.nvidia.sources import NvidiaSources
from gpuprov.vendors.stack import Driver, Stack
from gpuprov.vendors.verdict import DriverChoice

# The packages that may hold each service.
_SERVICE_PACKAGES = {
    "nvidia-persistenced": ("nvidia-persistenced", "nvidia-compute-utils*"),
    "nvidia-fabricmanager": ("nvidia-fabric*",),
}
_BRANCH_SUFFIX = re.compile(r"-\d{3}(-server)?$")

PRECOMPILED = "precompiled"
"""The release label of a driver that follows the kernel. A set with this label is unpinned."""


def nvidia_driver(sources: NvidiaSources, choice: DriverChoice) -> Driver | None:
    host, system = sources.host, sources.system
    installed = host.nvidia_driver
    if choice.mode == "keep" and installed.follows_kernel:
        return Driver(release=PRECOMPILED, module="nvidia")
    if choice.mode == "keep":
        members = tuple(installed.packages) if installed.packaged else ()
        return Driver(
            release=host.pinned_release("nvidia_driver") or "kept", module="nvidia", members=members
        )
    if choice.mode == "signed":
        return _signed(host, choice)
    if choice.mode != "dkms":
        return None
    branch = host.catalog.branches[leading(choice.version, 1)]
    stays = installed.packaged and installed.branch == branch.key and installed.open == choice.open
    stays = stays and not (installed.precompiled and sources.settings.nvidia_modules == "dkms")
    driver = Driver(
        mode="dkms",
        release=branch.key + ("-open" if choice.open else ""),
        module="nvidia",
        lockstep=True,
        members=host.catalog.driver_globs(system),
        replace=installed.foreign_nvml if stays else (*installed.packages, *installed.metas),
        carry=() if stays else tuple(name for name in installed.packages if name.endswith(":i386")),
        needs=build_needs(host, system),
        optional=next_kernel_headers(host, system),
        services=("nvidia-persistenced",),
        compiler=module_compiler(host, system),
    )
    if archive := host.catalog.archive_drivers_of(system):
        # A branch that the archive lacks is refused, but a restore still needs a row, so any is used.
        return _from_archive(sources, choice, driver, archive.get(branch.key) or next(iter(archive.values())))
    return _from_nvidia(sources, choice, driver, branch, stays)


def _signed(host: HostState, choice: DriverChoice) -> Driver:
    installed = host.nvidia_driver
    needs, optional = signed_packages(host, choice)
    is_same = begins_with(installed.version, choice.version) and installed.open == choice.open
    return Driver(
        mode="signed",
        release=PRECOMPILED,
        module="nvidia",
        needs=needs,
        optional=optional,
        replace=() if is_same and installed.precompiled else (*installed.packages, *installed.metas),
        services=("nvidia-persistenced",),
    )


def with_locked_driver(stack: Stack, lock: Mapping[str, Mapping[str, str]], catalog: Catalog) -> Stack:
    """A lock, such as a rollback's, may be of a driver that had no fabric manager, or precompiled modules."""
    driver, exact = stack.nvidia_driver, lock.get("nvidia_driver")
    if not driver or not exact:
        return stack
    services = tuple(each for each in driver.services if matching(_SERVICE_PACKAGES[each], exact))
    modules = driver.service_modules if "nvidia-fabricmanager" in services else ()
    driver = replace(driver, services=services, service_modules=modules)
    if catalog.names["nvidia-precompiled"].among(exact) and not matching(["*dkms*"], exact):
        driver = _following_the_kernel(driver, exact)
    return replace(stack, components={**stack.components, "nvidia_driver": {driver.release: driver}})


def _following_the_kernel(driver: Driver, exact: Mapping[str, str]) -> Driver:
    """The locked versions are installed and not pinned: a pin would leave the next kernel without modules."""
    return replace(
        driver,
        release=PRECOMPILED,
        needs=tuple(f"{name}={without_epoch(version)}" for name, version in exact.items()),
        packages=(),
        members=(),
        optional=(),
        carry=(),
        lockstep=False,
        compiler="",
        stream=driver.stream.removesuffix("-dkms"),
    )


def _at_version(names: list[str], choice: DriverChoice) -> tuple[str, ...]:
    glob = f"{choice.version}[.-]*" if "." in choice.version else f"{choice.version}.*"
    return tuple(f"{name}={glob}" for name in names)


def _from_archive(sources: NvidiaSources, choice: DriverChoice, driver: Driver, row: ArchiveDriver) -> Driver:
    host, installed = sources.host, sources.host.nvidia_driver
    dkms = (choice.open and row.open) or row.proprietary
    has_desktop = any(name in host.facts.packages for name in host.catalog.names["display-servers"].globs)
    names = [dkms, *row.packages, *([row.desktop] if has_desktop else [])]
    return replace(
        driver,
        module_aliases=tuple(sorted(host.catalog.module_files("nvidia") - {"nvidia"})),
        apart=tuple(row.tools),
        packages=(*_at_version(names, choice), *(f"{name}={globs}" for name, globs in row.tools.items())),
        # Debian has packaged one branch under two sets of names, and the other set must leave.
        replace=driver.replace if dkms in installed.packages else (*installed.packages, *installed.metas),
        remedy=(
            f"{sources.system.title} has NVIDIA's driver in the components {listed(list(row.components))}. "
            "Add them after `main` in each of Debian's entries, in /etc/apt/sources.list or "
            "sources.list.d/debian.sources, and run again."
        ),
    )


def _from_nvidia(
    sources: NvidiaSources, choice: DriverChoice, driver: Driver, branch: Branch, stays: bool
) -> Driver:
    host, system, installed = sources.host, sources.system, sources.host.nvidia_driver
    repository = sources.repository
    flavour, meta = (
        (repository.open, branch.open) if choice.open else (repository.proprietary, branch.proprietary)
    )
    has_meta = meta and branch.may_be_in(system.nvidia_repo)
    patterns = flavour.packages if has_meta else flavour.fallback or flavour.packages
    # A later build of the branch may have renamed NVML's rpm.
    fitting = [name for name in installed.nvml if stays and name not in installed.foreign_nvml]
    nvml = branch.nvml_rpm and next(iter(fitting), branch.nvml_rpm)
    names = list(filter(None, fill_all(fill_all(patterns, meta=meta), branch=branch.key, nvml_rpm=nvml)))
    if stays and not installed.ours and begins_with(installed.version, choice.version):
        # Other packages of the same branch, such as Ubuntu's headless ones, meet the request and are kept.
        modules = host.catalog.names["nvidia-module"]
        names = [
            name
            for name, version in installed.packages.items()
            if name in modules and begins_with(without_epoch(version), branch.key)
        ] + [name for name in names if name == nvml]
    driver = replace(
        driver,
        sources=(sources.native,),
        packages=_at_version(names, choice),
        needs=(*driver.needs, *flavour.needs),
        stream=fill(flavour.stream, branch=branch.key),
        carry=tuple(
            _renamed(name, f"-{branch.key}" * (branch.key in "".join(names))) for name in driver.carry
        ),
    )
    return _with_fabric(sources, choice, driver, branch) if has_nvswitch(host.facts, host.catalog) else driver


def _renamed(library: str, suffix: str) -> str:
    """A desktop's 32-bit library in another branch, whose names end in `suffix`."""
    name, _, arch = library.partition(":")
    return f"{_BRANCH_SUFFIX.sub('', name)}{suffix}:{arch}" if name.startswith("libnvidia-") else library


def _with_fabric(sources: NvidiaSources, choice: DriverChoice, driver: Driver, branch: Branch) -> Driver:
    host, repository = sources.host, sources.repository
    patterns = fill_all(repository.fabric_manager, fabric_deb=branch.fabric_deb, fabric_rpm=branch.fabric_rpm)
    driver = replace(
        driver,
        packages=(*driver.packages, *_at_version(list(fill_all(patterns, branch=branch.key)), choice)),
        services=(*driver.services, "nvidia-fabricmanager"),
    )
    if not has_switch_bridge(host.facts, host.catalog):
        return driver
    subnet = repository.subnet_manager
    return replace(
        driver,
        needs=(*driver.needs, *subnet.needs),
        optional=(*driver.optional, *_extra_modules(sources)),
        service_modules=subnet.modules,
    )


def _extra_modules(sources: NvidiaSources) -> list[str]:
    """Cloud images leave out the package with InfiniBand's modules, and not every kernel has one."""
    host, system = sources.host, sources.system
    has_next = system.manager == "apt" and host.next_kernel != host.facts.kernel
    kernels = ["@KERNEL@", *([host.next_kernel] if has_next else [])]
    return [f"{system.extra_modules}-{kernel}" for kernel in kernels if system.extra_modules]
