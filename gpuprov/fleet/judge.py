"""The blockers in a rehearsed transaction."""

from collections import Counter
from collections.abc import Iterator

from gpuprov.catalog.resolve import ROLES
from gpuprov.core.findings import Finding, blocker
from gpuprov.core.sizes import human_size
from gpuprov.facts.model import Facts
from gpuprov.fleet.codes import refusal
from gpuprov.fleet.rehearsal import BOOT, CACHE, Rehearsal

# A new initramfs is written beside the old one.
_BOOT_BYTES = 100 * 2**20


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
    yield from _space(rehearsal)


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


def _space(rehearsal: Rehearsal) -> Iterator[Finding]:
    transaction = rehearsal.program.transaction
    location = {each.name: each.packages.location for each in transaction.sets}
    owner = {name: set_name for set_name, members in rehearsal.members.items() for name in members}
    needs: Counter[str] = Counter()
    for name, row in rehearsal.arriving.items():
        needs[CACHE] += row.download_bytes
        needs[location.get(owner.get(name, ""), "/usr")] += row.installed_bytes
    for name, row in rehearsal.leaving.items():
        needs[location.get(transaction.purge.get(name, ""), "/usr")] -= row.installed_bytes
    needs[CACHE] -= 1024 * int("".join(rehearsal.frames.texts("cached")) or 0)
    if any(each.packages.boot_space for each in rehearsal.changing_sets):
        needs[BOOT] += _BOOT_BYTES
    disks: dict[str, list[tuple[str, list[str]]]] = {}
    for path, device, line in rehearsal.frames.rows("space", 3):
        disks.setdefault(device, []).append((path, line.split(None, 5)))
    for places in disks.values():
        *_, free_kilobytes, _, mount = places[0][1]
        paths = [path for path, _ in places if needs[path] > 0]
        # The download is complete before anything leaves, so what leaves makes no room for it.
        installing = sum(needs[path] for path, _ in places if path != CACHE)
        needed = max(installing, 0) + sum(needs[path] for path in paths if path == CACHE)
        if free_kilobytes.isdigit() and needed > (free := 1024 * int(free_kilobytes)):
            sizes = f"{human_size(free)} free and needs {human_size(needed)} for {', '.join(paths)}"
            yield refusal("disk-space", f"{mount} has {sizes}: {human_size(needed - free)} short")
