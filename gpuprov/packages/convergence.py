"""Whether a host's packages, pins and records are as the rules ask. No repository is needed to tell."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from gpuprov.facts.model import Facts, PinnedSet
from gpuprov.packages.ownership import recorded_unavailable, records_after, standing_pins
from gpuprov.packages.rules import Rules
from gpuprov.packages.solution import Solution
from gpuprov.packages.unpacking import is_unpacked
from gpuprov.packages.versions import any_matches, upstream


@dataclass(frozen=True)
class Divergence:
    unmet: tuple[str, ...] = ()
    """Packages that are missing, unwanted or at the wrong version."""
    drifted: tuple[str, ...] = ()
    """Sets whose record, pins or holds must be written again."""
    updating: bool = False
    """Only the repositories can tell whether there is something to update."""

    @property
    def needs_solver(self) -> bool:
        return bool(self.unmet) or self.updating

    def __bool__(self) -> bool:
        return self.needs_solver or bool(self.drifted)


def divergence(rules: Rules, facts: Facts) -> Divergence:
    records = records_after(rules, facts, Solution(), recorded_unavailable(facts))
    unmet = tuple(dict.fromkeys(_unmet(rules, facts)))
    return Divergence(unmet, drifted(rules, facts, records), rules.update and bool(rules.sets))


def _unmet(rules: Rules, facts: Facts) -> Iterator[str]:
    yield from (name for name in rules.purge if name in facts.packages)
    yield from _unmet_requirements(rules, facts)
    yield from (
        each.unpacked[0].name for each in rules.sets if each.unpacked and not is_unpacked(each, facts)
    )
    for name, package in facts.packages.items():
        if not all(any_matches(package.versions, limit.versions) for limit in rules.limits_on(name)):
            yield name
    for name, version in standing_pins(rules, facts).items():
        if name not in facts.packages or facts.packages[name].version != version:
            yield name


def _unmet_requirements(rules: Rules, facts: Facts) -> Iterator[str]:
    unavailable = recorded_unavailable(facts)
    shared: dict[str, str] = {}
    for owner, spec in rules.requirements():
        name = spec.name
        if spec.kind == "optional" and name in unavailable:
            continue
        if not any_matches(rules.staying(facts, name), spec.versions) or not facts.packages[name].configured:
            yield name
        elif rules.in_lockstep(owner, spec):
            version = upstream(facts.packages[name].version)
            if shared.setdefault(owner.name, version) != version:
                yield name


def drifted(rules: Rules, facts: Facts, records: Mapping[str, PinnedSet]) -> tuple[str, ...]:
    """The sets for which the host lacks these records, or the pins and holds that go with them."""
    return tuple(
        owner
        for owner, record in sorted(records.items())
        if record != facts.sets.get(owner) or (owner in rules.by_name and not _is_enforced(record, facts))
    )


def _is_enforced(record: PinnedSet, facts: Facts) -> bool:
    return record.packages.items() <= facts.pins.items() and record.packages.keys() <= facts.holds
