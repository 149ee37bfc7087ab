"""Which set owns each package, and what the sets' records on the host are to say."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import replace

from gpuprov.facts.model import Facts, PinnedSet
from gpuprov.packages.rules import Rules, SetRules
from gpuprov.packages.solution import Solution
from gpuprov.packages.unpacking import unpacked_after


def recorded_owners(facts: Facts) -> dict[str, str]:
    return {name: owner for owner, record in facts.sets.items() for name in record.packages}


def recorded_unavailable(facts: Facts) -> set[str]:
    return {name for record in facts.sets.values() for name in record.unavailable}


def standing_pins(rules: Rules, facts: Facts) -> dict[str, str]:
    """The recorded pins that stay. An update, or a new release of their set, drops them."""
    if rules.update:
        return {}
    # A half-installed package is purged only to be installed afresh.
    leaving = {name for name in rules.purge if name not in facts.packages or facts.packages[name].configured}
    return {
        name: facts.sets[owner].packages[name]
        for name, owner in recorded_owners(facts).items()
        if name not in leaving and rules.heir(owner, facts)
    }


def versions_after(facts: Facts, solution: Solution) -> dict[str, str]:
    staying = {name: each.version for name, each in facts.packages.items() if name not in solution.leaving}
    return staying | {name: each.version for name, each in solution.arriving.items()}


def owners(rules: Rules, facts: Facts, solution: Solution) -> dict[str, str]:
    """The packages that the request's sets own after the change, each with its set."""
    naming = {spec.name: each.name for each, spec in rules.requirements() if spec.kind == "pinned"}
    needed = {spec.name for _, spec in rules.requirements() if spec.kind != "pinned"}
    recorded, suppliers = recorded_owners(facts), _repository_owners(rules)

    def owner_of(name: str) -> str:
        earlier = recorded.get(name)
        if name in naming:
            return naming[name]
        if name in needed or (earlier and earlier not in rules.by_name):
            return ""
        if member := rules.member_of(name):
            return member.name
        if earlier and (heir := rules.heir(earlier, facts)) and name not in solution.leaving:
            return heir.name
        return suppliers.get(solution.arriving[name].repository, "") if name in solution.arriving else ""

    return {name: owner for name in versions_after(facts, solution) if (owner := owner_of(name))}


def _repository_owners(rules: Rules) -> dict[str, str]:
    """By repository, the set that gets the dependencies which arrive from it."""
    # A lockstep set, such as a driver, lists all its members. So where sets share a repository, its other
    # packages go to another set.
    sets = sorted(rules.pinning, key=lambda each: each.lockstep)
    return {repository: each.name for each in reversed(sets) for repository in each.repositories}


def records_after(
    rules: Rules, facts: Facts, solution: Solution, unavailable: Collection[str]
) -> dict[str, PinnedSet]:
    """The records to write, by set. `unavailable` has the optional packages that no repository offers."""
    versions = versions_after(facts, solution)
    members: dict[str, dict[str, str]] = defaultdict(dict)
    for name, owner in sorted(owners(rules, facts, solution).items()):
        members[owner][name] = versions[name]
    origins = _origins(rules, facts, solution)
    lacking = set(unavailable) - versions.keys()
    records = {}
    for each in rules.sets:
        old, packages = facts.sets.get(each.name), members[each.name]
        moved = _moves(each, packages, rules, solution)
        record = PinnedSet(
            release=each.release,
            packages=packages,
            adopted=frozenset(name for name in packages if origins.get(name) != "own"),
            held_by_others=frozenset(name for name in packages if origins.get(name) == "held"),
            repositories=tuple(sorted(each.staying_repositories)),
            relayed=tuple(sorted(each.relayed_repositories)),
            changed_in_boot=facts.boot_id if moved else old.changed_in_boot if old else "",
            unavailable=frozenset(s.name for s in each.requirements if s.kind == "optional") & lacking,
            tree=each.tree,
            unpacked=unpacked_after(each, facts, solution),
        )
        if (
            old
            or moved
            or record.tree
            or any((packages, record.repositories, record.relayed, record.unavailable))
        ):
            records[each.name] = record
    for owner, names in rules.unpin.items():
        old = facts.sets.get(owner)
        if old and owner not in rules.by_name and old.packages.keys() & names:
            records[owner] = _without(old, names)
    return records


def _moves(each: SetRules, members: Collection[str], rules: Rules, solution: Solution) -> bool:
    purged = any(rules.purge.get(name) == each.name for name in solution.leaving)
    # A driver's system packages, such as firmware, count too: they take effect only at the next boot.
    needs = [spec.name for spec in each.requirements] if each.pinned and each.is_driver else []
    return purged or any(name in solution.arriving for name in (*members, *needs))


def _origins(rules: Rules, facts: Facts, solution: Solution) -> Mapping[str, str]:
    """Each known package's origin, as in `PinnedSet.origin`. Any other package is adopted."""
    origins = dict.fromkeys(facts.holds - facts.pins.keys(), "held")
    origins |= {name: record.origin(name) for record in facts.sets.values() for name in record.packages}
    return origins | {name: "adopted" if name in rules.adopted else "own" for name in solution.arriving}


def _without(record: PinnedSet, names: Collection[str]) -> PinnedSet:
    return replace(
        record,
        packages={name: version for name, version in record.packages.items() if name not in names},
        adopted=record.adopted.difference(names),
        held_by_others=record.held_by_others.difference(names),
    )
