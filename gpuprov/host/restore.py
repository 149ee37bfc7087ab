"""The way back: the stacks that a host has recorded, and their return after a failed change."""

from collections import ChainMap
from dataclasses import replace
from itertools import dropwhile

from gpuprov.core.codes import codes
from gpuprov.core.errors import HostError, InputError
from gpuprov.core.findings import Finding, blocker, finding_of, warning
from gpuprov.core.frames import Frames
from gpuprov.host.converge import converge
from gpuprov.host.goal import Goal
from gpuprov.host.history import read_history
from gpuprov.host.result import HostResult
from gpuprov.host.session import Session
from gpuprov.packages.lockfile import HostLock, parse_locks
from gpuprov.packages.locking import earliest_of

_LAST_WHOLE = "/var/lib/gpuprov/restore.yml"
_NEVER_OVERRIDDEN = ("foreign-removal", "package-held", "disk-space", "read-only")
_OTHER_VERSIONS = "`rollback --allow package-missing` takes the versions that can be had."


def recorded_goal(session: Session) -> Goal:
    """An interrupted rollback's goal; else the last whole stack; else that before the last change."""
    frames = session.ask_runtime("gp_report_way_back")
    return _goal(session, "".join(frames.texts("lock")), frames, restoring="restoring" in frames)


def goal_before(session: Session, start: str) -> Goal:
    """The stack from before the first change whose id begins with `start`."""
    since = list(dropwhile(lambda change: not change.id.startswith(start), read_history(session)))
    if not since:
        raise HostError(
            "no-rollback", f"this host has no change {start}", "`gpuprov history` lists its changes."
        )
    if not (locks := [change.before for change in since if change.before]):
        raise HostError("no-rollback", f"no change from {since[0].id} on has recorded a stack to go back to")
    return _way_back(session, earliest_of(locks))


def _way_back(session: Session, lock: HostLock) -> Goal:
    # A rollback restores packages, and must not configure Docker or containerd unasked.
    return Goal.of_lock(lock, replace(session.settings.without_request(), container_runtime=("none",)))


def _last_whole_stack(session: Session) -> Goal:
    goal = _goal(session, _LAST_WHOLE, session.ask_runtime("gp_report_file", _LAST_WHOLE), restoring=True)
    # A package that is also unpacked elsewhere is listed first where it is installed.
    return replace(goal, command="restore", exact=dict(ChainMap(*map(dict, goal.lock.values()))))


def _goal(session: Session, path: str, frames: Frames, *, restoring: bool) -> Goal:
    text = "".join(f"{line}\n" for line in frames.texts("line"))
    if not text:
        raise HostError("no-rollback", "gpuprov has recorded no earlier stack on this host")
    try:
        (lock,) = parse_locks(text, path).values()
    except InputError as error:
        raise HostError("record-format", str(error)) from error
    return replace(_way_back(session, lock), restoring=restoring, recorded_as=text)


def restore(session: Session) -> None:
    """Follows a failed change, and adds what came of it to the findings."""
    session.phase("restoring the previous stack")
    # The host ran this stack before the change, so the catalog's blockers do not stop its restore.
    allow = (*session.settings.allow, *(code for code in codes() if code not in _NEVER_OVERRIDDEN))
    undoing = replace(
        session,
        settings=replace(session.settings, allow=allow),
        options=replace(session.options, update=False, wait=0),
        result=HostResult(session.host.name),
    )
    try:
        if not undoing.probe().change_failed:
            return
        if converge(undoing, _last_whole_stack):
            undoing.ask(undoing.with_runtime("gp_clear_failures\ngp_forget_return"))
    except HostError as error:
        undoing.result.findings.append(finding_of(error))
    session.result.findings.append(_verdict(session, undoing))
    session.result.stack = undoing.result.stack


def _verdict(session: Session, undoing: Session) -> Finding:
    if reasons := "; ".join(finding.message for finding in undoing.result.findings if finding.blocks):
        failure = blocker("restore-failed", f"the previous stack could not be brought back: {reasons}")
        if any(finding.code == "package-missing" for finding in undoing.result.findings):
            failure = replace(failure, remedy=f"{failure.remedy} {_OTHER_VERSIONS}")
        if stranded := undoing.ask(undoing.with_runtime("gp_pm_broken | gp_relay name")).texts("name"):
            remedy = (
                f"{failure.remedy} Until then apt installs nothing, as {', '.join(stranded)} lacks the stack."
            )
            return blocker(failure.code, failure.message, remedy)
        return failure
    now = undoing.facts.packages
    moved = [change for change in session.result.packages if change.old]
    if lost := [
        change.name for change in moved if change.name not in now or now[change.name].version != change.old
    ]:
        message = f"the previous stack is back, but for {', '.join(lost)}"
        return warning("restored", message, "Install those by hand, if you need them as they were.")
    return warning("restored", "the previous stack is back" if moved else "what had arrived was taken off")
