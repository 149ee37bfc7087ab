"""`gpuprov explain`: what goes with what, and why."""

import shlex
from dataclasses import asdict
from typing import Any

import click
from rich.table import Table
from rich.text import Text

from gpuprov.catalog.rows import Level
from gpuprov.cli.console import cell, out, print_findings
from gpuprov.cli.help import SectionedCommand
from gpuprov.cli.json_output import print_json
from gpuprov.cli.options import json_option, request_options
from gpuprov.core.errors import InputError
from gpuprov.core.findings import Finding
from gpuprov.resolve.answer import Answer, ask
from gpuprov.resolve.explanation import Explanation
from gpuprov.vendors.hardware import label
from gpuprov.vendors.stack import Stack
from gpuprov.vendors.verdict import Verdict

_STYLES = {Level.SUPPORTED: "green", Level.WORKS: "cyan", Level.UNPROVEN: "yellow", Level.BROKEN: "red"}


@click.command("explain", cls=SectionedCommand)
@click.argument("words", nargs=-1, metavar="")
@click.option(
    "--gpu", "gpus", multiple=True, metavar="NAME", help="rx580, gfx803, 1002:67df, a100; repeatable."
)
@click.option("--os", "system", default="", metavar="NAME", help="ubuntu20.04, ubi9, rhel9.4 and so on.")
@click.option("--kernel", default="", metavar="RELEASE", help="The host's kernel, as `uname -r` prints it.")
@click.option("--python", default="", metavar="X.Y", help="The Python that the frameworks must run on.")
@request_options
@json_option
def command(
    words: tuple[str, ...],
    gpus: tuple[str, ...],
    system: str,
    kernel: str,
    python: str,
    flags: dict[str, Any],
    as_json: bool,
) -> None:
    """Say what goes with what, and why; offline.

    With only --gpu it prints that card's table of releases.
    """
    if words:
        raise InputError(f"explain takes only flags. For a card, pass --gpu {shlex.quote(' '.join(words))}")
    answer, explanation = ask(flags, system, gpus, kernel, python)
    findings = list(answer.findings)
    if as_json:
        print_json(_document(explanation, answer))
    else:
        _print(explanation, findings)
    if any(finding.blocks for finding in findings):
        raise click.exceptions.Exit(1)


def _document(explanation: Explanation, answer: Answer) -> dict[str, Any]:
    stack = explanation.resolution.stack
    return {
        "stack": dict(answer.stack),
        "findings": [asdict(finding) for finding in answer.findings],
        "os": stack.os,
        "gpus": [{"name": gpu.name, "target": gpu.target, "pci_id": gpu.pci_id} for gpu in stack.gpus],
        "environment": _environment(stack),
        "wheels": _wheels(stack),
        "reasons": [
            {
                "subject": one.subject,
                "level": one.level.name.lower(),
                "text": one.text,
                "evidence": one.evidence,
            }
            for one in explanation.reasons
        ],
        "conflicts": [
            {"demands": one.constraints, "nearest": asdict(one.alternative) if one.alternative else None}
            for one in explanation.conflicts
        ],
        "releases": [asdict(one) | {"level": one.level.name.lower()} for one in explanation.ranges],
    }


def _environment(stack: Stack) -> dict[str, str]:
    return {name: value for kit in (stack.rocm, stack.cuda) if kit for name, value in kit.environment.items()}


def _wheels(stack: Stack) -> list[str]:
    return [name for wheels in (stack.venv.wheels if stack.venv else ()) for name in wheels.requirements]


def _print(explanation: Explanation, findings: list[Finding]) -> None:
    stack = explanation.resolution.stack
    subject = " on ".join(filter(None, [", ".join(dict.fromkeys(map(label, stack.gpus))), stack.os]))
    out().print(cell(subject or "Any GPU, any system", "bold"))
    is_refused = any(finding.blocks for finding in findings)
    if explanation.is_overview:
        _print_ranges(explanation)
    if not is_refused:
        _print_stack(explanation)
    for conflict in explanation.conflicts if is_refused else ():
        _heading("Nothing fits")
        alternative = (
            conflict.alternative.sentence if conflict.alternative else "No nearby request works either."
        )
        _print_rows([[cell(str(conflict))], [cell(alternative, "bold")]])
    reasons = [one for one in explanation.reasons if one.level is Level.BROKEN or not is_refused]
    if reasons and not explanation.is_overview:
        _heading("Why")
        _print_rows([_reason(one) for one in reasons])
        # Findings that repeat one of the printed reasons are left out.
        findings = [one for one in findings if one.code not in {other.code for other in explanation.reasons}]
    if findings:
        out().print()
        print_findings(findings)
    if explanation.ranges and not explanation.is_overview:
        _heading("Releases that fit the rest of the request")
        _print_ranges(explanation)


def _print_stack(explanation: Explanation) -> None:
    stack = explanation.resolution.stack
    _heading("`auto` would choose" if explanation.is_overview else "Stack")
    rows = [
        *stack.versions.items(),
        *_environment(stack).items(),
        *(("wheel", name) for name in _wheels(stack)),
    ]
    _print_rows([[cell(name), cell(value, "bold")] for name, value in rows])


def _reason(verdict: Verdict) -> list[Text]:
    remedy = f" {verdict.remedy}" if verdict.level is Level.BROKEN else ""
    source = ": ".join(filter(None, [verdict.code, verdict.evidence]))
    text = cell(f"{verdict.text}.{remedy}".rstrip())
    if source:
        text.append("\n").append_text(cell(f"[{source}]", "dim"))
    return [cell(str(verdict.level), _STYLES[verdict.level]), text]


def _print_ranges(explanation: Explanation) -> None:
    if explanation.is_overview:
        out().print()
    remarks = ["; ".join(filter(None, [" ".join(one.systems), one.remark])) for one in explanation.ranges]
    _print_rows(
        [
            [cell(str(one)), cell(str(one.level), _STYLES[one.level]), cell(remark)]
            for one, remark in zip(explanation.ranges, remarks, strict=True)
        ]
    )
    if any("(" in system for one in explanation.ranges for system in one.systems):
        _print_rows(
            [[cell("Numbers are Ubuntu releases; the vendor does not support those in brackets.", "dim")]]
        )


def _heading(text: str) -> None:
    out().print()
    out().print(cell(text, "bold"))


def _print_rows(rows: list[list[Text]]) -> None:
    """Only the last column wraps."""
    table = Table(box=None, show_header=False, padding=(0, 0, 0, 2))
    for number in range(len(rows[0]) if rows else 0):
        table.add_column(no_wrap=number < len(rows[0]) - 1, overflow="fold")
    for row in rows:
        table.add_row(*row)
    out().print(table)
