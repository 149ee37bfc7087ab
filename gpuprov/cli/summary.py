"""The outcome of a run, with hosts that fared alike shown once."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from operator import attrgetter

from rich.text import Text

from gpuprov.cli.console import cell, out, print_findings, print_headline, print_item
from gpuprov.core.sizes import human_size
from gpuprov.host.result import HostResult, PackageChange, Report
from gpuprov.inventory.ranges import fold_names
from gpuprov.vendors.constraints import ALSO

STYLES = {"ok": "green", "changed": "yellow", "pending": "yellow", "skipped": "dim", "passed": "green"}
_NAME_WIDTH = 24


def grouped(results: Iterable[HostResult], key: Callable[[HostResult], object]) -> dict[str, HostResult]:
    """The folded names of each group of hosts, and one of its members."""
    groups: dict[str, list[HostResult]] = {}
    for result in results:
        groups.setdefault(repr(key(result)), []).append(result)
    return {fold_names(each.name for each in members): members[0] for members in groups.values()}


def print_summary(report: Report, *, changes: bool, checks: bool, verbose: bool) -> None:
    """`changes` and `checks` ask for every one of them, not only for counts and failures."""
    groups = grouped(
        report.hosts.values(), lambda result: replace(result, out_of_service=None, variables=None).to_json()
    )
    width = min(_NAME_WIDTH, max(map(len, groups)))
    for names, result in sorted(groups.items(), key=lambda group: group[1].failed):
        head = Text.assemble(cell(names.ljust(width), "bold"), "  ")
        head.append(result.status, STYLES.get(result.status, "bold red"))
        print_headline(head, _headline(result))
        if result.status == "refused":
            # A blocked host's changes are left out, so that its blockers stand out.
            print_findings(result.findings)
            _print_details(result, changes=verbose, checks=checks or verbose)
            if not verbose and (result.packages or result.changes):
                print_item("", "", "-v shows the rest of the plan.")
        else:
            _print_details(result, changes=changes or verbose, checks=checks or verbose)
            print_findings(result.findings)
    print_totals(report, verbose=verbose)


def _print_details(result: HostResult, *, changes: bool, checks: bool) -> None:
    if changes or result.status in ("skipped", "pending"):
        for note in result.notes:
            print_item("", "", note)
    if changes:
        _print_changes(result)
    for check in result.checks:
        if checks or check.result == "failed":
            detail = f": {check.detail}" if check.detail else ""
            print_item(f"{check.result} ", STYLES.get(check.result, "bold red"), check.name + detail)


def print_totals(
    report: Report, *, verbose: bool, word: Callable[[HostResult], str] = attrgetter("status")
) -> None:
    statuses = Counter(map(word, report.hosts.values()))
    if len(report.hosts) > 1:
        totals = ", ".join(f"{count} {status}" for status, count in statuses.items())
        warnings = _count(sum(map(_warnings, report.hosts.values())), "warning")
        out().print(cell("; ".join(filter(None, [f"{len(report.hosts)} hosts: {totals}", warnings]))))
    if report.logs and (verbose or statuses["failed"]):
        out().print(cell(f"Logs: {report.logs}", "dim"), soft_wrap=True)


def describe_stack(stack: Mapping[str, str]) -> str:
    return ", ".join(
        f"{'also' if name in ALSO.values() else name} {version}" for name, version in stack.items()
    )


def _headline(result: HostResult) -> str:
    if result.status in ("refused", "unreachable") or (result.failed and not result.checks):
        return ""
    stack = _as_installed(result)
    main = {name: version for name, version in stack.items() if not name.endswith("_driver")}
    outcomes = Counter(check.result for check in result.checks)
    counts = [_count(len(result.packages), "package"), _count(len(result.changes), "step")]
    checked = ", ".join(
        f"{outcomes[word]} {word}" for word in ("passed", "failed", "skipped") if outcomes[word]
    )
    parts = [
        describe_stack(main or stack),
        ", ".join(filter(None, counts)),
        checked and f"checks: {checked}",
        _count(_warnings(result), "warning"),
    ]
    return "; ".join(filter(None, parts))


def _as_installed(result: HostResult) -> dict[str, str]:
    """A request may name only the leading numbers, as of cuDNN 8 or the driver 535."""
    found = result.versions if result.status != "pending" else {}
    return {
        name: found[name]
        if name != "rocm" and found.get(name, "").startswith((f"{asked}.", f"{asked}+"))
        else asked
        for name, asked in result.stack.items()
    }


def _warnings(result: HostResult) -> int:
    return sum(not finding.blocks for finding in result.findings)


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}" if number else ""


def _print_changes(result: HostResult) -> None:
    width = max((len(package.name) for package in result.packages), default=0)
    for package in result.packages:
        _print_package(package, min(width, 28))
    download = sum(package.download_bytes for package in result.packages)
    if download:
        unpacked = sum(package.installed_bytes for package in result.packages)
        out().print(cell(f"  {human_size(download)} to download, {human_size(unpacked)} unpacked"))
    title = ""
    for change in result.changes:
        if title != (title := f"{change.role}: {change.step}"):
            print_item(f"{change.role}: ", "cyan", change.step)
        for line in change.diff.splitlines():
            if not line.startswith(("--- /", "@@ ")):
                style = "bold" if line.startswith("+++ /") else {"+": "green", "-": "red"}.get(line[:1], "")
                out().print(cell(f"    {line.removeprefix('+++ ')}", style), soft_wrap=True)


def _print_package(package: PackageChange, width: int) -> None:
    if package.new is None:
        sign, style, versions = "-", "red", package.old
    elif package.old is None:
        sign, style, versions = "+", "green", package.new
    else:
        sign, style, versions = "~", "yellow", f"{package.old} -> {package.new}"
    size = f"  {human_size(package.download_bytes)}" if package.new else ""
    line = cell(f"  {sign} {package.name:<{width}} ", style) + cell(str(versions)) + cell(size, "dim")
    out().print(line, soft_wrap=True)
