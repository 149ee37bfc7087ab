"""Findings about a host that hold whichever release is chosen."""

from dataclasses import replace

from gpuprov.core.findings import Finding, blocker, warning
from gpuprov.core.wording import listed
from gpuprov.vendors.constraints import TITLES, VENDORS, Constraints
from gpuprov.vendors.hardware import distinct, find_gpus
from gpuprov.vendors.host_state import HostState


def platform_findings(host: HostState) -> list[Finding]:
    facts, system = host.facts, host.system
    findings = []
    name = facts.os.pretty_name or f"{facts.os.id} {facts.os.version}".strip() or "This system"
    if system and not facts.stated and not host.is_one_of(system.releases):
        message = f"The vendors do not list {name}. It gets the packages for {system.title}."
        findings.append(warning("os-unofficial", message))
    if not system and not (facts.stated and not facts.os.id):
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


def gpu_findings(constraints: Constraints) -> list[Finding]:
    host = constraints.host
    if host.gpus or passed_through(host):
        return [*unknown_gpus(host, constraints.toolkit), *passed_through(host)]
    if host.facts.stated and (host.facts.container or not host.facts.os.id):
        return []
    if "microsoft" in host.facts.kernel.lower():
        message = (
            f"This is WSL2, whose GPU is driven by Windows, so {TITLES[constraints.toolkit]} gets no driver."
        )
        return [warning("no-gpu", message, "Keep the driver up to date in Windows, and install none here.")]
    seen = "named" if host.facts.stated else "found"
    message = (
        f"No GPU was {seen}, so {TITLES[constraints.toolkit]} gets no driver and no check against a card."
    )
    return [warning("no-gpu", message, "Name it with --gpu." if host.facts.stated else "")]


def passed_through(host: HostState) -> list[Finding]:
    cards = find_gpus(replace(host.facts, pci=host.facts.passed_through), host.catalog)
    named = listed([f"{gpu.name} at {gpu.slot}" for gpu in cards])
    message = f"Bound to vfio-pci for a virtual machine, and so given no driver and no check: {named}."
    return [warning("gpu-passed-through", message)] if cards else []


def unknown_gpus(host: HostState, toolkit: str) -> list[Finding]:
    return [
        warning(
            "gpu-unknown",
            f"The GPU {gpu.pci_id} is not in the catalog, so nothing is checked against it.",
            "Add it to its target in a --catalog file.",
        )
        for gpu in distinct(host.gpus_of(VENDORS[toolkit]))
        if not gpu.target
    ]
