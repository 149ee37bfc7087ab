"""Asks again for what the old release had and the new one would not bring, as far as the solver allows."""

from collections.abc import Sequence
from dataclasses import replace

from gpuprov.core.findings import warning
from gpuprov.host.pick import RehearsalError
from gpuprov.host.rehearsal import Rehearsal, rehearse
from gpuprov.host.session import Session
from gpuprov.packages.judge import judge_solution


def carry_over(session: Session, bare: Rehearsal) -> Rehearsal:
    """The request itself has been rehearsed, and no extra may stand in its way."""
    wanted = [name for each in bare.program.transaction.sets for name in each.packages.carry]
    offered = [
        name for name in wanted if name in bare.picked.picks.limit and name not in bare.solution.arriving
    ]
    result = bare
    if offered:
        result = _with(session, bare, offered) or _one_by_one(session, bare, offered)
    if dropped := [name for name in wanted if name not in result.solution.arriving]:
        message = f"leaving with the old release, and not to be had with the new one: {', '.join(dropped)}"
        result = replace(result, warnings=(*result.warnings, warning("components-dropped", message)))
    return result


def _one_by_one(session: Session, bare: Rehearsal, offered: Sequence[str]) -> Rehearsal:
    possible: list[str] = []
    for name in offered:
        possible += [name] if _with(session, bare, [*possible, name]) else []
    # The host's scratch directory holds the last answer, so the one that counts comes last.
    return _with(session, bare, possible) or rehearse(session, bare.picked)


def _with(session: Session, bare: Rehearsal, names: Sequence[str]) -> Rehearsal | None:
    """None if the solver fails, or finds only a way that adds to the blockers."""
    picked, picks = bare.picked, bare.picked.picks
    more = replace(
        picks,
        install={**picks.install, **{name: picks.limit[name] for name in names}},
        limit={name: version for name, version in picks.limit.items() if name not in names},
    )
    try:
        rehearsal = rehearse(session, replace(picked, picks=more))
    except RehearsalError:
        return None
    before, after = (
        set(judge_solution(picked.rules, picked.facts, each.solution)) for each in (bare, rehearsal)
    )
    return rehearsal if after <= before else None
