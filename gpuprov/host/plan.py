"""The phases that change nothing: probe, resolve, test, pick, rehearse, judge."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from gpuprov.core.findings import Finding, blocker, overridden, warning
from gpuprov.facts.model import Facts
from gpuprov.host.bundled import judge_bundle, lacking_packages
from gpuprov.host.busy import busy_findings, will_reboot
from gpuprov.host.diffs import package_changes, pin_changes, step_changes
from gpuprov.host.extras import carry_over, rehearse_with_optional
from gpuprov.host.goal import Converged, Goal
from gpuprov.host.judge import judge, judge_essential, judge_scratch, judge_steps
from gpuprov.host.kernel import wanted_kernel
from gpuprov.host.modulefiles import facts_with_modules
from gpuprov.host.pick import RehearsalError, pick_versions
from gpuprov.host.rehearsal import Rehearsal, rehearse_without_packages
from gpuprov.host.result import Change, HostResult
from gpuprov.host.session import Session
from gpuprov.host.testing import Tests, run_tests
from gpuprov.packages.adoption import adoption_stack
from gpuprov.packages.judge import judge_substitutes
from gpuprov.packages.locking import lock_findings, locked_stack, pinned_part
from gpuprov.packages.retirement import still_needed
from gpuprov.resolve.resolver import resolve
from gpuprov.steps.context import program_for
from gpuprov.steps.program import Program
from gpuprov.steps.transaction import PackageSet, Transaction
from gpuprov.vendors.host_state import HostState
from gpuprov.vendors.stack import Stack

_SMALLER = {"full": ("devel", "runtime"), "devel": ("runtime",)}
_WAS_RELAYED = (
    "Nothing was changed. If the host has no route out, add --bundle or --download controller, as before."
)


@dataclass(frozen=True)
class Plan:
    converged: Converged
    rehearsal: Rehearsal | None = None
    """None when there is nothing to do."""
    steps: dict[int, Change] = field(default_factory=dict)


@dataclass(frozen=True)
class _Resolved:
    stack: Stack
    findings: Sequence[Finding]


def make_plan(session: Session, goal: Goal) -> Plan | None:
    """None when the host is refused or passed over, as the result's status then says."""
    plan, result = _make_plan(session, goal), session.result
    is_short = any(each.code == "disk-space" and each.blocks for each in result.findings)
    if is_short and (profile := _profile_that_fits(session, goal)):
        result.findings = [
            replace(each, remedy=f"{each.remedy} Or use --profile {profile}, which fits.")
            if each.code == "disk-space"
            else each
            for each in result.findings
        ]
    return plan


def _profile_that_fits(session: Session, goal: Goal) -> str:
    """The largest of the smaller profiles with a toolkit whose rehearsal finds nothing in the way."""
    if goal.lock or goal.remove or session.supply.bundle or not goal.settings.names_a_stack:
        return ""
    options = replace(session.options, check=True, wait=0)
    for profile in _SMALLER.get(goal.settings.profile, ()):
        trial = replace(session, options=options, result=HostResult(session.host.name, facts=session.facts))
        if _make_plan(trial, replace(goal, settings=replace(goal.settings, profile=profile))):
            close_scratch(trial)
            return profile
    return ""


def _make_plan(session: Session, goal: Goal) -> Plan | None:
    result, allowed = session.result, goal.settings.allow
    if (resolved := _resolve(session, goal)) is None:
        return None
    earlier = list(result.findings)
    result.findings += overridden(resolved.findings, allowed)
    result.findings += _left_out_of_lock(goal, resolved.stack, session.facts)
    plan = Plan(Converged(goal, resolved.stack, compile_goal(session, goal, resolved.stack)))

    tests = run_tests(session, plan.converged.program)
    result.findings += dict.fromkeys(blocker(code, text) for code, text in tests.frames.rows("problem", 2))
    if not tests.passed:
        try:
            plan = _judge(session, plan, tests, _pick_and_rehearse(session, plan.converged.program, tests))
        except RehearsalError as error:
            if "package-missing" in allowed and (smaller := goal.without(error.missing)) != goal:
                left_out = warning("lock-partial", f"no longer to be had: {', '.join(error.missing)}")
                result.findings = [*earlier, left_out]
                return _make_plan(session, smaller)
            # Packages are missing for a release that the catalog refuses. Saying so too would add nothing.
            said = result.blocked and any(finding.blocks for finding in resolved.findings)
            result.findings += judge_scratch(session)
            result.findings += [
                each for each in error.findings if not (said and error.missing and each.blocks)
            ]
    if result.blocked:
        _refuse(session)
        return None
    return plan


def resolved_plan(session: Session, goal: Goal) -> Plan | None:
    """As `make_plan`, up to the Program."""
    if (resolved := _resolve(session, goal)) is None:
        return None
    session.result.findings += overridden(resolved.findings, goal.settings.allow)
    return Plan(Converged(goal, resolved.stack, compile_goal(session, goal, resolved.stack)))


def _resolve(session: Session, goal: Goal) -> _Resolved | None:
    """Reading `session.facts` is what probes the host."""
    result, settings, update = session.result, goal.settings, session.options.update
    if goal.adopting:
        stack = adoption_stack(HostState(session.facts, session.catalog))
        result.stack, result.packages, result.changes = stack.versions, [], []
        return _Resolved(stack, ())
    kernel = wanted_kernel(session, settings.upgrade_kernel)
    resolution = resolve(
        settings,
        facts_with_modules(session, settings.modulefiles),
        session.catalog,
        update=update,
        remove=goal.remove,
        locked=goal.lock,
        kernel=kernel if settings.names_the_kernel else None,
    )
    stack = locked_stack(resolution.stack, goal.lock, session.catalog)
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
    of_lock = lock_findings(stack, goal.lock, HostState(session.facts, session.catalog))
    return _Resolved(stack, (*resolution.findings, *of_lock))


