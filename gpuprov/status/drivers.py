"""What is wrong with a host's GPU drivers, and why a module is not loaded."""

from collections.abc import Iterator

from gpuprov.core.findings import Finding, blocker, warning
from gpuprov.vendors.amd.diagnosis import next_kernel_without_amdgpu
from gpuprov.vendors.amd.kernel_packages import lacks_amdgpu
from gpuprov.vendors.host_state import HostState
from gpuprov.vendors.module_obstacles import Obstacle, kernel_log, orphans, other_driver, settings_against
from gpuprov.vendors.nvidia.diagnosis import driver_mismatch, driver_packaging, runfile_driver
from gpuprov.vendors.reboot import reboot_reasons
from gpuprov.vendors.remedies import apply_again, apply_to_rebuild, apply_with_nvidia_driver
from gpuprov.vendors.secure_boot import how_to_enrol, rejects_dkms


def driver_findings(host: HostState) -> Iterator[Finding]:
    facts, nvidia = host.facts, host.nvidia_driver
    yield from driver_mismatch(host)
    yield from driver_packaging(host)
    yield from runfile_driver(host)
    yield from next_kernel_without_amdgpu(host)
    is_settled = not reboot_reasons(host)
    amdgpu, is_dkms = facts.modules.get("amdgpu"), bool(host.amd_driver.version)
    for vendor, module, is_packaged, has_toolkit, is_loaded in (
        (
            "amd",
            "amdgpu",
            is_dkms,
            bool(host.rocm.releases),
            amdgpu is not None and (bool(amdgpu) or not is_dkms),
        ),
        ("nvidia", "nvidia", nvidia.packaged, bool(host.cuda), bool(nvidia.loaded)),
    ):
        if not host.gpus_of(vendor):
            continue
        if (is_packaged or has_toolkit) and not is_loaded and is_settled:
            yield _not_loaded(host, vendor, module, is_packaged)
        if is_packaged and facts.kernels and not host.has_module(module, host.next_kernel):
            yield warning(
                "next-kernel-no-module",
                f"The kernel that boots next, {host.next_kernel}, has no {module} module of this driver.",
                f"Before you reboot, {_way_to_module(host, module)}.",
            )


def _way_to_module(host: HostState, module: str) -> str:
    if module == "nvidia" and host.nvidia_driver.precompiled:
        return "upgrade the system with the driver unpinned, which brings that kernel's precompiled modules"
    return f"run {apply_to_rebuild(host, module)}, which builds it"


def _not_loaded(host: HostState, vendor: str, module: str, is_packaged: bool) -> Finding:
    obstacles = [
        *_absent(host, module, is_packaged),
        *settings_against(host, module),
        *other_driver(host, vendor, module),
    ]
    obstacles = obstacles or list(kernel_log(host, module))
    cause = f": {'; '.join(each.cause for each in obstacles)}" if obstacles else ""
    remedy = (
        " ".join(dict.fromkeys(each.remedy for each in obstacles))
        or f"Read `dmesg` after `modprobe {module}`."
    )
    if module in host.facts.modules:
        message = f"The kernel's own {module} is loaded in the place of the installed DKMS module{cause}."
        return warning("driver-not-loaded", message, remedy)
    return blocker("driver-not-loaded", f"The {module} module is not loaded{cause}.", remedy)


def _absent(host: HostState, module: str, is_packaged: bool) -> Iterator[Obstacle]:
    """Why the running kernel has no such module that it would accept."""
    facts = host.facts
    if not is_packaged and module == "nvidia":
        if not host.nvidia_driver.runfile:
            yield Obstacle("no driver is installed", f"Run {apply_with_nvidia_driver(host)}.")
    elif not is_packaged:
        if lacks_amdgpu(host) and host.system and host.system.extra_modules:
            package = f"{host.system.extra_modules}-{facts.kernel}"
            yield Obstacle(
                f"the package {package} is missing", f"Run {apply_again(host, 'rocm')} with --reboot."
            )
    elif not host.has_module(module, facts.kernel):
        yield from orphans(host)
        way = _way_to_module(host, module)
        yield Obstacle(f"it is not built for {facts.kernel}", f"{way[0].upper()}{way[1:]}.")
    elif rejects_dkms(facts):
        yield Obstacle("Secure Boot is on and its key is not enrolled", how_to_enrol(facts))
