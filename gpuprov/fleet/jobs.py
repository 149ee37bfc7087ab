"""What each command does on one host."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial

from gpuprov.catalog.demands import TITLES
from gpuprov.catalog.diagnose import diagnose
from gpuprov.catalog.lockfile import HostLock, choose_lock, lock_of, locked_stack
from gpuprov.catalog.resolve import removal_roles, resolve
from gpuprov.catalog.survey import survey
from gpuprov.core.errors import InputError
from gpuprov.core.findings import blocker, overridden
from gpuprov.core.frozen import frozen
from gpuprov.fleet.change import ChangeError
from gpuprov.fleet.checking import check_host
from gpuprov.fleet.codes import caution, refusal
from gpuprov.fleet.converge import converge, unsettled_change
from gpuprov.fleet.goal import Goal
from gpuprov.fleet.reboot import settle_reboot
from gpuprov.fleet.restore import recorded_goal, restore
from gpuprov.fleet.visit import Visit
from gpuprov.steps.transaction import Lock

REMOVABLE = tuple(TITLES)

_STILL_ASKED = "The inventory is as it was, so the next apply goes back to what that asks for."


@frozen
class Job:
    name: str
    work: Callable[[Visit], None]
    prefetch: Callable[[Visit], object] | None = None
    """Downloads what `work` will need, while the host waits for its batch."""
    verifies: bool = False
    needs_request: bool = False
    locked: bool = False
    """Whether a lock decides the versions, so that no flag may."""


def apply_job(locks: Mapping[str, HostLock] | None = None) -> Job:
    def goal_of(visit: Visit) -> Goal:
        if locks is None:
            return Goal(visit.settings)
        return Goal.of_lock(choose_lock(locks, visit.host.name, visit.facts, visit.catalog), visit.settings)

    return replace(_changing("apply", goal_of), needs_request=locks is None, locked=locks is not None)


def remove_job(what: str) -> Job:
    if what not in REMOVABLE:
        raise InputError(f"only {' and '.join(REMOVABLE)} can be removed, not {what!r}")

    def goal_of(visit: Visit) -> Goal:
        roles = removal_roles(what, visit.settings, visit.facts, visit.catalog)
        return Goal(visit.settings.without_request(), remove=roles)

    return _changing("remove", goal_of)


def rollback_job() -> Job:
    def goal_of(visit: Visit) -> Goal:
        if visit.settings.names_a_stack and _STILL_ASKED not in visit.result.notes:
            visit.result.notes.append(_STILL_ASKED)
        return recorded_goal(visit)

    return replace(_changing("rollback", goal_of), locked=True)


def _changing(name: str, goal_of: Callable[[Visit], Goal]) -> Job:
    def work(visit: Visit) -> None:
        try:
            converged = converge(visit, goal_of)
        except ChangeError:
            restore(visit)
            raise
        if converged:
            failed = visit.facts.change_failed or visit.facts.first_boot_result.startswith("failed")
            if failed and not visit.options.check:
                visit.ask_runtime("gp_forget_failures")
            settle_reboot(visit, converged)
            if visit.options.verify and not visit.options.check and not visit.result.blocked:
                check_host(visit, converged.goal.settings, converged.stack)

    return Job(name, work, partial(converge, goal_of=goal_of, download_only=True), verifies=True)


def _verify(visit: Visit) -> None:
    result, settings = visit.result, visit.settings
    packages: Lock = {}
    if not settings.names_a_stack:
        # With nothing asked, the host is held against what it has.
        found = lock_of(settings, visit.facts, visit.catalog)
        settings, packages = found.over(settings), found.packages
    resolution = resolve(settings, visit.facts, visit.catalog)
    result.stack = resolution.stack.versions
    result.findings += overridden(resolution.findings, settings.allow)
    result.findings += [unsettled_change(visit)] if visit.facts.change else []
    if resolution.stack.roles or settings.roles:
        check_host(visit, settings, locked_stack(resolution.stack, packages))
    elif result.blocked:
        result.status = "failed"
    else:
        result.status = "skipped"
        result.notes.append(
            resolution.skipped
            or _only_the_distributions(visit, "checks")
            or "Nothing is installed, and nothing was asked for."
        )


def _only_the_distributions(visit: Visit, verb: str) -> str:
    found = survey(visit.facts, visit.catalog)
    builds = " and ".join(
        f"{TITLES[toolkit]} {found.versions[toolkit]}" for toolkit in found.from_distribution
    )
    return (
        builds and f"The host has the distribution's {builds}, and gpuprov {verb} only the vendors' releases."
    )


def _status(visit: Visit) -> None:
    result, facts = visit.result, visit.facts
    result.survey = found = survey(facts, visit.catalog)
    result.stack, result.reboot_required = found.versions, bool(found.reboot_reasons)
    findings = list(diagnose(visit.settings, facts, visit.catalog))
    if found.reboot_reasons:
        findings.append(caution("reboot-required", f"a reboot is owed: {'; '.join(found.reboot_reasons)}"))
    if facts.change:
        # Any other remedy, a reboot above all, would be wrong in the middle of a change.
        findings, result.reboot_required = [unsettled_change(visit)], False
    if facts.change_failed:
        findings.insert(0, refusal("change-failed", "the last change failed, and left the stack incomplete"))
    if facts.first_boot_result.startswith("failed"):
        findings.append(refusal("first-boot-failed", f"first boot: {facts.first_boot_result}"))
    elif facts.first_boot_result:
        result.notes.append(f"First boot: {facts.first_boot_result}")
    result.findings += overridden(findings, visit.settings.allow)
    result.status = "failed" if result.blocked else "ok"


def _lock(visit: Visit) -> None:
    result = visit.result
    if visit.facts.change:
        unsettled = unsettled_change(visit)
        result.findings.append(blocker(unsettled.code, unsettled.message, unsettled.remedy))
        result.status = "refused"
        return
    result.stack = survey(visit.facts, visit.catalog).versions
    lock = lock_of(visit.settings, visit.facts, visit.catalog)
    if lock.packages:
        result.lock = lock
    else:
        result.status = "skipped"
        result.notes.append(_only_the_distributions(visit, "locks") or "No GPU stack is installed.")


VERIFY = Job("verify", _verify, verifies=True)
STATUS = Job("status", _status)
LOCK = Job("lock", _lock)