def compile_goal(session: Session, goal: Goal, stack: Stack) -> Program:
    context = session.context(goal.settings, stack)
    session.result.reboot_required = bool(context.reboot_reasons)
    lock = pinned_part(goal.lock, stack)
    program = program_for(context, session.conditions, lock=lock, update=session.options.update)
    session.log.hide(program.secret_urls())
    session.phase("testing")
    transaction = _retire(session, replace(program.transaction, adopted=goal.adopted))
    return replace(program, transaction=transaction)


def _retire(session: Session, transaction: Transaction) -> Transaction:
    """Purges the retiring packages that nothing else on the host needs."""
    if not transaction.retiring:
        return transaction
    relations = session.ask(session.with_runtime("gp_pm_relations | gp_relay relation")).texts("relation")
    needed = still_needed(transaction.retiring, transaction.purge, relations)
    leaving = {name: owner for name, owner in transaction.retiring.items() if name not in needed}
    transaction, sets = (
        replace(transaction, purge={**transaction.purge, **leaving}, retiring={}),
        transaction.sets,
    )
    # What the new release shares with the old is pinned again, and needs no warning.
    kept = {name: user for name, user in needed.items() if not any(each.claims(name) for each in sets)}
    if kept and (transaction.purge or all(each.packages.state == "absent" for each in sets)):
        message = f"kept for {', '.join(sorted(set(kept.values())))}: {', '.join(sorted(kept))}"
        session.result.findings.append(warning("package-kept", message))
    return transaction


def _pick_and_rehearse(session: Session, program: Program, tests: Tests) -> Rehearsal:
    # A key is fetched together with its repository's index.
    if tests.packages.needs_solver or any(program.calls[index].kind == "key" for index in tests.pending):
        rehearsal = carry_over(session, _solve(session, program))
        lacking = lacking_packages(session, rehearsal)
        return _solve_within_bundle(session, program, lacking) if lacking else rehearsal
    return rehearse_without_packages(session, program)


def _solve_within_bundle(session: Session, program: Program, lacking: list[Finding]) -> Rehearsal:
    """The solver's first choice is not in the bundle, which may have another way to meet the request."""
    narrow = replace(program, conditions=replace(program.conditions, only_bundled=True))
    try:
        return carry_over(session, _solve(session, narrow))
    except RehearsalError:
        raise RehearsalError(lacking) from None


def _solve(session: Session, program: Program) -> Rehearsal:
    """Where dnf lacks a dependency, both phases run again with the system's disabled repositories."""
    session.phase("rehearsing")
    program = program.superseding()
    try:
        return rehearse_with_optional(session, pick_versions(session, program))
    except RehearsalError as first:
        if program.transaction.manager != "dnf" or not first.lacks_dependency:
            raise
        wider = replace(program, conditions=replace(program.conditions, spare_repositories=True))
        try:
            return rehearse_with_optional(session, pick_versions(session, wider))
        except RehearsalError as second:
            raise (second if second.lacks_dependency else first) from None


def _judge(session: Session, plan: Plan, tests: Tests, rehearsal: Rehearsal) -> Plan:
    result, facts = session.result, session.facts
    steps = step_changes(tests.frames, rehearsal)
    result.packages = package_changes(rehearsal, facts)
    result.changes = [*pin_changes(rehearsal, facts), *steps.values()]
    found = [*judge(session, rehearsal, steps), *judge_steps(tests.frames, rehearsal)]
    if not (session.options.wait or session.outage.evicts or session.options.download_only):
        sets = rehearsal.changing_sets
        found += busy_findings(session, sets, rehearsal.disturbed_trees, rebooting=will_reboot(session, sets))
    if essential := list(judge_essential(rehearsal)):
        found = [each for each in found if each.code != "foreign-removal"]
    result.findings += [
        *rehearsal.warnings,
        *essential,
        *judge_bundle(session, rehearsal, list(steps)),
        *judge_substitutes(plan.converged.goal.exact, rehearsal.solution),
        *overridden(found, plan.converged.goal.settings.allow),
    ]
    if not (result.packages or result.changes or rehearsal.drifted):
        close_scratch(session)
        return plan
    return Plan(plan.converged, rehearsal, steps)


def _refuse(session: Session) -> None:
    result = session.result
    failed = all(finding.code == "mirror-failed" for finding in result.findings if finding.blocks)
    result.status = "failed" if failed else "refused"
    if not session.conditions.is_relayed and any(each.relayed for each in session.facts.sets.values()):
        result.findings = [
            replace(each, remedy=_WAS_RELAYED) if each.code == "mirror-failed" else each
            for each in result.findings
        ]
    if not session.options.check:
        result.packages, result.changes = [], []
    close_scratch(session)


def sets_of(session: Session, goal: Goal) -> tuple[PackageSet, ...]:
    stack = resolve(goal.settings, session.facts, session.catalog, remove=goal.remove, locked=goal.lock).stack
    return program_for(session.context(goal.settings, stack), session.conditions, lock={}).transaction.sets


def _left_out_of_lock(goal: Goal, stack: Stack, facts: Facts) -> list[Finding]:
    installed = {name: package.version for name, package in facts.packages.items()}
    return [
        warning("lock-partial", f"the lock's {role} is not reproduced: that role does not run on this host")
        for role, packages in goal.lock.items()
        if role not in (*stack.roles, *stack.sets) and not packages.items() <= installed.items()
    ]


def close_scratch(session: Session) -> None:
    """The shell's own trap would remove the directory only after the controller has gone."""
    session.ask_runtime("gp_close_scratch")
