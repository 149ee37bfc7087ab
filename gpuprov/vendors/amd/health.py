"""What amdgpu's RAS files say of its cards' health. Most Radeons have none."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from gpuprov.core.findings import Finding, blocker
from gpuprov.core.runtime import call
from gpuprov.vendors.host_state import HostState

_UNCORRECTED = re.compile(r"/([^/]+)/ras/(\w+)_err_count:ue: ([1-9][0-9]*)$")
# A page that is flagged R is reserved, and does no more harm.
_BAD_PAGE = re.compile(r"/([^/]+)/ras/gpu_vram_bad_pages:.*: ([PF])$")


def questions(host: HostState) -> list[str]:
    folders = [f"/sys/bus/pci/devices/{gpu.slot}/ras/" for gpu in host.gpus_of("amd") if gpu.slot]
    files = ("--include=*_err_count", "--include=gpu_vram_bad_pages")
    return (
        [call("gp_report_output", "ras", "grep", "-raHE", *files, "^ue:|[PF]$", *folders)] if folders else []
    )


def findings(answers: Mapping[str, Sequence[str]]) -> Iterator[Finding]:
    lines = sorted(answers.get("ras", ()))
    for slot, block, count in (match.groups() for match in map(_UNCORRECTED.search, lines) if match):
        code = "gpu-fabric" if block.startswith("xgmi") else "gpu-memory"
        message = f"The GPU at {slot} has uncorrected errors in its block {block}: {count}."
        yield blocker(code, message, "Reboot. If they come back, replace the card.")
    pages = Counter(match.groups() for match in map(_BAD_PAGE.search, lines) if match)
    for (slot, flag), total in pages.items():
        if flag == "F":
            message = f"The GPU at {slot} has bad pages that cannot be taken out of use: {total}."
            yield blocker("gpu-memory", message, "Replace the card.")
        else:
            yield blocker("gpu-memory", f"The GPU at {slot} has bad pages that are still in use: {total}.")
