"""`--format csv`: one row for each host."""

import csv
import io
import re
from collections.abc import Sequence

from gpuprov.cli.reports.model import HostView

_COLUMNS = (
    *("host", "state", "os", "kernel", "gpu_count", "gpus"),
    *("rocm", "also_rocm", "amd_driver", "cuda", "also_cuda", "cudnn", "nvidia_driver", "nccl"),
    *("pinned", "reboot_required", "blockers", "warnings", "messages"),
)
_YES_OR_NO = {True: "yes", False: "no", None: ""}
# Where the list separator is a semicolon, a spreadsheet starts a new cell at each one, quoted or not.
_BEFORE_A_FORMULA = re.compile(r'(?:^|(?<=;))(?=[\s"]*[-=+@\uff0d\uff1d\uff0b\uff20])')


def render(hosts: Sequence[HostView]) -> str:
    rows = [{name: _BEFORE_A_FORMULA.sub("'", text) for name, text in _row(host).items()} for host in hosts]
    text = io.StringIO()
    writer = csv.DictWriter(text, list(dict.fromkeys([*_COLUMNS, *(name for row in rows for name in row)])))
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


def _row(host: HostView) -> dict[str, str]:
    return {
        "host": host.name,
        "state": host.state,
        "os": host.os,
        "kernel": host.kernel,
        "gpu_count": str(sum(host.gpus.values())) if host.was_read else "",
        "gpus": host.cards,
        **host.stack,
        "pinned": _YES_OR_NO[host.pinned],
        "reboot_required": _YES_OR_NO[host.reboot_required],
        "blockers": " ".join(dict.fromkeys(each.code for each in host.findings if each.blocks)),
        "warnings": " ".join(dict.fromkeys(each.code for each in host.findings if not each.blocks)),
        "messages": "; ".join(f"{each.code}: {each.message}" for each in host.findings),
    }
