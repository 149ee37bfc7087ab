"""The blockers in a rehearsed transaction."""

from collections.abc import Iterator

from gpuprov.core.codes import refusal
from gpuprov.core.findings import Finding, blocker
from gpuprov.facts.model import Facts
from gpuprov.host.rehearsal import Rehearsal
from gpuprov.host.space import space_findings
from gpuprov.resolve.resolver import ROLES


def judge(rehearsal: Rehearsal, facts: Facts) -> Iterator[Finding]:
    sets = rehearsal.program.transaction.sets
    ours = {name for each in sets if each.name in facts.sets for name in facts.sets[each.name].packages}
    foreign = [
        name
        for name, row in rehearsal.leaving.items()
        if row.origin == "lost" and name not in ours and not any(each.claims(name) for each in sets)
    ]
    if foreign:
        yield refusal("foreign-removal", f"the change would also remove {', '.join(foreign)}")
    yield from _holds(rehearsal, facts, ours)
    yield from _still_needed(rehearsal)
    for origin in sorted({row.origin for row in rehearsal.arriving.values() if row.origin.startswith("+")}):
        names = ", ".join(name for name, row in rehearsal.arriving.items() if row.origin == origin)
        yield refusal(
            "repository-disabled", f"the repository {origin[1:]} is disabled, and only it has {names}"
        )
    yield from space_findings(rehearsal, facts)


def _holds(rehearsal: Rehearsal, facts: Facts, ours: set[str]) -> Iterator[Finding]:
    """A task may take a package out of a user's set, but not out of a built-in one."""
    transaction = rehearsal.program.transaction
    free = ours - {name for each in transaction.sets for name in each.unwanted if name in rehearsal.arriving}
    for each in transaction.unpinning:
        free = free.difference(each.names) if each.owner in ROLES else free.union(each.names)
    theirs = {name for record in facts.sets.values() for name in record.held_by_others}
    held = sorted(facts.holds & {*rehearsal.arriving, *rehearsal.leaving} - (free - theirs))
    for owner, record in facts.sets.items():
        if pinned := [name for name in held if name in record.packages and name not in theirs]:
            yield refusal(
                "package-held", f"{', '.join(pinned)} must change, and gpuprov pins that for {owner}"
            )
            held = [name for name in held if name not in pinned]
    if held:
        yield refusal(
            "package-held", f"{', '.join(held)} {'is' if len(held) == 1 else 'are'} held, not by gpuprov"
        )


def _still_needed(rehearsal: Rehearsal) -> Iterator[Finding]:
    for each in rehearsal.program.transaction.sets:
        if back := [name for name in each.unwanted if name in rehearsal.arriving]:
            message = f"{', '.join(back)} must be absent, and the rest of the request would install that"
            yield blocker("solver-failed", message, f"Change the task at {each.step.where}, or the request.")
