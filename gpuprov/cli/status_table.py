"""`status`: one row for each host, then what is wrong."""

from collections import Counter

from gpuprov.cli.console import cell, out, print_findings, print_item
from gpuprov.cli.reports.model import one_line
from gpuprov.cli.summary import describe_stack, grouped, print_totals
from gpuprov.host.result import HostResult, Report

_COLUMNS = ("HOST", "GPUS", "OS", "KERNEL", "DRIVER", "STACK", "PINNED")
_DRIVERS = {"-": "no driver", "kernel": "in-tree driver", "dkms": "DKMS driver"}


def print_status(report: Report, *, verbose: bool) -> None:
    rows = [_row(result) for result in report.hosts.values()]
    widths = [max(map(len, column)) for column in zip(_COLUMNS, *rows, strict=True)]
    if sum(widths) + 2 * len(widths) <= out().width or not out().is_terminal:
        for row in (_COLUMNS, *rows):
            line = cell("  ".join(map(str.ljust, row, widths)).rstrip(), "dim" if row is _COLUMNS else "")
            out().print(line, soft_wrap=True)
    else:
        _print_narrow(report)
    for names, result in grouped(report.hosts.values(), lambda each: (each.findings, each.notes)).items():
        if result.findings or result.notes:
            out().print(cell(f"\n{names}", "bold"))
            for note in result.notes:
                print_item("", "", note)
            print_findings(result.findings)
    if len(report.hosts) > 1 and any(result.findings or result.notes for result in report.hosts.values()):
        out().print()
    print_totals(report, verbose=verbose, word=_outcome)


def _outcome(result: HostResult) -> str:
    """`status` changes nothing, so a reachable host with blockers is not called failed."""
    return "with a blocker" if result.installed and result.status == "failed" else result.status


def _print_narrow(report: Report) -> None:
    """Two lines for each kind of host, where seven columns do not fit."""
    for names, result in grouped(report.hosts.values(), lambda each: _row(each)[1:]).items():
        _, gpus, system, kernel, driver, stack, pinned = _row(result)
        if not result.installed or result.status == "unreachable":
            print_item(f"{names}  ", "bold", gpus, 0)
            continue
        held = {"yes": ", pinned", "no": ", not pinned"}.get(pinned, "")
        driver = ", ".join(_DRIVERS.get(each, f"driver {each}") for each in driver.split(", "))
        print_item(f"{names}  ", "bold", f"{'no stack' if stack == '-' else stack}{held}; {driver}", 0)
        print_item("", "", f"{'no GPU' if gpus == '-' else gpus}; {system}, {kernel}")


def _row(result: HostResult) -> tuple[str, ...]:
    installed, facts = result.installed, result.facts
    if not installed or not facts or result.status == "unreachable":
        return (result.name, result.status, *[""] * 5)
    cards = Counter(gpu.name for gpu in installed.gpus)
    drivers = [version for name, version in installed.versions.items() if name.endswith("_driver")]
    stack = {name: version for name, version in installed.versions.items() if not name.endswith("_driver")}
    row = (
        result.name,
        ", ".join(f"{count}x {name}" if count > 1 else name for name, count in cards.items()) or "-",
        installed.os,
        facts.kernel,
        ", ".join(drivers) or "-",
        describe_stack(stack) or "-",
        "yes" if installed.pinned else "no" if installed.packages or installed.from_distribution else "-",
    )
    return tuple(map(one_line, row))
