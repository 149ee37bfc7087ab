"""Brings one host to a goal: plan, download, commit, confirm."""

from collections.abc import Callable, Sequence

from gpuprov.catalog.lockfile import dump_locks, lock_before
from gpuprov.core.errors import HostError, UnreachableError
from gpuprov.core.findings import Finding, overridden
from gpuprov.fleet import change
from gpuprov.fleet.busy import busy_findings
from gpuprov.fleet.codes import caution
from gpuprov.fleet.diffs import pin_changes
from gpuprov.fleet.goal import Converged, Goal
from gpuprov.fleet.planning import Plan, leave, make_plan, pending, run_tests, sets_of
from gpuprov.fleet.rehearsal import Rehearsal
from gpuprov.fleet.result import Change
from gpuprov.fleet.visit import Visit
from gpuprov.steps.transaction import PackageSet

_ATTEMPTS = 4


def converge(
    visit: Visit, goal_of: Callable[[Visit], Goal], *, download_only: bool = False
) -> Converged | None:
    """Sets the result's status. Gives None unless the host now meets the goal."""
    result = visit.result
    earlier = list(result.findings)
    failed_builds: list[change.BuildError] = []
    for _ in range(_ATTEMPTS):
        result.findings = list(earlier)
        if visit.facts.change and not _settle_earlier_change(visit, goal_of, download_only, failed_builds):
            return None
        earlier = list(result.findings)
        plan = make_plan(visit, goal_of(visit))
        if plan is None or plan.rehearsal is None:
            return plan.converged if plan else None
        if visit.options.check:
            result.status = "pending"
            leave(visit)
            return None
        _refuse_same_build(visit, plan.rehearsal, failed_builds)
        if result.packages and _waited_for_packages(visit):
            visit.probe()
            continue
        change.download(visit, plan.rehearsal)
        if download_only:
            leave(visit)
            return None
        if _refused_as_busy(visit, plan.rehearsal.changing_sets):
            leave(visit)
            return None
        if _commit(visit, plan, plan.rehearsal):
            return plan.converged
        visit.probe()
    raise HostError("host-busy", f"the host's packages changed under each of {_ATTEMPTS} rehearsals")


def _settle_earlier_change(
    visit: Visit,
    goal_of: Callable[[Visit], Goal],
    download_only: bool,
    failed_builds: list[change.BuildError],
) -> bool:
    result = visit.result
    if visit.options.check or download_only:
        result.findings.append(unsettled_change(visit))
        result.status = "pending"
        return False
    # On a cluster, jobs start by themselves after the boot that follows a power cut.
    if visit.facts.change == "unfinished" and _refused_as_busy(visit, sets_of(visit, goal_of(visit))):
        return False
    try:
        change.rejoin(visit)
    except HostError as error:
        if isinstance(error, UnreachableError) or visit.changing or error.code == "host-busy":
            raise
        if isinstance(error, change.BuildError):
            failed_builds.append(error)
        # The request may be the very way out of that failure.
        result.findings.append(caution(error.code, f"an earlier change failed: {error.message}"))
    result.status = "changed"
    result.notes.append("An earlier change was seen to its end first.")
    visit.probe()
    return True


def _refuse_same_build(
    visit: Visit, rehearsal: Rehearsal, failed_builds: Sequence[change.BuildError]
) -> None:
    """A build takes minutes, so one that has just failed is not started again for the same packages."""
    arriving = {(row.name, row.version) for row in rehearsal.arriving.values()}
    for error in failed_builds:
        if arriving and arriving <= error.packages:
            result = visit.result
            result.findings = [each for each in result.findings if not each.message.endswith(error.message)]
            leave(visit)
            raise error


def unsettled_change(visit: Visit) -> Finding:
    if visit.facts.change == "running":
        return caution("change-running", "a change is under way, so the host's state says little")
    return caution("change-unfinished", "a change was cut short, so the host's state says little")


def _waited_for_packages(visit: Visit) -> bool:
    """What was rehearsed while another process changed packages is out of date."""
    return "waiting" in visit.ask_runtime("gp_await_package_lock")


def _refused_as_busy(visit: Visit, sets: Sequence[PackageSet]) -> bool:
    """Asked again just before the change, since a download can take an hour."""
    if "gpu-busy" not in visit.settings.allow or visit.options.wait:
        found = busy_findings(visit, sets, wait=visit.options.wait)
        visit.result.findings += [
            each for each in overridden(found, visit.settings.allow) if each not in visit.result.findings
        ]
    if visit.result.blocked:
        visit.result.status, visit.result.packages, visit.result.changes = "refused", [], []
    return visit.result.blocked


def _commit(visit: Visit, plan: Plan, rehearsal: Rehearsal) -> bool:
    result, goal, program = visit.result, plan.converged.goal, rehearsal.program
    pinned = [each.name for each in program.transaction.sets if each.packages.pin]
    changing, moving = (
        [each.name for each in rehearsal.changing_sets],
        {*rehearsal.arriving, *rehearsal.leaving},
    )
    before = lock_before(pinned, changing, moving, visit.settings, visit.facts, visit.catalog)
    recorded = "" if goal.restoring or not pinned else dump_locks({visit.host.name: before})
    visit.phase("changing")
    changed = change.commit(visit, rehearsal, recorded)
    if changed is None:
        return False
    result.changes = pin_changes(rehearsal, visit.facts) + [
        plan.steps.get(index) or Change(call.step.role, call.step.title, call.subject)
        for index, call in enumerate(program.calls)
        if index in changed
    ]
    result.status = "changed"
    visit.phase("confirming")
    visit.probe()
    tests = run_tests(visit, program, confirming=True)
    if undone := [*tests.block("packages"), *(program.calls[i].step.title for i in pending(tests, program))]:
        raise HostError("step-failed", f"still not as asked after the change: {'; '.join(undone)}")
    return True
