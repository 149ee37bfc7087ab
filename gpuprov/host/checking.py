"""Runs the checks on one host, and lets their outcome decide its status."""

from gpuprov.core.findings import blocker
from gpuprov.core.settings import Settings
from gpuprov.host.session import Session
from gpuprov.status.diagnose import venv_findings
from gpuprov.steps.context import Context
from gpuprov.vendors.stack import Stack
from gpuprov.verify.check import Check


def check_host(session: Session, settings: Settings, stack: Stack) -> None:
    # Imported here: `plan` and `status` do without testinfra.
    from gpuprov.verify.runner import run_checks

    result = session.result
    context = session.context(settings, stack)
    result.reboot_required = bool(context.reboot_reasons)
    session.phase("verifying")
    result.checks, warnings = run_checks(session.shell, session.host.name, context)
    result.findings += warnings
    if session.options.compute:
        session.phase("computing")
        result.checks += _compute(session, context)
    result.findings += [
        each for each in venv_findings(session.facts, session.catalog) if each not in result.findings
    ]
    if failed := sum(check.result == "failed" for check in result.checks):
        result.findings.append(blocker("check-failed", f"{failed} of {len(result.checks)} checks failed"))
    if result.blocked:
        result.status = "failed"


def _compute(session: Session, context: Context) -> list[Check]:
    from gpuprov.verify.compute import compute_checks

    if context.reboot_reasons:
        return [Check("compute", "failed", f"cannot run while a reboot is owed: {context.reboot_reasons[0]}")]
    checks = compute_checks(
        session.shell, context.stack, user=context.ordinary_user, repeat=session.options.repeat
    )
    return checks or [Check("compute", "failed", "cannot run: the request has no GPU stack")]
