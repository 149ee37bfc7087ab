"""Runs the checks on one host, and lets their outcome decide its status."""

from gpuprov.catalog.diagnose import venv_findings
from gpuprov.catalog.stack import Stack
from gpuprov.core.settings import Settings
from gpuprov.fleet.codes import refusal
from gpuprov.fleet.visit import Visit
from gpuprov.steps.request import Context
from gpuprov.verify.check import Check


def check_host(visit: Visit, settings: Settings, stack: Stack) -> None:
    # Imported here: `plan` and `status` do without testinfra.
    from gpuprov.verify.runner import run_checks

    result = visit.result
    context = visit.context(settings, stack)
    result.reboot_required = bool(context.reboot_reasons)
    visit.phase("verifying")
    result.checks = run_checks(visit.shell, visit.host.name, context)
    if visit.options.compute:
        visit.phase("computing")
        result.checks += _compute(visit, context)
    result.findings += [
        each for each in venv_findings(visit.facts, visit.catalog) if each not in result.findings
    ]
    if failed := sum(check.result == "failed" for check in result.checks):
        result.findings.append(refusal("check-failed", f"{failed} of {len(result.checks)} checks failed"))
    if result.blocked:
        result.status = "failed"


def _compute(visit: Visit, context: Context) -> list[Check]:
    from gpuprov.verify.compute import compute_checks

    if context.reboot_reasons:
        return [Check("compute", "failed", f"cannot run while a reboot is owed: {context.reboot_reasons[0]}")]
    checks = compute_checks(
        visit.shell, context.stack, user=context.ordinary_user, repeat=visit.options.repeat
    )
    return checks or [Check("compute", "failed", "cannot run: the request has no GPU stack")]
