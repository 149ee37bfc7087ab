"""`adopt`: pins what a host has, and finds the variables with which `apply` leaves it so."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import product

from gpuprov.core.findings import blocker, warning
from gpuprov.core.settings import SETTINGS, Settings
from gpuprov.core.wording import first_few
from gpuprov.host.converge import converge, unsettled_change
from gpuprov.host.goal import Goal
from gpuprov.host.plan import compile_goal
from gpuprov.host.result import HostResult
from gpuprov.host.session import Session
from gpuprov.inventory.layer import PREFIX
from gpuprov.packages.adoption import describing_settings, lockstep_moves
from gpuprov.packages.convergence import divergence
from gpuprov.packages.lockfile import DRIVER_SETTINGS
from gpuprov.resolve.resolver import resolve
from gpuprov.vendors.host_state import HostState
from gpuprov.vendors.installed import installed_stack

_NAMED = 6
_FOLLOWS_KERNEL = "NVIDIA's driver has precompiled modules and must follow its kernel, so it is not pinned."


def adopt(session: Session) -> None:
    result, host = session.result, HostState(session.facts, session.catalog)
    if session.facts.change:
        # To finish that change would move packages.
        unsettled = unsettled_change(session)
        result.findings.append(blocker(unsettled.code, unsettled.message, unsettled.remedy))
        result.status = "refused"
        return
    if not installed_stack(session.facts, session.catalog).packages:
        result.status = "skipped"
        result.notes.append("No GPU stack is installed from the vendors' packages.")
        return
    result.notes += [_FOLLOWS_KERNEL] if host.nvidia_driver.follows_kernel else []
    described = describing_settings(host)
    converge(session, lambda _: Goal(_bare(session.settings), command="adopt", adopting=True))
    if not result.failed:
        _describe(session, described)


def _bare(settings: Settings) -> Settings:
    return replace(settings.without_request(), amd_driver="auto", nvidia_driver="auto")


def _describe(session: Session, described: Mapping[str, object]) -> None:
    """Tries each profile and driver setting, and keeps the first with which `apply` would do least."""
    tried = []
    for values in _ways_to_say(described):
        blockers, packages = _left_to_do(session, _bare(session.settings).overlaid(values))
        tried.append((blockers, packages, values))
        if not (blockers or packages):
            break
    blockers, packages, values = min(tried, key=lambda one: (len(one[0]), len(one[1])))
    session.result.variables = {
        PREFIX + name: list(value) if isinstance(value, tuple) else value
        for name, value in values.items()
        if value != SETTINGS[name].default
    }
    would = [f"be refused ({', '.join(blockers)})"] if blockers else []
    would += [f"add or change {first_few(packages, _NAMED, ', ')}"] if packages else []
    if would:
        message = f"with the variables that describe it, `apply` would {', and would '.join(would)}"
        session.result.findings.append(warning("adoption-inexact", message))


def _ways_to_say(described: Mapping[str, object]) -> Iterator[dict[str, object]]:
    drivers = {name: described[name] for name in DRIVER_SETTINGS if name in described}
    profiles = ("full", "devel", "runtime") if described.keys() & {"rocm", "cuda"} else ("full",)
    # A driver alone is asked for by its version, and `keep` would ask for nothing.
    kept: dict[str, object] = dict.fromkeys(drivers, "keep")
    ways = [drivers, kept] if len(profiles) > 1 else [drivers]
    for way, profile in product(ways, profiles):
        yield {**described, **way, "profile": profile}


def _left_to_do(session: Session, settings: Settings) -> tuple[list[str], list[str]]:
    """The blockers of this request, and the packages that it would move."""
    resolution = resolve(settings, session.facts, session.catalog)
    quiet = replace(session, result=HostResult(session.host.name, facts=session.facts))
    transaction = compile_goal(quiet, Goal(settings), resolution.stack).transaction
    blockers = list(dict.fromkeys(each.code for each in resolution.findings if each.blocks))
    rules, facts = transaction.rules_on(session.facts)
    return blockers, list(dict.fromkeys([*divergence(rules, facts).unmet, *lockstep_moves(rules, facts)]))
