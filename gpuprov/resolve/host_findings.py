"""Findings about a host that hold whichever release is chosen."""

import re
from collections.abc import Collection

from gpuprov.core.findings import Finding, blocker, warning
from gpuprov.core.wording import listed
from gpuprov.vendors.demands import TITLES, VENDORS, Demands
from gpuprov.vendors.distribution import cuda_version
from gpuprov.vendors.fit import INDEX_DECIDES
from gpuprov.vendors.hardware import distinct
from gpuprov.vendors.host import Host


def platform_findings(host: Host) -> list[Finding]:
    facts, system = host.facts, host.system
    findings = []
    if not system and not (facts.stated and not facts.os.id):
        name = facts.os.pretty_name or f"{facts.os.id} {facts.os.version}".strip() or "This system"
        known = ", ".join(row.title for row in host.catalog.systems.values())
        remedy = (
            f"Use one of: {known}. If it takes the packages of one of them, say so in a --catalog file; "
            "with the driver setting `keep`, only the toolkit is then installed."
        )
        findings.append(blocker("os-unsupported", f"{name} is not a system that the catalog knows.", remedy))
    if facts.arch != "x86_64":
        message = f"The catalog has packages for x86_64 only, and this host is {facts.arch}."
        findings.append(blocker("arch-unsupported", message, "Install the vendor's packages by hand."))
    if system and facts.manager != system.manager:
        has = f"only {facts.manager}" if facts.manager else "no package manager"
        remedy = (
            "Run `microdnf install dnf findutils util-linux shadow-utils`."
            if facts.manager == "microdnf"
            else f"Use an image that has {system.manager}."
        )
        findings.append(
            blocker(
                "manager-unsupported", f"gpuprov needs {system.manager}, and this host has {has}.", remedy
            )
        )
    return findings


def gpu_findings(demands: Demands) -> list[Finding]:
    host = demands.host
    if host.gpus:
        return unknown_gpus(host, demands.toolkit)
    if host.facts.stated and (host.facts.container or not host.facts.os.id):
        return []
    seen = "named" if host.facts.stated else "found"
    message = f"No GPU was {seen}, so {TITLES[demands.toolkit]} gets no driver and no check against a card."
    return [warning("no-gpu", message, "Name it with --gpu." if host.facts.stated else "")]


def unknown_gpus(host: Host, toolkit: str) -> list[Finding]:
    return [
        warning(
            "gpu-unknown",
            f"The GPU {gpu.pci_id} is not in the catalog, so nothing is checked against it.",
            "Add it to its target in a --catalog file.",
        )
        for gpu in distinct(host.gpus_of(VENDORS[toolkit]))
        if not gpu.target
    ]


def skipped_devices(host: Host) -> list[Finding]:
    """The cards that the kernel refused to compute on. Its message names the device, not the slot."""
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


def other_toolkits(host: Host, wanted: str) -> list[Finding]:
    record = host.facts.sets.get("cuda")
    meta = f"cuda-toolkit-{record.release.replace('.', '-')}" if record else ""
    ours = record.release if record and meta in record.packages and meta not in record.adopted else ""
    others = [version for version in host.toolkits if version not in (wanted, ours)]
    others += [f"{version} of the distribution"] if (version := cuda_version(host)) else []
    if not others:
        return []
    message = f"CUDA {listed(others)} was installed by someone else, and stays."
    return [warning("other-toolkits", message, "Remove it by hand if nothing needs it.")]


def unseen_roles(host: Host, roles: Collection[str]) -> list[Finding]:
    """What NVIDIA publishes for most systems, but was not seen to publish for this one."""
    if not (system := host.system):
        return []
    place = f"NVIDIA's repository for {system.title}"
    return [
        warning(
            "packages-unconfirmed",
            f"The packages of the role {role} were not seen in {place}.",
            INDEX_DECIDES,
        )
        for role in system.nvidia_unseen
        if role in roles and not host.is_pinned(role)
    ]
