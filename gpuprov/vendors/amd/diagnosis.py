"""What is wrong with the ROCm and the AMD driver that a host has."""

import re
from collections.abc import Iterator

from gpuprov.catalog.rows import rocm_name
from gpuprov.catalog.span import begins_with, upstream
from gpuprov.core.findings import Finding, blocker, warning
from gpuprov.core.wording import first_few, listed
from gpuprov.vendors.amd.kernel_packages import has_in_tree_amdgpu
from gpuprov.vendors.amd.package_names import uncovered_families
from gpuprov.vendors.host_state import HostState
from gpuprov.vendors.remedies import apply_again


def skipped_devices(host: HostState) -> list[Finding]:
    """The cards that the kernel skipped for lack of PCIe atomics. Its log has the PCI id, not the slot."""
    findings = []
    lines = (
        re.search(r"skipped device (\w{4}:\w{4}), PCI rejects atomics", line)
        for line in host.facts.kernel_log
    )
    for pci_id in dict.fromkeys(line[1] for line in lines if line):
        cards = [gpu for gpu in host.gpus if gpu.pci_id == pci_id]
        slots = listed([gpu.slot for gpu in cards], "or")
        which = f"The {cards[0].name} in slot {slots}" if cards else f"The GPU {pci_id}"
        findings.append(
            warning(
                "pcie-atomics",
                f"{which} cannot compute: the kernel skipped it because its slot lacks PCIe atomics.",
                "Move it to a PCIe 3.0 slot wired to the CPU. Changing the ROCm version will not help.",
            )
        )
    return findings


def _module_is_current(host: HostState) -> bool:
    """A DKMS module's version is the start of its package's version. The in-tree module has no version."""
    loaded, installed = host.facts.modules.get("amdgpu"), host.amd_driver.version
    if not installed:
        return loaded == ""
    return bool(loaded) and begins_with(upstream(installed), loaded or "")


def reboot_reason(host: HostState) -> str:
    facts, installed = host.facts, host.amd_driver
    # A module that loaded before its firmware arrived has started no card.
    has_no_card = "/dev/kfd" in facts.device_groups and not any(
        "/dri/" in path for path in facts.device_groups
    )
    if _module_is_current(host) and not (has_no_card and host.changed_this_boot("amd_driver")):
        return ""
    loaded = facts.modules.get("amdgpu")
    if host.changed_this_boot("amd_driver"):
        return "AMD's driver has changed since the host booted" if host.gpus_of("amd") else ""
    if loaded is None and installed.version and host.got_module_since_boot("amdgpu") and host.gpus_of("amd"):
        return "AMD's module was built since the host booted"
    record = facts.sets.get("amd_driver")
    if loaded is None or (record and record.changed_in_boot):
        return ""
    if not installed.version:
        is_on_disk = host.has_module("amdgpu", facts.kernel)
        return "" if is_on_disk else f"amdgpu {loaded} is still loaded, but no longer installed"
    # rock-dkms's version is unrelated to its module's, so only a loaded in-tree module shows a mismatch.
    differs = not loaded or "amdgpu-dkms" in installed.packages
    if differs and host.has_module("amdgpu", host.next_kernel):
        return f"amdgpu {loaded or 'of the kernel'} is loaded, but {upstream(installed.version)} is installed"
    return ""


def mixed_releases(host: HostState) -> Iterator[Finding]:
    installed = host.rocm
    is_as_asked = host.has_several("rocm") and set(installed.releases) <= set(host.pinned_releases("rocm"))
    if len(installed.releases) < 2 or is_as_asked:
        return
    parts = []
    for release in installed.releases:
        names = [name for name, releases in installed.releases_of.items() if release in releases]
        parts.append(f"{rocm_name(release)} ({first_few(names, 3, ', ')})")
    message = f"ROCm is a mixture of releases: {listed(parts)}."
    # Versioned packages are meant to be installed side by side, so their mixture is only a warning.
    make = warning if installed.versioned else blocker
    command = apply_again(host, "rocm") if host.has_several("rocm") else "`gpuprov apply --rocm VERSION`"
    yield make("mixed-releases", message, f"Run {command}, which replaces the whole stack.")


def incomplete_rocm(host: HostState) -> Iterator[Finding]:
    installed, release = host.rocm, host.catalog.rocm_release(host.in_use("rocm"))
    remedy = f"Run {apply_again(host, 'rocm')}."
    if installed.damaged:
        gone = listed([tree for tree in installed.trees if tree in host.facts.deleted])
        yield blocker("files-missing", f"ROCm's packages are installed, but {gone} was deleted.", remedy)
    if release and (families := uncovered_families(host, release, installed.releases_of)):
        message = (
            f"ROCm {release.name} is installed for other GPUs, and has no libraries for {listed(families)}."
        )
        yield blocker("files-missing", message, remedy)


def next_kernel_without_amdgpu(host: HostState) -> Iterator[Finding]:
    """A cloud image's new kernel comes without the package that was added for the running one."""
    kernel = host.next_kernel
    relies_on_it = host.rocm.releases and host.gpus_of("amd") and not host.amd_driver.version
    if relies_on_it and has_in_tree_amdgpu(host, host.facts.kernel) and not has_in_tree_amdgpu(host, kernel):
        message = f"The kernel that boots next, {kernel}, has no amdgpu module."
        yield warning(
            "next-kernel-no-module", message, f"Before you reboot, run {apply_again(host, 'rocm')}."
        )
