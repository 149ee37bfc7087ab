"""Whether a host owes a reboot, worked out from its state alone."""

from gpuprov.catalog.span import begins_with, numbers, upstream
from gpuprov.vendors.host import Host


def reboot_reasons(host: Host) -> tuple[str, ...]:
    if not host.has_own_kernel:
        return ()
    return tuple(filter(None, (_amd_reason(host), _nvidia_reason(host))))


def changed_this_boot(host: Host, role: str) -> bool:
    record = host.facts.sets.get(role)
    return bool(record and record.changed_in_boot and record.changed_in_boot == host.facts.boot_id)


def amd_module_is_current(host: Host) -> bool:
    """A DKMS module has a version, which leads its package's; the in-tree one has none."""
    loaded, installed = host.facts.modules.get("amdgpu"), host.amd_driver.version
    if not installed:
        return loaded == ""
    return bool(loaded) and begins_with(upstream(installed), loaded or "")


def _amd_reason(host: Host) -> str:
    if amd_module_is_current(host):
        return ""
    facts, installed = host.facts, host.amd_driver
    loaded = facts.modules.get("amdgpu")
    if changed_this_boot(host, "amd_driver"):
        return "AMD's driver has changed since the host booted" if host.gpus_of("amd") else ""
    record = facts.sets.get("amd_driver")
    if loaded is None or (record and record.changed_in_boot):
        return ""
    if not installed.version:
        is_on_disk = host.has_module("amdgpu", facts.kernel)
        return "" if is_on_disk else f"amdgpu {loaded} is still loaded, but no longer installed"
    # rock-dkms's version says nothing of its module's, so only the in-tree module tells against it.
    differs = not loaded or "amdgpu-dkms" in installed.packages
    if differs and host.has_module("amdgpu", host.next_kernel):
        return f"amdgpu {loaded or 'of the kernel'} is loaded, but {upstream(installed.version)} is installed"
    return ""


def _nvidia_reason(host: Host) -> str:
    driver = host.nvidia_driver
    changed = changed_this_boot(host, "nvidia_driver")
    if not driver.packaged:
        return (
            f"NVIDIA's driver {driver.loaded} is still loaded, but has been removed"
            if driver.loaded and changed
            else ""
        )
    if driver.loaded and numbers(driver.loaded) != numbers(driver.version):
        return f"NVIDIA's driver {driver.loaded} is loaded, but {driver.version} is installed"
    if "nouveau" in host.facts.modules:
        return f"nouveau is loaded in the place of NVIDIA's driver {driver.version}"
    banner = host.facts.files.get("/proc/driver/nvidia/version", "")
    if changed and (not driver.loaded or (banner and ("Open Kernel" in banner) != driver.open)):
        return f"NVIDIA's driver {driver.version} was installed since the host booted"
    return ""
