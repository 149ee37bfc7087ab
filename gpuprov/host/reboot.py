"""Reboots a host that owes it, when that was asked for."""

import time

from gpuprov.core.errors import HostError, UnreachableError
from gpuprov.core.findings import warning
from gpuprov.host.busy import take_out
from gpuprov.host.goal import Converged
from gpuprov.host.session import Session
from gpuprov.vendors.host_state import HostState
from gpuprov.vendors.installed import reboot_finding

_POLL_SECONDS = 1


def settle_reboot(session: Session, converged: Converged) -> None:
    result = session.result
    reasons = session.reboot_reasons
    result.reboot_required = bool(reasons)
    if not reasons:
        return
    # The change itself has succeeded, so here it is never more than a warning.
    owed = reboot_finding(HostState(session.facts, session.catalog)).message
    if not session.settings.reboot or session.options.check:
        result.findings.append(warning("reboot-required", owed))
        result.status = "pending" if session.settings.reboot else result.status
        return
    if session.host.login.local:
        result.findings.append(warning("reboot-required", owed, "Reboot this machine, then run verify."))
        return
    if not take_out(session, converged.program.transaction.sets, rebooting=True):
        result.status = "failed" if result.status == "changed" else "refused"
        return
    _reboot(session)
    result.status = "changed"
    result.notes.append("The host was rebooted.")
    if reasons := session.reboot_reasons:
        raise HostError("reboot-failed", f"the host was rebooted, and still {'; '.join(reasons)}")
    result.reboot_required = False


def _reboot(session: Session) -> None:
    session.phase("rebooting")
    old_boot = session.facts.boot_id
    session.ask_runtime("gp_reboot")
    deadline = time.monotonic() + session.options.reboot_timeout
    last = "it has not gone down"
    while time.monotonic() < deadline:
        session.disconnect()
        session.pause(_POLL_SECONDS)
        try:
            booting = "booting" in session.ask_runtime("gp_report_booting")
            if session.probe().boot_id != old_boot and not booting:
                return
        except HostError as error:
            if isinstance(error, UnreachableError) and error.code.startswith("host-key"):
                raise
            last = error.message
    if session.facts.boot_id == old_boot:
        raise HostError(
            "reboot-failed", f"no new boot id after {session.options.reboot_timeout} seconds: {last}"
        )
