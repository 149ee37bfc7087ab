"""`history`: three short lines for each change."""

from gpuprov.cli.console import cell, out, print_findings, print_item
from gpuprov.cli.summary import print_totals
from gpuprov.host.history import PastChange
from gpuprov.host.result import Report


def print_history(report: Report, *, verbose: bool) -> None:
    for name, result in report.hosts.items():
        nothing = "no change is recorded" if result.history == [] else "" if result.history else result.status
        out().print(cell(name, "bold") + cell(f"  {nothing}".rstrip()), soft_wrap=True)
        for change in result.history or ():
            who = f" by {change.user} on {change.controller}" if change.user else ""
            print_item(
                f"{change.id}  {change.outcome}", "green" if change.outcome == "ok" else "bold red", who
            )
            for line in filter(None, (change.command, _moves(change))):
                print_item("", "", line, 4)
        print_findings(result.findings)
    print_totals(report, verbose=verbose)


def _moves(change: PastChange) -> str:
    pairs = {
        name: (change.old.get(name, "none"), change.new.get(name, "none"))
        for name in (*change.old, *change.new)
    }
    return ", ".join(f"{name} {old} -> {new}" for name, (old, new) in pairs.items() if old != new)
