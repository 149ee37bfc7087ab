"""Brings one host to a goal: plan.py's phases, then download, commit and confirm."""

from collections.abc import Callable, Sequence

from gpuprov.core.errors import HostError, UnreachableError
from gpuprov.core.findings import Finding, warning
from gpuprov.host import change
from gpuprov.host.busy import take_out, will_reboot
from gpuprov.host.diffs import pin_changes
from gpuprov.host.download import download
from gpuprov.host.goal import Converged, Goal
from gpuprov.host.plan import Plan, close_scratch, make_plan, sets_of
from gpuprov.host.rehearsal import Rehearsal
from gpuprov.host.result import Change
from gpuprov.host.session import Session
from gpuprov.host.testing import run_tests
from gpuprov.packages.lockfile import dump_locks
from gpuprov.packages.locking import lock_before
from gpuprov.steps.program import Program
from gpuprov.steps.transaction import PackageSet

_ATTEMPTS = 4


def converge(
    session: Session, goal_of: Callable[[Session], Goal], *, download_only: bool = False
) -> Converged | None:
    """Sets the result's status. Gives None unless the host now meets the goal."""
    result = session.result
    earlier = list(result.findings)
    failed_builds: list[change.BuildError] = []
    for _ in range(_ATTEMPTS):
        result.findings = list(earlier)
        if session.facts.change and not _settle_earlier_change(
            session, goal_of, download_only, failed_builds
        ):
            return None
        earlier = list(result.findings)
        plan = make_plan(session, goal_of(session))
        if plan is None or plan.rehearsal is None:
            return plan.converged if plan else None
        if session.options.check:
            result.status = "pending"
            close_scratch(session)
            return None
        _refuse_same_build(session, plan.rehearsal, failed_builds)
        if _moved_since_probe(session, plan.rehearsal) or (result.packages and _waited_for_packages(session)):
            session.probe()
            continue
        is_ahead = download_only and not session.options.download_only
        download(session, plan.rehearsal, list(plan.steps), is_ahead=is_ahead)
        if download_only:
            result.status = "pending"
            close_scratch(session)
            return None
        if _refused_as_busy(session, plan.rehearsal.changing_sets, plan.rehearsal.disturbed_trees):
            close_scratch(session)
            return None
        if _commit(session, plan, plan.rehearsal):
            _confirm(session, plan.rehearsal.program)
            return plan.converged
        session.probe()
    raise HostError("host-busy", f"the host's packages changed under each of {_ATTEMPTS} rehearsals")


def _settle_earlier_change(
    session: Session,
    goal_of: Callable[[Session], Goal],
    download_only: bool,
    failed_builds: list[change.BuildError],
) -> bool:
    result = session.result
    if session.options.check or download_only:
        result.findings.append(unsettled_change(session))
        result.status = "pending"
        return False
    # On a cluster, jobs start by themselves after the boot that follows a power cut.
    if session.facts.change == "unfinished" and _refused_as_busy(session, sets_of(session, goal_of(session))):
        return False
    try:
        change.rejoin(session)
    except HostError as error:
        if isinstance(error, UnreachableError) or session.changing or error.code == "host-busy":
            raise
        if isinstance(error, change.BuildError):
            failed_builds.append(error)
        # Only a warning, because this request may be what repairs that failure.
        result.findings.append(warning(error.code, f"an earlier change failed: {error.message}"))
    result.status = "changed"
    result.notes.append("An earlier change was seen to its end first.")
    session.probe()
    return True


def _refuse_same_build(
    session: Session, rehearsal: Rehearsal, failed_builds: Sequence[change.BuildError]
) -> None:
    """A build takes minutes, so one that has just failed is not started again for the same packages."""
    arriving = {(name, each.version) for name, each in rehearsal.solution.arriving.items()}
    for error in failed_builds:
        if arriving and arriving <= error.packages:
            result = session.result
            result.findings = [each for each in result.findings if not each.message.endswith(error.message)]
            close_scratch(session)
            raise error


def unsettled_change(session: Session) -> Finding:
    if session.facts.change == "running":
        return warning("change-running", "a change is under way, so the host's state says little")
    return warning("change-unfinished", "a change was cut short, so the host's state says little")


def _moved_since_probe(session: Session, rehearsal: Rehearsal) -> bool:
    """What must be purged was decided from the probe, and the commit compares only with the pick."""
    _, probed = rehearsal.program.transaction.rules_on(session.facts)
    return probed.packages != rehearsal.picked.facts.packages


def _waited_for_packages(session: Session) -> bool:
    """What was rehearsed while another process changed packages is out of date."""
    return "waiting" in session.ask_runtime("gp_await_package_lock")


def _refused_as_busy(session: Session, sets: Sequence[PackageSet], trees: Sequence[str] = ()) -> bool:
    """Asked again just before the change, since a download can take an hour."""
    if not take_out(session, sets, trees, rebooting=will_reboot(session, sets)):
        session.result.status, session.result.packages, session.result.changes = "refused", [], []
    return session.result.blocked


def _commit(session: Session, plan: Plan, rehearsal: Rehearsal) -> bool:
    """False when the host's packages have moved since the rehearsal, and nothing began."""
    result, goal, program = session.result, plan.converged.goal, rehearsal.program
    pinned = [each.name for each in program.transaction.sets if each.packages.pin]
    changing, moving = [each.name for each in rehearsal.changing_sets], rehearsal.solution.moving
    before = lock_before(pinned, changing, moving, session.settings, session.facts, session.catalog)
    recorded = (
        "" if goal.restoring or goal.adopting or not pinned else dump_locks({session.host.name: before})
    )
    session.phase("changing")
    changed = change.commit(session, rehearsal, recorded, goal)
    if changed is None:
        return False
    result.changes = pin_changes(rehearsal, session.facts) + [
        plan.steps.get(index) or Change(call.step.role, call.step.title, call.subject)
        for index, call in enumerate(program.calls)
        if index in changed
    ]
    result.status = "changed"
    return True


def _confirm(session: Session, program: Program) -> None:
    session.phase("confirming")
    session.probe()
    tests = run_tests(session, program, after_change=True)
    if not tests.passed:
        undone = [
            *(f"the package {name}" for name in tests.packages.unmet),
            *(f"the pins of {owner}" for owner in tests.packages.drifted),
            *(program.calls[index].step.title for index in tests.pending),
        ]
        raise HostError("step-failed", f"still not as asked after the change: {'; '.join(undone)}")
