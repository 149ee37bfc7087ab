"""The system's packages that amdgpu needs. Cloud images leave out the module and its firmware."""

from gpuprov.catalog.rows import System
from gpuprov.core.findings import Finding, warning
from gpuprov.vendors.host_state import HostState

_FIRMWARE = "/lib/firmware/amdgpu"


def has_in_tree_amdgpu(host: HostState, kernel: str) -> bool:
    return any(
        path.startswith(f"/lib/modules/{kernel}/kernel/") for path in host.facts.owners if "amdgpu.ko" in path
    )


def lacks_amdgpu(host: HostState) -> bool:
    """Whether the running kernel is known to have none. DKMS may have moved the kernel's own away."""
    facts = host.facts
    unknown = facts.stated or host.amd_driver.version
    return not (unknown or "amdgpu" in facts.modules or has_in_tree_amdgpu(host, facts.kernel))


def module_packages(host: HostState, system: System, mode: str) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Required packages, then optional ones. Not every kernel has such a package."""
    facts, package = host.facts, system.extra_modules
    if not package:
        return (), ()
    running = f"{package}-@KERNEL@"
    needs = (running,) if mode == "kernel" and lacks_amdgpu(host) else ()
    if system.manager != "apt":
        return needs, ()
    if facts.stated:
        return (), (running,)
    # A package recorded as unavailable, as by an export, stays on the list so that the record is stable.
    unavailable = facts.sets["amd_driver"].unavailable if "amd_driver" in facts.sets else ()
    kernels = {facts.kernel, host.next_kernel} - ({facts.kernel} if needs else set())
    wanted = [
        one for one in kernels if f"{package}-{one}" in unavailable or not has_in_tree_amdgpu(host, one)
    ]
    return needs, tuple(f"{package}-{one}" for one in sorted(wanted))


def lacking_firmware(host: HostState, system: System) -> tuple[str, ...]:
    """The firmware package, unless the host has firmware. Files placed by hand are usually the newer."""
    is_there = system.amd_firmware in host.facts.packages or _FIRMWARE in host.facts.owners
    return (system.amd_firmware,) if system.amd_firmware and not is_there else ()


def firmware_findings(host: HostState, system: System, needs: tuple[str, ...]) -> list[Finding]:
    if system.amd_firmware not in needs or host.facts.stated:
        return []
    message = f"The host lacks the firmware that the kernel's amdgpu loads, so it gets {system.amd_firmware}."
    return [warning("firmware-missing", message)]
