"""Reboots a host that owes it, when that was asked for."""

import time

from gpuprov.core.errors import HostError, UnreachableError
from gpuprov.core.findings import overridden, warning
from gpuprov.fleet.busy import busy_findings
from gpuprov.fleet.codes import caution
from gpuprov.fleet.goal import Converged
from gpuprov.fleet.visit import Visit

_POLL_SECONDS = 1


def settle_reboot(visit: Visit, converged: Converged) -> None:
    result = visit.result
    reasons = visit.reboot_reasons
    result.reboot_required = bool(reasons)
    if not reasons:
        return
    owed = f"a reboot is owed: {'; '.join(reasons)}"
    if not visit.settings.reboot or visit.options.check:
        result.findings.append(caution("reboot-required", owed))
        result.status = "pending" if visit.settings.reboot else result.status
        return
    if visit.host.login.local:
        result.findings.append(warning("reboot-required", owed, "Reboot this machine, then run verify."))
        return
    found = overridden(
        busy_findings(visit, converged.program.transaction.sets, wait=visit.options.wait),
        visit.settings.allow,
    )
    result.findings += [finding for finding in found if finding not in result.findings]
    if result.blocked:
        result.status = "failed" if result.status == "changed" else "refused"
        return
    _reboot(visit)
    result.status = "changed"
    result.notes.append("The host was rebooted.")
    if reasons := visit.reboot_reasons:
        raise HostError("reboot-failed", f"the host was rebooted, and still {'; '.join(reasons)}")
    result.reboot_required = False


def _reboot(visit: Visit) -> None:
    visit.phase("rebooting")
    old_boot = visit.facts.boot_id
    visit.ask_runtime("gp_reboot")
    deadline = time.monotonic() + visit.options.reboot_timeout
    last = "it has not gone down"
    while time.monotonic() < deadline:
        visit.disconnect()
        visit.pause(_POLL_SECONDS)
        try:
            booting = "booting" in visit.ask_runtime("gp_report_booting")
            if visit.probe().boot_id != old_boot and not booting:
                return
        except HostError as error:
            if isinstance(error, UnreachableError) and error.code.startswith("host-key"):
                raise
            last = error.message
    if visit.facts.boot_id == old_boot:
        raise HostError(
            "reboot-failed", f"no new boot id after {visit.options.reboot_timeout} seconds: {last}"
        )
