"""One host's time out of service: from its slot, drain and --before-change to --after-change and resume."""

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from gpuprov.core.errors import HostError
from gpuprov.core.findings import Finding, blocker, finding_of, overridden, warning
from gpuprov.core.wording import listed
from gpuprov.fleet import hooks
from gpuprov.fleet.slots import Slots
from gpuprov.fleet.slurm.client import SlurmController
from gpuprov.fleet.slurm.drain import CHANGING, WAITING, Drain, busy
from gpuprov.fleet.slurm.state import PREFIX, describe
from gpuprov.fleet.targets import Target
from gpuprov.host.options import Options
from gpuprov.host.outage import Busy, Outage
from gpuprov.host.session import Session
from gpuprov.status.diagnose import diagnose
from gpuprov.transport.shell import Runner


class ManagedOutage(Outage):
    """One object serves all of a host's sessions in a run."""

    def __init__(
        self, target: Target, options: Options, slots: Slots, controller: SlurmController | None
    ) -> None:
        self._name, self._slots, self._controller = target.host.name, slots, controller
        self.uses_slurm = target.settings.drain == "slurm"
        self.evicts = self.uses_slurm or bool(options.before_change)
        self.may_put_off = False
        """Whether a busy host gives way to the others, to be tried again after them."""
        self.is_put_off = False
        self.seconds_left = 0.0
        """The time left of the host's longest job, when the host was put off."""
        self._was_put_off = False
        self._is_after_hook_due = False
        self._has_begun = False
        self._is_lost = False
        """Whether the change failed after --before-change. The host then counts as out of service."""
        self._drain: Drain | None = None
        self._inherited = ""
        """The reason of the drain that an earlier run left."""
        self._since = 0.0

    @property
    def is_called_off(self) -> bool:
        return self._was_put_off and self._slots.is_closed

    @property
    def is_out(self) -> bool:
        return self._is_lost or bool(self._drain and (self._drain.reason or self._drain.is_reserved))

    @property
    def needs_tidying(self) -> bool:
        drain = self._drain
        return self._is_after_hook_due or bool(drain and (drain.reason == WAITING or drain.is_reserved))

    def survey(self, session: Session) -> None:
        """Finds the node, and a drain that an earlier run left on it."""
        if self.uses_slurm and not self._drain:
            drain = Drain.of(session, self._controller)
            if drain and not session.options.check:
                drain.take_over(session)
                self._inherited = drain.reason
            self._drain = drain
        if self.is_out:
            self._slots.hold(self._name, at_work=False)

    def open(self, session: Session) -> None:
        self._was_put_off, self.is_put_off = self.is_put_off, False
        try:
            self.survey(session)
        except HostError as error:
            if error.code != "slurm-failed":
                raise
            # Slurm's failure blocks only a host that has something to change, so it is a warning here.
            session.result.findings.append(warning(error.code, error.message))
        if self.is_out:
            self._slots.hold(self._name, at_work=True)

    def begin(self, session: Session, in_the_way: Busy) -> list[Finding]:
        wait = session.options.wait
        if self._has_begun:
            # Someone may have lifted their own drain, or ours, during the change.
            found = self._drain.empty(session, CHANGING, lambda: False) if self._drain else []
            return found or in_the_way(wait)
        self._require_slurm(session)
        jobs = self._drain.jobs(session) if self._drain else None
        if (
            self.may_put_off
            and session.result.status != "changed"
            and (jobs is not None or _blocks(in_the_way(0)))
        ):
            self.seconds_left = jobs[0].seconds_left if jobs else 0 if jobs is not None else math.inf
            return self._put_off(session)
        if jobs is not None and not wait:
            return [busy(jobs)]
        # Without a drain or a hook, the host stays in service while it waits, and takes no slot.
        if not self.evicts and _blocks(found := in_the_way(wait)):
            return self._put_off(session) if self.is_called_off else found
        if not self._slots.take(self._name, unless_closed=self._was_put_off):
            return self._put_off(session) if self._gives_way() else [self._no_slot()]
        session.pause(0)
        # A job may have started since the node was seen idle.
        if self._drain and (
            found := self._drain.empty(session, self._drain.reason or WAITING, self._gives_way)
        ):
            return self._put_off(session) if self._gives_way() else found
        self._is_after_hook_due = bool(session.options.before_change or session.options.after_change)
        if _blocks(found := hooks.before_change(session) or in_the_way(wait)):
            return found
        if self._drain:
            self._drain.mark(session, CHANGING)
        self._has_begun, self._since = True, time.monotonic()
        return found

    def _require_slurm(self, session: Session) -> None:
        """Asks Slurm again after a failure that `open` only warned of, and raises if it persists."""
        findings = session.result.findings
        if any(each.code == "slurm-failed" for each in findings):
            session.result.findings = [each for each in findings if each.code != "slurm-failed"]
            self.survey(session)

    def _put_off(self, session: Session) -> list[Finding]:
        self.is_put_off = session.result.status != "changed"
        return [blocker("rollout-stopped", "the rollout stopped before this host was done")]

    def _no_slot(self) -> Finding:
        message = (
            f"--serial lets no more hosts out of service, and {listed(self._slots.holders)} did not come back"
        )
        return blocker(
            "rollout-stopped", message, "Mend those, or pass --reboot if they owe one, and run again."
        )

    def _gives_way(self) -> bool:
        return self.may_put_off or self.is_called_off

    @contextmanager
    def job_shell(self, session: Session) -> Iterator[Runner | None]:
        if self._drain and self._drain.reason:
            with self._drain.reserved(session) as shell:
                yield shell
        else:
            yield None

    def close(self, session: Session) -> None:
        """Returns a healthy or unchanged host to service. Called after every uninterrupted session."""
        result = session.result
        try:
            if session.options.check:
                self._note_planned_drain(session)
            elif self._is_after_hook_due or not (self.is_put_off and self._inherited):
                self._run_after_hook(session, "failed" if result.failed else result.status)
                self._settle_drain(session)
        except HostError as error:
            _fail(session, [finding_of(error)])
            if self._drain and self._has_touched:
                with suppress(HostError):
                    self._drain.mark(session, f"failed: {error.message}")
        if self._drain and not session.options.check:
            result.findings += _still_drained(self._drain)
            if self._has_begun and not (self.is_out or self._drain.foreign_reason):
                result.out_of_service = time.monotonic() - self._since

    def park(self) -> None:
        """Frees the host's slot, unless the host stays out of service."""
        if self.is_out:
            self._slots.hold(self._name, at_work=False)
        else:
            self._slots.release(self._name)

    def tidy(self, session: Session) -> None:
        """Cleans up after a run that stopped before this host was done."""
        self._run_after_hook(session, "failed")
        if self._drain and self._drain.is_reserved:
            self._drain.end_reservation(session)
        elif self._drain and self._drain.read(session).reason == PREFIX + WAITING:
            self._drain.resume(session, await_answer=False)

    def left_behind(self) -> list[Finding]:
        found = _still_drained(self._drain) if self._drain and self.is_out else []
        return found + (
            [warning("hook-failed", "--after-change has not run", "")] if self._is_after_hook_due else []
        )

    @property
    def _has_touched(self) -> bool:
        return self._has_begun or self._inherited not in ("", WAITING)

    def _run_after_hook(self, session: Session, status: str) -> None:
        if self._is_after_hook_due:
            self._is_after_hook_due = False
            _fail(session, hooks.after_change(session, status if self._has_begun else "refused"))
            self._is_lost = self._has_begun and session.result.failed and bool(session.options.before_change)

    def _settle_drain(self, session: Session) -> None:
        drain, result = self._drain, session.result
        if not drain or not (self._has_begun or drain.reason):
            return
        if not self._has_touched and not (result.checks and result.blocked):
            drain.resume(session, await_answer=False)
            return
        if self._inherited and not result.failed:
            # This request may have checked less than the one that failed, so the host is diagnosed.
            faults = diagnose(session.settings, session.facts, session.catalog)
            _fail(session, [each for each in overridden(faults, session.settings.allow) if each.blocks])
        if cause := next((each for each in result.findings if each.blocks), None):
            failed = [check.name for check in result.checks if check.result == "failed"]
            drain.mark(session, f"failed: {', '.join(failed) or cause.message}")
        elif result.reboot_required:
            drain.mark(session, "a reboot is owed")
        elif result.status != "skipped":
            drain.restart_slurmd(session)
            drain.resume(session, await_answer=True)

    def _note_planned_drain(self, session: Session) -> None:
        if session.result.status != "pending" or not self.uses_slurm:
            return
        self._require_slurm(session)
        if self._drain:
            jobs = self._drain.jobs(session)
            waiting = "" if jobs is None else f", and its jobs waited for: {describe(jobs)}"
            foreign = self._drain.foreign_reason
            drained = f"keeps someone else's drain ({foreign})" if foreign else "would be drained"
            session.result.notes.append(f"Slurm's node {self._drain.name} {drained}{waiting}.")


def _blocks(findings: list[Finding]) -> bool:
    return any(finding.blocks for finding in findings)


def _fail(session: Session, blockers: list[Finding]) -> None:
    result = session.result
    result.findings += blockers
    if blockers and not result.failed:
        result.status = "refused" if session.options.check else "failed"


def _still_drained(drain: Drain) -> list[Finding]:
    if drain.foreign_reason:
        message = f"Slurm's node {drain.name} stays as someone else drained it: {drain.foreign_reason}"
        return [warning("node-drained", message, "Whoever drained it resumes it.")]
    if drain.is_reserved:
        return [warning("node-drained", f"Slurm's node {drain.name} stays in gpuprov's reservation")]
    if drain.reason:
        return [warning("node-drained", f"Slurm's node {drain.name} stays drained: {drain.reason}")]
    return []
