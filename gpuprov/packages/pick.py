"""Picks the exact version of each package from what the repositories offer."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from gpuprov.facts.model import Facts
from gpuprov.packages.ownership import recorded_owners, standing_pins
from gpuprov.packages.rules import Rules, SetRules, Spec
from gpuprov.packages.unpacking import is_unpacked, unpacked_now
from gpuprov.packages.versions import rank, upstream

ANY = "*"
"""In the place of a version: the package manager chooses."""

VersionKey = Callable[[str], Any]
"""A sort key for versions."""

_INSTALLED = ""


class Offer(NamedTuple):
    name: str
    version: str
    repository: str


@dataclass(frozen=True)
class Missing:
    spec: Spec
    available: tuple[str, ...] = ()
    """The versions that exist, oldest first."""
    is_in_the_way: bool = False
    """True for an optional package that exists, but that makes the request unsolvable."""


@dataclass(frozen=True)
class Picks:
    install: Mapping[str, str] = field(default_factory=dict)
    """What the solver is asked for."""
    limit: Mapping[str, str] = field(default_factory=dict)
    """The version that each of these must have, if the solver installs or keeps it."""
    missing: tuple[Missing, ...] = ()
    hidden: tuple[str, ...] = ()
    """Packages that the solver must not see."""
    unpack: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    """By set, the packages that are to be unpacked afresh."""

    @property
    def complete(self) -> bool:
        return all(each.spec.kind == "optional" for each in self.missing)


def pick(rules: Rules, facts: Facts, offers: Iterable[Offer], order: VersionKey) -> Picks:
    candidates = _Candidates(rules, facts, offers, order)
    shared = _lockstep_versions(rules, candidates)
    required, missing = _pick_required(rules, facts, candidates, shared)
    install, limit = {}, {}
    for name in dict.fromkeys([*required, *sorted(candidates.offers)]):
        installed = rules.staying(facts, name)
        if version := required.get(name) or next(filter(None, _constraints(name, candidates, shared)), ""):
            if (name in required or installed) and version not in installed:
                install[name] = version
            else:
                limit[name] = version
        elif version := candidates.newest(name, rules.preferred):
            # The rehearsal has no repository priorities, so a limit makes the solver take the vendor's build.
            limit[name] = version
    unpack, lacking = _pick_unpacked(rules, facts, candidates)
    return Picks(
        install, limit, (*missing, *lacking), tuple(_of_other_versions(rules, candidates, shared)), unpack
    )


class _Candidates:
    """The versions that each package could have: those on offer, and those that are installed."""

    def __init__(self, rules: Rules, facts: Facts, offers: Iterable[Offer], order: VersionKey) -> None:
        self.rules, self.order = rules, order
        self.pins = standing_pins(rules, facts)
        self.recorded_owners = recorded_owners(facts)
        self.offers: dict[str, list[Offer]] = defaultdict(list)
        for offer in offers:
            self.offers[offer.name].append(offer)
        for name in facts.packages:
            for version in rules.staying(facts, name):
                self.offers[name].append(Offer(name, version, _INSTALLED))
        self.moving = {
            owner.name
            for owner, spec in rules.requirements()
            if spec.name in self.pins and not rank(self.pins[spec.name], spec.versions)
        }
        """The sets that are asked for another version of a package than the pinned one."""

    def matching(self, name: str, globs: Sequence[str] = ()) -> list[Offer]:
        return [offer for offer in self.offers.get(name, ()) if rank(offer.version, globs)]

    def newest(self, name: str, repositories: frozenset[str]) -> str:
        versions = (offer.version for offer in self.offers[name] if offer.repository in repositories)
        return max(versions, key=self.order, default="")

    def best(
        self, name: str, owner: SetRules | None, globs: Sequence[str] = (), among: set[str] | None = None
    ) -> str:
        """The newest of the most preferred versions, if any matches. `among` holds upstream versions."""
        offers = [o for o in self.matching(name, globs) if among is None or upstream(o.version) in among]
        preferences = [self._preference(offer, owner, globs) for offer in offers]
        top = max(preferences, default=None)
        versions = (offer.version for offer, each in zip(offers, preferences, strict=True) if each == top)
        return max(versions, key=self.order, default="")

    def _preference(self, offer: Offer, owner: SetRules | None, globs: Sequence[str]) -> "_Preference":
        installed = offer.repository == _INSTALLED
        if offer.version == self.pins.get(offer.name):
            return _Preference(pinned=True)
        if installed and not self.rules.update:
            return _Preference(installed=True)
        own = owner.repositories if owner else ()
        # An installed version counts as the set's own, so that an update does not swap it for the system's.
        from_own = bool(own) if installed else offer.repository in own
        return _Preference(glob_rank=rank(offer.version, globs), from_own_repository=from_own)


class _Preference(NamedTuple):
    """Compared field by field: the greater one wins."""

    pinned: bool = False
    installed: bool = False
    glob_rank: int = 0
    from_own_repository: bool = False


def _lockstep_versions(rules: Rules, candidates: _Candidates) -> dict[str, set[str]]:
    """For each set in lockstep, the upstream version that it gets: one, or none if its packages share none.

    Of the versions that all its packages can have, that is the best one for the first package.
    """
    shared = {}
    for owner in rules.pinning:
        if specs := [spec for spec in owner.requirements if rules.in_lockstep(owner, spec)]:
            possible = set.intersection(
                *({upstream(o.version) for o in candidates.matching(s.name, s.versions)} for s in specs)
            )
            best = candidates.best(specs[0].name, owner, specs[0].versions, possible)
            shared[owner.name] = {upstream(best)} if best else set()
    return shared


def _of_other_versions(
    rules: Rules, candidates: _Candidates, shared: Mapping[str, set[str]]
) -> Iterator[str]:
    """The members of a dnf module that exist only in its other versions, as after a renaming.

    The rehearsal turns dnf's filter by stream off, and dnf would prefer such a package to the one that it
    obsoletes. A member whose versions are its own, such as an SELinux policy, is left alone.
    """
    for owner in rules.pinning:
        if not owner.stream or not shared.get(owner.name):
            continue
        first = next(spec for spec in owner.requirements if rules.in_lockstep(owner, spec))
        others = {upstream(offer.version) for offer in candidates.matching(first.name)} - shared[owner.name]
        for name, offers in sorted(candidates.offers.items()):
            versions = {upstream(offer.version) for offer in offers}
            is_staying = any(offer.repository == _INSTALLED for offer in offers)
            is_elsewhere = versions & others and not versions & shared[owner.name]
            if is_elsewhere and not is_staying and rules.member_of(name) is owner:
                yield name


def _pick_required(
    rules: Rules, facts: Facts, candidates: _Candidates, shared: Mapping[str, set[str]]
) -> tuple[dict[str, str], list[Missing]]:
    """Where two tasks ask for one package, the first decides its version."""
    required: dict[str, str] = {}
    missing = []
    for owner, spec in rules.requirements():
        among = shared[owner.name] if rules.in_lockstep(owner, spec) else None
        if not (version := candidates.best(spec.name, owner, spec.versions, among)):
            available = dict.fromkeys(offer.version for offer in candidates.matching(spec.name))
            missing.append(Missing(spec, tuple(sorted(available, key=candidates.order))))
        elif spec.kind == "pinned" or spec.versions:
            required.setdefault(spec.name, version)
        elif not rules.staying(facts, spec.name):
            required.setdefault(spec.name, ANY)
    return required, missing


def _pick_unpacked(
    rules: Rules, facts: Facts, candidates: _Candidates
) -> tuple[dict[str, dict[str, str]], list[Missing]]:
    """Each set gets the newest version that the repositories offer for all its required packages."""

    def offered(name: str, globs: Sequence[str] = ()) -> set[str]:
        return {each.version for each in candidates.matching(name, globs) if each.repository != _INSTALLED}

    unpack, missing = {}, []
    for each in rules.sets:
        if not each.unpacked or (is_unpacked(each, facts) and not rules.update):
            continue
        versions = {spec: offered(spec.name, spec.versions) for spec in each.unpacked}
        required = [spec for spec in versions if spec.kind != "optional"]
        if shared := set.intersection(*(versions[spec] for spec in required)):
            best = max(shared, key=candidates.order)
            exact = {spec.name: best for spec in versions if best in versions[spec]}
            if exact != unpacked_now(each, facts):
                unpack[each.name] = exact
        else:
            lacking = [spec for spec in required if not versions[spec]] or required
            missing += [
                Missing(spec, tuple(sorted(offered(spec.name), key=candidates.order))) for spec in lacking
            ]
    return unpack, missing


def _constraints(name: str, candidates: _Candidates, shared: Mapping[str, set[str]]) -> Iterator[str]:
    """The version that each rule gives a package that no task names, strongest rule first. Empty for none."""
    rules, owner = candidates.rules, candidates.rules.member_of(name)
    for limit in rules.limits_on(name):
        yield candidates.best(name, owner, limit.versions)
    if owner and owner.name in shared:
        yield candidates.best(name, owner, among=shared[owner.name])
    # The new version of a meta package may need new versions of the set's other members.
    is_free = candidates.recorded_owners.get(name) in candidates.moving
    if not is_free and any(offer.version == candidates.pins.get(name) for offer in candidates.offers[name]):
        yield candidates.pins[name]
    if rules.update and (recorded := rules.by_name.get(candidates.recorded_owners.get(name, ""))):
        yield candidates.best(name, recorded)
