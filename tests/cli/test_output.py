"""What people read stays readable for a large fleet and at 80 columns."""

import io
from dataclasses import replace
from types import SimpleNamespace

import pytest
from rich.console import Console

from gpuprov.cli import console, live_view, progress, status_table, summary
from gpuprov.core.findings import blocker
from gpuprov.host.result import HostResult, Report
from gpuprov.vendors.installed import installed_stack
from gpuprov.verify.check import Check
from tests.catalog import hosts as h


@pytest.fixture
def terminal(monkeypatch):
    screen = Console(file=io.StringIO(), width=80, height=24, force_terminal=True, color_system=None)
    for module in (console, live_view, status_table, summary):
        for name in {"out", "err"} & vars(module).keys():
            monkeypatch.setattr(module, name, lambda: screen)
    return screen


def test_the_live_view_of_200_hosts_fits_the_screen(terminal):
    view = progress.Progress(200, verbose=False)
    for number in range(1, 201):
        view.on_phase(
            f"gpu{number:03}", f"downloading 3.1 GB: {number // 4}%" if number > 40 else "rehearsing"
        )
    view.on_result(HostResult("gpu001", "changed"))

    terminal.print(live_view.view(*view.state()))

    downloading, rehearsing, totals = terminal.file.getvalue().splitlines()
    assert downloading.split() == ["gpu[041-200]", "downloading", "(160):", "10%", "[=", "]"]
    assert rehearsing.split() == ["gpu[002-040]", "rehearsing", "(39)"]
    assert totals.startswith("1 of 200 done, 1 changed")


def test_the_summary_groups_hosts_and_wraps_between_words(terminal):
    results = [HostResult(f"gpu{number:02}", stack={"rocm": "6.1"}) for number in range(1, 41)]
    url = "https://mirror.example/amd/rocm/apt/6.1/dists/focal/InRelease"
    finding = blocker("mirror-failed", f"cannot read \x1b[2J[bold]the index of {url}", "Check it.")
    results.append(HostResult("gpu41", "failed", findings=[finding]))

    summary.print_summary(Report({r.name: r for r in results}), changes=False, checks=False, verbose=False)

    assert terminal.file.getvalue().splitlines() == [
        "gpu[01-40]  ok  rocm 6.1",
        "gpu41       failed",
        "  blocker mirror-failed: cannot read [bold]the index of",
        f"    {url}",
        "    -> Check it.",
        "41 hosts: 40 ok, 1 failed",
    ]


def test_a_long_headline_breaks_between_its_parts(terminal):
    checks = [Check("c", result) for result in ["passed"] * 11 + ["skipped"] * 3]
    result = HostResult(
        "a100-rack-7-node-01", "changed", stack={"cuda": "11.8", "cudnn": "8.9.6"}, checks=checks
    )

    summary.print_summary(Report({result.name: result}), changes=False, checks=False, verbose=False)

    assert terminal.file.getvalue().splitlines() == [
        "a100-rack-7-node-01  changed  cuda 11.8, cudnn 8.9.6",
        "  checks: 11 passed, 3 skipped",
    ]


@pytest.mark.parametrize(("verbose", "rest"), [(False, []), (True, ["  a note"])])
def test_a_refused_host_shows_its_blocker_first(terminal, verbose, rest):
    result = HostResult("rx01", "refused", findings=[blocker("gpu-busy", "busy", "")], notes=["a note"])

    summary.print_summary(Report({"rx01": result}), changes=True, checks=False, verbose=verbose)

    assert terminal.file.getvalue().splitlines() == ["rx01  refused", "  blocker gpu-busy: busy", *rest]


def test_narrow_status_speaks_in_words(terminal):
    terminal.width = 50
    facts = h.host("22.04", h.MI210, modules={"amdgpu": ""})
    results = {"a": HostResult("a"), "b": HostResult("b", "failed")}
    for result, each in zip(results.values(), (facts, replace(facts, modules={})), strict=True):
        result.facts, result.installed = each, installed_stack(each, h.CATALOG)

    status_table.print_status(Report(results), verbose=False)

    assert terminal.file.getvalue().splitlines()[::2] == [
        "a  no stack; in-tree driver",
        "b  no stack; no driver",
        "2 hosts: 1 ok, 1 with a blocker",
    ]


def test_piped_progress_names_the_hosts_that_have_long_been_silent(monkeypatch):
    clock = [1000.0]
    monkeypatch.setattr(progress, "time", SimpleNamespace(monotonic=lambda: clock[0]))
    view = progress.Progress(4, verbose=False)
    for host in ("gpu1", "gpu2", "gpu3", "gpu4"):
        view.on_phase(host, "changing packages: building initial module")
    assert view.reminders() == ""

    clock[0] += 95
    view.on_phase("gpu3", "rebooting")
    view.on_result(HostResult("gpu4", "changed"))

    assert view.reminders() == "gpu[1-2]: changing packages: building initial module (at 1:35)\n"
