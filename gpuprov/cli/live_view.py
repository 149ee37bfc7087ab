"""The hosts' phases, redrawn in place at a terminal."""

import re
from collections.abc import Callable, Mapping

from rich.console import Group
from rich.live import Live
from rich.text import Text

from gpuprov.cli.console import cell, err
from gpuprov.inventory.ranges import fold_names

_PERCENT = re.compile(r": ([0-9]+)%$")


def live_view(state: Callable[[], tuple[Mapping[str, str], str]]) -> Live | None:
    """`state` gives each host's phase, and the line below them. None where the terminal cannot redraw."""
    if not err().is_terminal or err().is_dumb_terminal:
        return None
    return Live(console=err(), get_renderable=lambda: view(*state()), transient=True, redirect_stderr=False)


def view(phases: Mapping[str, str], totals: str) -> Group:
    room = max(3, err().height - 3)
    rows = list(phases.items()) if len(phases) <= room else _by_phase(phases)[:room]
    width = min(max((len(name) for name, _ in rows), default=0), err().width // 2)
    return Group(*(_row(name, phase, width) for name, phase in rows), cell(totals, "dim"))


def _by_phase(phases: Mapping[str, str]) -> list[tuple[str, str]]:
    """One row for all the hosts in a phase, with the slowest one's progress."""
    hosts: dict[str, list[str]] = {}
    for host, phase in phases.items():
        hosts.setdefault(
            re.sub(r"^(downloading|waiting:|changing packages).*", r"\1", phase).rstrip(":"), []
        ).append(host)
    rows = []
    for phase, names in sorted(hosts.items(), key=lambda item: -len(item[1])):
        percents = [int(match[1]) for name in names if (match := _PERCENT.search(phases[name]))]
        rows.append((fold_names(names), f"{phase} ({len(names)}){f': {min(percents)}%' if percents else ''}"))
    return rows


def _row(name: str, phase: str, width: int) -> Text:
    label = cell(name, "bold")
    label.truncate(width, overflow="ellipsis", pad=True)
    line = Text.assemble(label, "  ", cell(phase), no_wrap=True, overflow="ellipsis")
    if match := _PERCENT.search(phase):
        line.append(f" [{'=' * (int(match[1]) // 10):<10}]", "cyan")
    return line
