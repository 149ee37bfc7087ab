"""What NVIDIA's driver says of its cards' health."""

import csv
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from gpuprov.core.findings import Finding, blocker, warning
from gpuprov.core.runtime import call
from gpuprov.vendors.host_state import HostState

# The Xids that fail a node in Azure/azurehpc-health-checks, and 95. Most others are a job's own fault.
_FATAL_XIDS = {48, 56, 57, 58, 62, 63, 64, 65, 68, 69, 73, 74, 79, 80, 81, 92, 95, 119, 120}
_XID_MEANINGS = {
    48: "a double-bit memory error",
    74: "an NVLink error",
    79: "the card has fallen off the bus",
    95: "an uncontained memory error",
    119: "its firmware did not answer",
}
_XID = r"NVRM: Xid \((PCI:)?([0-9a-fA-F:.]+)[^)]*\): ([0-9]+)"
_ECC = "ecc.errors.uncorrected.volatile.total"
_SLOWDOWN = "clocks_throttle_reasons.hw_slowdown"
_WIDTHS = ("pcie.link.width.current", "pcie.link.width.max")
# An unknown field fails the whole query, so the fields of newer drivers have queries of their own.
_QUERIES = (
    ("gpu", ("pci.bus_id", "pstate", _ECC, "retired_pages.pending", *_WIDTHS, _SLOWDOWN)),
    ("remapped-rows", ("gpu_bus_id", "remapped_rows.pending", "remapped_rows.failure")),
    ("gpu", ("pci.bus_id", "fabric.state", "fabric.status")),
)
_YES = ("Yes", "1")
_AWAKE = ("P0", "P1", "P2")


def questions(host: HostState) -> list[str]:
    """Calls of the runtime. nvidia-smi would load an absent module, and `status` must change nothing."""
    if not host.gpus_of("nvidia"):
        return []
    queries = [
        call(
            "gp_report_output",
            f"smi-{index}",
            "nvidia-smi",
            f"--query-{subject}={','.join(fields)}",
            "--format=csv,noheader",
        )
        for index, (subject, fields) in enumerate(_QUERIES if host.nvidia_driver.loaded else ())
    ]
    return [call("gp_report_kernel_log", "xid", _XID), *queries]


def findings(answers: Mapping[str, Sequence[str]]) -> Iterator[Finding]:
    xids = (match for line in answers.get("xid", ()) if (match := re.search(_XID, line)))
    for slot, xid in sorted({(_slot(match[2]), int(match[3])) for match in xids}):
        if xid in _FATAL_XIDS:
            meaning = f": {_XID_MEANINGS[xid]}" if xid in _XID_MEANINGS else ""
            yield blocker("gpu-xid", f"The GPU at {slot} has reported Xid {xid} since the boot{meaning}.")
    for slot, fields in _cards(answers).items():
        yield from _judge(f"The GPU at {slot}", defaultdict(str, fields))


def _cards(answers: Mapping[str, Sequence[str]]) -> dict[str, dict[str, str]]:
    """The rows are read by position, because newer drivers head some columns with other names."""
    cards: dict[str, dict[str, str]] = defaultdict(dict)
    for index, (_, fields) in enumerate(_QUERIES):
        for row in csv.reader(answers.get(f"smi-{index}", ()), skipinitialspace=True):
            if len(row) == len(fields) and re.fullmatch("[0-9A-Fa-f]+:[0-9A-Fa-f:.]+", row[0]):
                cards[_slot(row[0])] |= zip(fields, row, strict=True)
    return cards


def _judge(gpu: str, fields: Mapping[str, str]) -> Iterator[Finding]:
    """A card that lacks a field gives N/A or a text in brackets, and that is no fault."""
    if fields[_ECC].isdigit() and int(fields[_ECC]):
        yield blocker("gpu-memory", f"{gpu} has uncorrected ECC errors: {fields[_ECC]}.")
    if fields["remapped_rows.failure"] in _YES:
        yield blocker("gpu-memory", f"{gpu} has failed to remap a bad row of memory.", "Replace the card.")
    if fields["remapped_rows.pending"] in _YES or fields["retired_pages.pending"] in _YES:
        yield blocker("gpu-memory", f"{gpu} has bad memory that only a reset takes out of use.")
    state, status = fields["fabric.state"], fields["fabric.status"]
    if state in ("Not Started", "In Progress"):
        yield blocker("gpu-fabric", f"{gpu} has not joined the NVLink fabric: {state}.")
    elif state == "Completed" and status != "Success" and "N/A" not in status:
        yield blocker("gpu-fabric", f"{gpu} could not join the NVLink fabric: {status}.")
    width, most = (fields[name] for name in _WIDTHS)
    # An idle card may narrow its link to save power.
    if fields["pstate"] in _AWAKE and width.isdigit() and most.isdigit() and int(width) < int(most):
        yield warning("gpu-link-narrow", f"{gpu} has a PCIe link of x{width}, and can have x{most}.")
    if fields[_SLOWDOWN] == "Active":
        yield warning("gpu-slowdown", f"{gpu} is being slowed by its hardware, for heat or power.")


def _slot(text: str) -> str:
    """nvidia-smi writes the domain with eight digits, and an Xid leaves the function out."""
    domain, _, rest = text.lower().partition(":")
    return f"{domain[-4:]}:{rest.partition('.')[0]}.0"
