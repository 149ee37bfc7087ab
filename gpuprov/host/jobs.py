"""What each command does on one host."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from gpuprov.core.errors import InputError
from gpuprov.core.findings import blocker, overridden
from gpuprov.core.settings import Settings, as_flags
from gpuprov.host.adoption import adopt
from gpuprov.host.bundled import bundled_goal
from gpuprov.host.change import ChangeError
from gpuprov.host.checking import check_health, check_host
from gpuprov.host.converge import converge, unsettled_change
from gpuprov.host.goal import Goal
from gpuprov.host.history import id_prefix, read_history
from gpuprov.host.modulefiles import facts_with_modules
from gpuprov.host.reboot import settle_reboot
from gpuprov.host.restore import goal_before, recorded_goal, restore
from gpuprov.host.session import Session
from gpuprov.packages.lockfile import HostLock
from gpuprov.packages.locking import choose_lock, lock_of, locked_stack, with_other_toolkits
from gpuprov.resolve.resolver import removal_roles, resolve
from gpuprov.status.diagnose import diagnose
from gpuprov.steps.transaction import Lock
from gpuprov.vendors.constraints import TITLES
from gpuprov.vendors.host_state import HostState
from gpuprov.vendors.installed import installed_stack
from gpuprov.vendors.reboot import reboot_finding
from gpuprov.vendors.secure_boot import enrolment_findings
from gpuprov.vendors.stack import Stack

if TYPE_CHECKING:
    from gpuprov.bundle.store import Bundle

REMOVABLE = tuple(TITLES)

_DRIVER_CHECKS = {"amd_driver": "amd_driver", "nvidia_driver": "nvidia_gpus", "cuda": "nvidia_gpus"}
"""By installed role, the role whose checks show that its driver works."""
_STILL_ASKED = "The inventory is as it was, so the next apply goes back to what that asks for."
_DOWNLOADED = "The packages are downloaded, and nothing else has changed."


@dataclass(frozen=True)
class Job:
    name: str
    work: Callable[[Session], None]
    prefetch: Callable[[Session], object] | None = None
    """Downloads what `work` will need, while the host waits for its batch."""
    conclude: Callable[[Session], object] | None = None
    """Runs on each host once all of them are through with `work`."""
    verifies: bool = False
    needs_request: bool = False
    locked: bool = False
    """Whether a lock decides the versions, so that no flag may."""
    bundle: "Bundle | None" = None

    @property
    def changes_hosts(self) -> bool:
        return self.prefetch is not None

    def only_downloading(self) -> "Job":
        def work(session: Session) -> None:
            (self.prefetch or self.work)(session)
            if session.result.status == "pending" and not session.facts.change:
                session.result.notes.append(_DOWNLOADED)

        return replace(self, name="download", work=work, prefetch=None, conclude=None, verifies=False)


def apply_job(locks: Mapping[str, HostLock] | None = None, bundle: Path | None = None) -> Job:
    if bundle and locks:
        raise InputError("cannot go with --bundle, which has its request; give it to `bundle`", "--lock")
    if bundle:
        return replace(_changing("apply", bundled_goal, "--bundle"), bundle=_opened(bundle))
    job = _changing("apply", partial(_asked_goal, locks), "--lock" if locks else "")
    return replace(job, needs_request=locks is None, locked=locks is not None)


def describe_job(locks: Mapping[str, HostLock] | None, *, offline: bool) -> Job:
    from gpuprov.host.describe import describe

    def work(session: Session) -> None:
        session.settings = replace(session.settings, download="controller")
        describe(session, _asked_goal(locks, session), offline=offline)

    return Job("bundle", work, needs_request=locks is None, locked=locks is not None)


def _asked_goal(locks: Mapping[str, HostLock] | None, session: Session) -> Goal:
    if locks is None:
        return Goal(session.settings)
    return Goal.of_lock(
        choose_lock(locks, session.host.name, session.facts, session.catalog), session.settings
    )


def _opened(path: Path) -> "Bundle":
    from gpuprov.bundle.store import Bundle  # Slow to import, and most runs have none.

    return Bundle(path)


def remove_job(what: str) -> Job:
    if what not in REMOVABLE:
        raise InputError(f"only {' and '.join(REMOVABLE)} can be removed, not {what!r}")

    def goal_of(session: Session) -> Goal:
        roles = removal_roles(what, session.settings, session.facts, session.catalog)
        return Goal(session.settings.without_request(), remove=roles)

    return _changing("remove", goal_of, what)


def rollback_job(bundle: Path | None = None, to: str | None = None) -> Job:
    to = None if to is None else id_prefix(to)

    def goal_of(session: Session) -> Goal:
        if session.settings.names_a_stack and _STILL_ASKED not in session.result.notes:
            session.result.notes.append(_STILL_ASKED)
        if bundle:
            # The bundle knows its files by the mirrors that it was made with.
            options, settings = session.options, bundled_goal(session).settings
            session.options, session.settings = options, settings.without_request()
        return goal_before(session, to) if to else recorded_goal(session)

    # Each host keeps its goal until all are back, or a rerun would undo the finished rollbacks.
    job = replace(
        _changing("rollback", goal_of, f"--to {to}" if to else ""), locked=True, conclude=_forget_return
    )
    return replace(job, bundle=_opened(bundle)) if bundle else job


def _forget_return(session: Session) -> None:
    if session.facts.returning and not session.options.check:
        session.ask_runtime("gp_forget_return")


def _changing(name: str, asked_goal: Callable[[Session], Goal], argument: str) -> Job:
    def goal_of(session: Session) -> Goal:
        goal = asked_goal(session)
        request = as_flags(goal.settings) if name == "apply" and not goal.lock else []
        return replace(goal, command=" ".join(filter(None, [name, argument, *request])))

    def work(session: Session) -> None:
        try:
            converged = converge(session, goal_of)
        except ChangeError:
            restore(session)
            # After a failure the new kernel may lack its module, so no reboot is advised.
            session.result.reboot_required &= not session.kernel
            raise
        if converged:
            failed = session.facts.change_failed or session.facts.first_boot_result.startswith("failed")
            if failed and not session.options.check:
                session.ask_runtime("gp_clear_failures")
            if session.result.status == "changed":
                session.result.findings += enrolment_findings(HostState(session.facts, session.catalog))
            settle_reboot(session, converged)
            if session.options.verify and not session.options.check and not session.result.blocked:
                has_changed = session.result.status == "changed" and bool(converged.stack.roles)
                health = has_changed or session.outage.is_out
                settings, stack = converged.goal.settings, converged.stack
                if session.kernel and not settings.names_a_stack:
                    stack = _with_installed_drivers(session, stack)
                check_host(session, settings, stack, health=health)
                if session.result.blocked and session.result.change:
                    session.ask_runtime("gp_note_failed_checks", session.result.change)
            if not converged.goal.recorded_as:
                _forget_return(session)

    return Job(name, work, partial(converge, goal_of=goal_of, download_only=True), verifies=True)


def _with_installed_drivers(session: Session, asked: Stack) -> Stack:
    """A new kernel can break a driver that the request does not name, so its checks run too."""
    found = lock_of(session.settings, session.facts, session.catalog)
    resolved = resolve(found.over(Settings()), session.facts, session.catalog).stack
    stack = locked_stack(resolved, found.packages, session.catalog)
    checked = (check for role, check in _DRIVER_CHECKS.items() if role in stack.roles)
    return replace(stack, roles=tuple(dict.fromkeys([*asked.roles, *checked])))


def _verify(session: Session) -> None:
    result, settings = session.result, session.settings
    packages: Lock = {}
    if not settings.names_a_stack:
        # Without a request, verify checks the stack that is installed.
        found = lock_of(settings, session.facts, session.catalog)
        settings, packages = found.over(settings), found.packages
    resolution = resolve(settings, facts_with_modules(session, settings.modulefiles), session.catalog)
    result.stack = resolution.stack.versions
    result.findings += overridden(resolution.findings, settings.allow)
    result.findings += [unsettled_change(session)] if session.facts.change else []
    if resolution.stack.roles or settings.roles:
        check_host(session, settings, locked_stack(resolution.stack, packages, session.catalog))
    elif result.blocked:
        result.status = "failed"
    else:
        result.status = "skipped"
        result.notes.append(
            resolution.skipped
            or _only_the_distributions(session, "checks")
            or "Nothing is installed, and nothing was asked for."
        )


def _only_the_distributions(session: Session, verb: str) -> str:
    found = installed_stack(session.facts, session.catalog)
    builds = " and ".join(
        f"{TITLES[toolkit]} {found.versions[toolkit]}" for toolkit in found.from_distribution
    )
    return (
        builds and f"The host has the distribution's {builds}, and gpuprov {verb} only the vendors' releases."
    )


def _status(session: Session) -> None:
    result, facts = session.result, session.facts
    result.installed = found = installed_stack(facts, session.catalog)
    result.stack, result.reboot_required = found.versions, bool(found.reboot_reasons)
    findings = [*diagnose(session.settings, facts, session.catalog), *check_health(session, session.shell)]
    if found.reboot_reasons:
        findings.append(reboot_finding(HostState(facts, session.catalog), found.reboot_reasons))
    if facts.change:
        # Any other remedy, a reboot above all, would be wrong in the middle of a change.
        findings, result.reboot_required = [unsettled_change(session)], False
    if facts.change_failed:
        findings.insert(0, blocker("change-failed", "the last change failed, and left the stack incomplete"))
    if facts.first_boot_result.startswith("failed"):
        findings.append(blocker("first-boot-failed", f"first boot: {facts.first_boot_result}"))
    elif facts.first_boot_result:
        result.notes.append(f"First boot: {facts.first_boot_result}")
    result.findings += overridden(findings, session.settings.allow)
    result.status = "failed" if result.blocked else "ok"


def _lock(session: Session) -> None:
    result = session.result
    if session.facts.change:
        unsettled = unsettled_change(session)
        result.findings.append(blocker(unsettled.code, unsettled.message, unsettled.remedy))
        result.status = "refused"
        return
    result.stack = installed_stack(session.facts, session.catalog).versions
    lock = lock_of(session.settings, session.facts, session.catalog)
    if lock.packages:
        result.lock, left_out = with_other_toolkits(lock, HostState(session.facts, session.catalog))
        result.findings += left_out
    else:
        result.status = "skipped"
        result.notes.append(_only_the_distributions(session, "locks") or "No GPU stack is installed.")


def _history(session: Session) -> None:
    session.result.history = read_history(session)


HISTORY = Job("history", _history)
ADOPT = Job("adopt", adopt, locked=True)
VERIFY = Job("verify", _verify, verifies=True)
STATUS = Job("status", _status)
LOCK = Job("lock", _lock)
