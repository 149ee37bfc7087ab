"""Puts a new driver or kernel to work: by loading its modules, or by a reboot if that was asked for."""

import time

from gpuprov.core.errors import HostError, UnreachableError
from gpuprov.core.findings import warning
from gpuprov.host.busy import take_out
from gpuprov.host.goal import Converged
from gpuprov.host.session import Session
from gpuprov.vendors.host_state import HostState
from gpuprov.vendors.reboot import reboot_finding
from gpuprov.vendors.reload import reload_for

_POLL_SECONDS = 1


def settle_reboot(session: Session, converged: Converged) -> None:
    result = session.result
    if result.status == "changed" and not session.options.check:
        _reload(session, converged)
    reasons = session.reboot_reasons
    result.reboot_required = bool(reasons)
    if not reasons:
        return
    if session.kernel and (default := session.facts.boot_kernel) not in ("", session.kernel):
        result.reboot_required = False
        raise HostError(
            "kernel-not-default", f"{session.kernel} is installed, and the boot loader starts {default}"
        )
    # The change itself has succeeded, so here it is never more than a warning.
    owed = reboot_finding(HostState(session.facts, session.catalog), reasons).message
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


def _reload(session: Session, converged: Converged) -> None:
    """Only where it would spare the reboot, and nothing but the driver's own services has the GPUs open."""
    reload = reload_for(HostState(session.facts, session.catalog), converged.stack)
    if not reload or len(session.reboot_reasons) > 1:
        return
    users = session.ask_runtime("gp_report_device_users", *reload.devices).rows("job", 3)
    if any(program not in reload.programs for _, _, program in users):
        return
    session.phase("loading the new driver")
    services = " ".join(reload.services), " ".join(reload.wanted_services)
    session.ask_runtime("gp_reload_modules", reload.unless, *services, *reload.modules)
    session.probe()
    if not session.reboot_reasons:
        session.result.notes.append("The new driver was loaded without a reboot.")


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
