"""Describes a host, and what is asked of it, for a bundle. Nothing on the host changes."""

from dataclasses import replace

from gpuprov.bundle.listings import installed_packages
from gpuprov.bundle.order import Order, carried
from gpuprov.bundle.request import Change, Description, Needs
from gpuprov.core.errors import HostError
from gpuprov.core.findings import warning
from gpuprov.core.wording import listed
from gpuprov.downloads.access import Login
from gpuprov.host.goal import Goal
from gpuprov.host.plan import close_scratch, compile_goal, resolved_plan
from gpuprov.host.relay import wheel_requests
from gpuprov.host.session import Session
from gpuprov.host.sources import sources_of
from gpuprov.host.testing import run_tests
from gpuprov.packages.locking import gpu_ids, lock_of, locked_stack
from gpuprov.resolve.resolver import resolve
from gpuprov.steps.kinds.venv import Venv
from gpuprov.steps.program import Program
from gpuprov.vendors.installed import installed_stack


def describe(session: Session, goal: Goal, *, offline: bool) -> None:
    """Sets the result's description, unless the host is refused or skipped."""
    result, facts = session.result, session.facts
    if facts.change:
        raise HostError(f"change-{facts.change}", "a change has not ended, so the host's state says little")
    if offline and goal.settings.upgrade_kernel == "newest":
        message = "only a repository knows the newest kernel"
        raise HostError("bundle-impossible", message, "Give --upgrade-kernel the release that you want.")
    plan = resolved_plan(session, goal)
    if result.blocked:
        result.status = "refused"
    if result.blocked or plan is None:
        return
    order = Order(
        installed_stack(facts, session.catalog).os,
        gpu_ids(facts, session.catalog),
        dict(result.stack),
        carried(replace(goal.settings, upgrade_kernel=session.kernel)),
        {role: dict(packages) for role, packages in goal.lock.items()},
        session.options.update,
    )
    result.description = _description(session, order, plan.converged.program)


def _description(session: Session, order: Order, program: Program) -> Description:
    tests, manager = run_tests(session, program), program.transaction.manager
    for code, message in tests.frames.rows("problem", 2):
        raise HostError(code, message)
    secret = [each.step for each in program.calls if isinstance(each.step.action, Venv)]
    for step in (*secret, *(step for step, _ in program.transaction.repositories)):
        if step.secret:
            raise HostError("bundle-impossible", f"{step.where} has no_log, and a bundle would show its URL")
    wheels = dict(wheel_requests(session, program, tests.pending))
    logins = [login for some in wheels.values() for login in some]
    needs = Needs("apt" if manager == "apt" else "dnf", wheels=tuple(wheels))
    if not tests.packages.needs_solver:
        return Description(order, needs, logins=tuple(logins))
    change, back = _change(session, program, logins), _way_back(session)
    if change.local:
        message = f"nothing is bundled from {listed(list(change.local))}, which only the host can read"
        session.warn(warning("source-unbundled", message))
    way_back = _change(session, back, logins) if back else None
    installed = {
        name: package.versions
        for each in filter(None, (back, program))
        for name, package in each.transaction.rules_on(session.facts)[1].packages.items()
    }
    # The boot in which a set last changed says nothing about packages, and would tell like hosts apart.
    sets = {name: replace(record, changed_in_boot="") for name, record in session.facts.sets.items()}
    lines = session.ask(session.with_runtime("gp_pm_describe | gp_relay line")).texts("line")
    needs = replace(
        needs,
        installed=installed,
        holds=tuple(sorted(session.facts.holds - session.facts.pins.keys())),
        sets=sets,
        change=change,
        way_back=way_back,
    )
    return Description(order, needs, tuple(installed_packages(manager, lines)), tuple(logins))


def _change(session: Session, program: Program, logins: list[Login]) -> Change:
    """Adds its sources' logins to `logins`."""
    program = replace(program, conditions=replace(program.conditions, spare_repositories=True))
    body = f"set -e\ngp_open_scratch\n{program.open_sources()}\ngp_pm_sources"
    found = sources_of(program, session.ask(program.standalone(body)))
    close_scratch(session)
    logins += found.logins
    rules, _ = program.transaction.rules_on(session.facts)
    # A host takes no key for its own repositories from a bundle.
    sources = (each if each.repository else replace(each, keys=()) for each in found.sources)
    return Change(rules, tuple(sources), found.local)


def _way_back(session: Session) -> Program | None:
    """The program of a rollback to the stack that the host has now."""
    facts, catalog = session.facts, session.catalog
    lock = lock_of(session.settings, facts, catalog)
    if not lock.packages:
        return None
    goal = Goal.of_lock(lock, session.settings.without_request())
    stack = locked_stack(resolve(goal.settings, facts, catalog, locked=goal.lock).stack, goal.lock, catalog)
    quiet = replace(
        session, result=replace(session.result, findings=[]), options=replace(session.options, update=False)
    )
    return compile_goal(quiet, goal, stack)
