"""Runs the checks on one host, and lets their outcome decide its status."""

from gpuprov.core.findings import Finding, blocker, overridden
from gpuprov.core.frames import Frames
from gpuprov.core.settings import Settings
from gpuprov.host.session import Session
from gpuprov.status.diagnose import venv_findings
from gpuprov.status.health import health_findings, health_script
from gpuprov.steps.context import Context
from gpuprov.transport.shell import Runner
from gpuprov.vendors.host_state import HostState
from gpuprov.vendors.stack import Stack
from gpuprov.verify.check import HIDDEN, Check

_HEALTH_SILENCE = 300


def check_host(session: Session, settings: Settings, stack: Stack, *, health: bool = False) -> None:
    result = session.result
    context = session.context(settings, stack)
    result.reboot_required = bool(context.reboot_reasons)
    found = _check(session, context, session.shell, health)
    if any(check.detail.startswith(HIDDEN) for check in result.checks):
        with session.outage.job_shell(session) as shell:
            found = _check(session, context, shell, health) if shell else found
    result.findings += overridden(found, settings.allow)
    result.findings += [
        each for each in venv_findings(session.facts, session.catalog) if each not in result.findings
    ]
    if failed := sum(check.result == "failed" for check in result.checks):
        result.findings.append(blocker("check-failed", f"{failed} of {len(result.checks)} checks failed"))
    if result.blocked:
        result.status = "failed"


def check_health(session: Session, shell: Runner) -> list[Finding]:
    script = health_script(HostState(session.facts, session.catalog))
    return health_findings(Frames(shell.run(script, silence=_HEALTH_SILENCE).output)) if script else []


def _check(session: Session, context: Context, shell: Runner, health: bool) -> list[Finding]:
    # Imported here: `plan` and `status` do without testinfra.
    from gpuprov.verify.runner import run_checks

    session.phase("verifying")
    session.result.checks, warnings = run_checks(shell, session.host.name, context)
    if session.options.compute:
        session.phase("computing")
        session.result.checks += _compute(session, context, shell)
    return [*warnings, *(check_health(session, shell) if health else ())]


def _compute(session: Session, context: Context, shell: Runner) -> list[Check]:
    from gpuprov.verify.compute import compute_checks

    if context.reboot_reasons:
        return [Check("compute", "failed", f"cannot run while a reboot is owed: {context.reboot_reasons[0]}")]
    if (profile := context.settings.profile) in ("runtime", "driver"):
        return [
            Check("compute", "failed", f"cannot run: the profile {profile} has no headers to build it with")
        ]
    checks = compute_checks(shell, context.stack, user=context.ordinary_user, repeat=session.options.repeat)
    return checks or [Check("compute", "failed", "cannot run: the request has no GPU stack")]
