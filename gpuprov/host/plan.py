"""What it would take to bring one host to a goal, and all that speaks against it. Nothing is changed."""

import time
from dataclasses import dataclass, field, replace

from gpuprov.core.codes import caution, refusal
from gpuprov.core.findings import Finding, overridden
from gpuprov.core.frames import Frames
from gpuprov.core.runtime import in_one_write
from gpuprov.facts.model import Facts
from gpuprov.host.busy import busy_findings
from gpuprov.host.diffs import package_changes, pin_changes, step_changes
from gpuprov.host.goal import Converged, Goal
from gpuprov.host.judge import judge
from gpuprov.host.rehearsal import Rehearsal, RehearsalError, rehearse, settled
from gpuprov.host.result import Change
from gpuprov.host.session import Session
from gpuprov.packages.lockfile import locked_stack
from gpuprov.resolve.resolver import resolve
from gpuprov.steps.context import program_for
from gpuprov.steps.program import Program
from gpuprov.steps.transaction import PackageSet
from gpuprov.vendors.stack import Stack


@dataclass(frozen=True)
class Plan:
    converged: Converged
    rehearsal: Rehearsal | None = None
    """None when there is nothing to do."""
    steps: dict[int, Change] = field(default_factory=dict)


def make_plan(session: Session, goal: Goal) -> Plan | None:
    """None when the host is refused or passed over, as the result's status then says."""
    result, facts, settings = session.result, session.facts, goal.settings
    resolution = resolve(settings, facts, session.catalog, update=session.options.update, remove=goal.remove)
    stack = locked_stack(resolution.stack, goal.lock)
    result.stack, result.packages, result.changes = stack.versions, [], []
    result.notes += [
        note for note in (*resolution.notes, resolution.skipped) if note and note not in result.notes
    ]
    if resolution.skipped and not settings.roles:
        result.status = "skipped"
        return None
    if not (stack.roles or stack.removals) and any(finding.blocks for finding in resolution.findings):
        result.findings += resolution.findings
        result.status = "refused"
        return None
    earlier = list(result.findings)
    result.findings += overridden(resolution.findings, settings.allow)
    result.findings += _left_out_of_lock(goal, stack, facts)
    context = session.context(settings, stack)
    result.reboot_required = bool(context.reboot_reasons)
    program = program_for(context, session.conditions, lock=goal.lock, update=session.options.update)
    program = replace(program, transaction=replace(program.transaction, adopted=goal.adopted))
    session.phase("testing")
    program = settled(session, program)
    tests = run_tests(session, program)
    result.findings += dict.fromkeys(refusal(code, message) for code, message in tests.rows("problem", 2))
    plan = Plan(Converged(goal, stack, program))
    if tests.block("packages") or pending(tests, program):
        try:
            plan = _rehearsed(session, plan, tests)
        except RehearsalError as error:
            if "package-missing" in settings.allow and (smaller := goal.without(error.missing)) != goal:
                left_out = caution("lock-partial", f"no longer to be had: {', '.join(error.missing)}")
                result.findings = [*earlier, left_out]
                return make_plan(session, smaller)
            # What the catalog has refused, the index need not be blamed for as well.
            said = result.blocked and any(finding.blocks for finding in resolution.findings)
            result.findings += [
                each for each in error.findings if not (said and error.missing and each.blocks)
            ]
    if result.blocked:
        failed = all(finding.code == "mirror-failed" for finding in result.findings if finding.blocks)
        result.status = "failed" if failed else "refused"
        if not session.options.check:
            result.packages, result.changes = [], []
        leave(session)
        return None
    return plan


def sets_of(session: Session, goal: Goal) -> tuple[PackageSet, ...]:
    stack = resolve(goal.settings, session.facts, session.catalog, remove=goal.remove).stack
    return program_for(session.context(goal.settings, stack), session.conditions, lock={}).transaction.sets


def _left_out_of_lock(goal: Goal, stack: Stack, facts: Facts) -> list[Finding]:
    installed = {name: package.version for name, package in facts.packages.items()}
    return [
        caution("lock-partial", f"the lock's {role} is not reproduced: that role does not run on this host")
        for role, packages in goal.lock.items()
        if role not in stack.roles and not packages.items() <= installed.items()
    ]


def _rehearsed(session: Session, plan: Plan, tests: Frames) -> Plan:
    result, facts, program = session.result, session.facts, plan.converged.program
    needs_a_key = any(program.calls[index].kind == "key" for index in pending(tests, program))
    unmet = any(text.startswith("unmet") for text in tests.block("packages"))
    rehearsal = rehearse(session, program, solve=needs_a_key or unmet)
    steps = step_changes(tests, rehearsal)
    result.packages = package_changes(rehearsal, facts)
    result.changes = [*pin_changes(rehearsal, facts), *steps.values()]
    found = list(judge(rehearsal, facts))
    if not session.options.wait:
        found += busy_findings(session, rehearsal.changing_sets)
    result.findings += overridden(found, plan.converged.goal.settings.allow)
    if not (result.packages or result.changes or rehearsal.drifted):
        leave(session)
        return plan
    return Plan(plan.converged, rehearsal, steps)


def run_tests(session: Session, program: Program, *, confirming: bool = False) -> Frames:
    """The packages are tested as the last probe saw them."""
    means = "" if confirming else program.transaction.means()
    tomorrow = f"GP_TOMORROW={time.time() + 86400:.0f}\n"
    return session.ask(program.standalone(means + tomorrow + in_one_write(program.all_tests())))


def pending(tests: Frames, program: Program) -> list[int]:
    """A test that did not report has not passed."""
    return [index for index in range(len(program.calls)) if f"{index}\tok" not in tests.texts("step")]


def leave(session: Session) -> None:
    """Removes the scratch state now: the shell's own trap would run only after the controller has gone."""
    session.ask_runtime("gp_close_scratch")
