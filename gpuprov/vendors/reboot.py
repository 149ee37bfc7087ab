"""Whether a host owes a reboot for its drivers, and how urgent that is."""

from collections.abc import Sequence

from gpuprov.catalog.span import numbers
from gpuprov.core.findings import Finding, blocker, warning
from gpuprov.vendors.amd import diagnosis as amd
from gpuprov.vendors.host_state import HostState
from gpuprov.vendors.nvidia import diagnosis as nvidia


def reboot_reasons(host: HostState) -> tuple[str, ...]:
    """Why the host needs a reboot, judged from its state alone."""
    if not host.has_own_kernel:
        return ()
    return tuple(filter(None, (amd.reboot_reason(host), nvidia.reboot_reason(host))))


def reboot_finding(host: HostState, reasons: Sequence[str]) -> Finding:
    """For a host that owes a reboot. It is a blocker while no loaded driver can serve new jobs."""
    owed = f"a reboot is owed: {'; '.join(reasons)}"
    driver = host.nvidia_driver
    nvidia_is_down = (
        nvidia.reboot_reason(host) and driver.packaged and numbers(driver.loaded) != numbers(driver.version)
    )
    amd_is_down = amd.reboot_reason(host) and not any("/dri/" in path for path in host.facts.device_groups)
    if (nvidia_is_down and host.gpus_of("nvidia")) or (amd_is_down and host.gpus_of("amd")):
        return blocker("reboot-required", f"{owed}. GPU jobs cannot start until then")
    return warning("reboot-required", owed)
