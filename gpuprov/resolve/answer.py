"""The answer of `explain`, for a host that is described by flags and not probed."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from gpuprov.catalog.load import load_catalog
from gpuprov.core.errors import InputError
from gpuprov.core.findings import Finding, blocker, warning
from gpuprov.core.settings import Settings, flag_of
from gpuprov.resolve.explanation import Explanation, explain
from gpuprov.resolve.stated import stated_facts
from gpuprov.resolve.validate import check_settings


@dataclass(frozen=True)
class Answer:
    stack: Mapping[str, str]
    """Empty when a finding blocks."""
    findings: tuple[Finding, ...]


def ask(
    flags: Mapping[str, Any], os: str, gpus: Sequence[str], kernel: str, python: str
) -> tuple[Answer, Explanation]:
    settings = Settings().overlaid(flags)
    catalog = load_catalog(settings.catalog)
    check_settings(settings, catalog, {name: flag_of(name) for name in flags})
    check_kernel(kernel)
    _check_form(python, r"[23]\.[0-9]+(\.[0-9]+)?", "--python", "3.8")
    facts = replace(stated_facts(os, gpus, catalog), kernel=kernel, venv_python=python)
    if python and not settings.venv:
        # Only a venv binds the frameworks to a Python.
        settings = replace(settings, venv="/venv")
    explanation = explain(settings, facts, catalog)
    resolution = explanation.resolution
    findings = [
        warning(f.code, f.message, f.remedy) if f.code in settings.allow else f for f in resolution.findings
    ]
    if resolution.skipped:
        findings = [blocker("gpu-unsupported", f"{resolution.skipped}.", "Use that flag instead.")]
    stack = {} if any(finding.blocks for finding in findings) else resolution.stack.versions
    return Answer(stack, tuple(findings)), explanation


def check_kernel(release: str) -> None:
    _check_form(release, r"[0-9]+\.[0-9]+[\w.+~-]*", "--kernel", "5.4.0-42-generic")


def _check_form(value: str, form: str, flag: str, example: str) -> None:
    if value and not re.fullmatch(form, value, re.ASCII):
        raise InputError(f"{value!r} is not a version such as {example}", flag)
