"""What a request can do without, added as far as the solver allows: optional packages, the old release's."""

from collections.abc import Mapping
from dataclasses import replace

from gpuprov.core.findings import Finding, warning
from gpuprov.host.pick import Picked, RehearsalError
from gpuprov.host.rehearsal import Rehearsal, rehearse
from gpuprov.host.session import Session
from gpuprov.packages.judge import judge_solution
from gpuprov.packages.pick import Missing


def rehearse_with_optional(session: Session, picked: Picked) -> Rehearsal:
    """An optional package that cannot be installed, or that adds to the blockers, is left out."""
    required = {spec.name for _, spec in picked.rules.requirements() if spec.kind != "optional"}
    specs = {spec.name: spec for _, spec in picked.rules.requirements() if spec.name not in required}
    optional = {name: version for name, version in picked.picks.install.items() if name in specs}
    if not optional:
        return rehearse(session, picked)
    whole = _attempt(session, picked)
    if whole and not _blockers(whole):
        return whole
    install = {name: version for name, version in picked.picks.install.items() if name not in optional}
    missing = (*picked.picks.missing, *(Missing(specs[name], is_in_the_way=True) for name in optional))
    bare = replace(picked, picks=replace(picked.picks, install=install, missing=missing))
    return _one_by_one(session, rehearse(session, bare), optional)


def carry_over(session: Session, bare: Rehearsal) -> Rehearsal:
    """Asks again for what the old release had and the new one would not bring."""
    wanted = [name for each in bare.program.transaction.sets for name in each.packages.carry]
    limit = bare.picked.picks.limit
    offered = {name: limit[name] for name in wanted if name in limit and name not in bare.solution.arriving}
    result = bare
    if offered:
        result = _with(session, bare, offered) or _one_by_one(session, bare, offered)
    if dropped := [name for name in wanted if name not in result.solution.arriving]:
        message = f"leaving with the old release, and not to be had with the new one: {', '.join(dropped)}"
        result = replace(result, warnings=(*result.warnings, warning("components-dropped", message)))
    return result


def _one_by_one(session: Session, bare: Rehearsal, offered: Mapping[str, str]) -> Rehearsal:
    possible: dict[str, str] = {}
    for name, version in offered.items():
        if _with(session, bare, {**possible, name: version}):
            possible[name] = version
    # The host's scratch directory holds the last answer, so the one that counts comes last.
    return _with(session, bare, possible) or rehearse(session, bare.picked)


def _with(session: Session, bare: Rehearsal, extras: Mapping[str, str]) -> Rehearsal | None:
    """None if the solver fails, or finds only a way that adds to the blockers."""
    picks = bare.picked.picks
    more = replace(
        picks,
        install={**picks.install, **extras},
        limit={name: version for name, version in picks.limit.items() if name not in extras},
        missing=tuple(each for each in picks.missing if each.spec.name not in extras),
    )
    rehearsal = _attempt(session, replace(bare.picked, picks=more))
    return rehearsal if rehearsal and _blockers(rehearsal) <= _blockers(bare) else None


def _attempt(session: Session, picked: Picked) -> Rehearsal | None:
    try:
        return rehearse(session, picked)
    except RehearsalError:
        return None


def _blockers(rehearsal: Rehearsal) -> set[Finding]:
    return set(judge_solution(rehearsal.picked.rules, rehearsal.picked.facts, rehearsal.solution))
