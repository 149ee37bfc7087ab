"""Results of `status`, made without hosts."""

from dataclasses import replace

from gpuprov.cli.reports.model import host_views
from gpuprov.core.findings import blocker, warning
from gpuprov.host.result import HostResult, Report
from gpuprov.vendors.installed import installed_stack
from tests.catalog import hosts as h

CUDA = h.with_cuda(h.with_nvidia(h.host("20.04", h.T4, h.T4), "470.82.01"), "11.2.2")
XID = blocker("gpu-xid", "GPU 0 has logged Xid 79")
DRIFT = warning("drift", "cuda is 11.2, not 11.8", "Run `gpuprov apply`.")
SEVERAL = {"cuda": "12.2", "also_cuda": "11.8,10.1", "rocm": "5.7.1+6.0"}


def read(name, *findings, facts=CUDA, status=None, **installed):
    found = replace(installed_stack(facts, h.CATALOG), **installed)
    status = status or ("failed" if any(each.blocks for each in findings) else "ok")
    return HostResult(name, status, stack=found.versions, findings=[*findings], facts=facts, installed=found)


def unreachable(name):
    return HostResult(name, "unreachable", findings=[blocker("unreachable", f"cannot connect to {name}")])


def saying(text):
    """A host that has put `text` wherever it can."""
    facts = replace(CUDA, kernel=text)
    gpu = replace(installed_stack(CUDA, h.CATALOG).gpus[0], name=text)
    return read(
        text, warning("drift", text, text), facts=facts, os=text, gpus=(gpu,), versions={"cuda": text}
    )


def report_of(*results, **fields):
    return Report({result.name: result for result in results}, **fields)


def views(*results):
    return host_views(report_of(*results))


MIXED = (read("gpu01"), read("gpu02", DRIFT), read("gpu03", XID, DRIFT), unreachable("gpu04"))
