"""The dependency closure of a request, computed on the controller without the host's solver.

The answer may have more than that solver takes, and other alternatives than it would prefer: where the
bundle lacks its first choice, the host solves again with the bundle's packages alone.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cmp_to_key, partial

from gpuprov.bundle.listings import Candidate
from gpuprov.bundle.relations import Compound, Notation, Package, Relation, Requirement


class UnmetError(Exception):
    """No repository can meet a dependency."""


class Available:
    """The candidates of a host's sources, by each name that they provide."""

    def __init__(self, notation: Notation, candidates: Iterable[Candidate]) -> None:
        self.notation = notation
        self._providers: dict[str, list[tuple[str, Candidate]]] = defaultdict(list)
        for candidate in candidates:
            for name, version in _provided(notation, candidate.package):
                self._providers[name].append((version, candidate))

    def meeting(self, relation: Relation) -> list[Candidate]:
        """The candidates that meet the relation, best first. In a tie, the earlier source wins."""
        offered = self._providers.get(relation.name, ())
        found = dict.fromkeys(each for version, each in offered if self.notation.meets(version, relation))
        by_version = cmp_to_key(self.notation.compare)
        newest_first = sorted(found, key=lambda each: by_version(each.package.version), reverse=True)
        return sorted(newest_first, key=lambda each: _rank(each, relation.name))

    def named(self, name: str, architecture: str = "") -> list[Candidate]:
        found = self.meeting(Relation(name))
        return [
            each for each in found if (each.package.name, each.package.architecture) == (name, architecture)
        ]


def _rank(candidate: Candidate, asked: str) -> tuple[bool | int | str, ...]:
    package, index = candidate.package, candidate.index
    # dnf hides the packages of a module's streams that are not enabled.
    is_modular = ".module" in package.version and not index.source.repository
    is_last_resort = index.is_optional or index.source.is_spare or is_modular
    return is_last_resort, package.name != asked, bool(package.architecture), len(package.name), package.name


def _provided(notation: Notation, package: Package) -> Iterator[tuple[str, str]]:
    yield package.name, package.version
    for relation in map(notation.parse, package.provides):
        if isinstance(relation, Relation):
            yield relation.name, relation.version


def _conflicts(notation: Notation, package: Package) -> Iterator[Relation]:
    return (each for each in map(notation.parse, package.conflicts) if isinstance(each, Relation))


class _System:
    """The packages that are installed on a host, indexed by what they provide and conflict with."""

    def __init__(self, notation: Notation, packages: Iterable[Package]) -> None:
        self._notation = notation
        self.slots: dict[tuple[str, ...], Package] = {}
        self._providers: dict[str, list[tuple[str, Package]]] = defaultdict(list)
        self._conflicting: dict[str, list[tuple[Relation, Package]]] = defaultdict(list)
        for package in packages:
            self.put(package)

    def put(self, package: Package) -> None:
        self.slots[self._notation.slot(package)] = package
        for name, version in _provided(self._notation, package):
            self._providers[name].append((version, package))
        for relation in _conflicts(self._notation, package):
            self._conflicting[relation.name].append((relation, package))

    def conflicting(self, package: Package) -> list[Package]:
        """The packages that conflict with this one, in either direction and of any architecture."""
        notation = self._notation
        found = [
            other
            for relation in _conflicts(notation, package)
            for version, other in self._providers.get(relation.name, ())
            if notation.meets(version, relation)
        ]
        found += [
            other
            for name, version in _provided(notation, package)
            for relation, other in self._conflicting.get(name, ())
            if notation.meets(version, relation)
        ]
        return [other for other in found if self.has(other) and other.name != package.name]

    def in_slot_of(self, package: Package) -> Package | None:
        return self.slots.get(self._notation.slot(package))

    def has(self, package: Package) -> bool:
        return self.in_slot_of(package) is package

    def meeting(self, relation: Relation, dependent: Package) -> Iterator[Package]:
        notation = self._notation
        for version, each in self._providers.get(relation.name, ()):
            if (
                self.has(each)
                and notation.meets(version, relation)
                and notation.serves(each, dependent, relation)
            ):
                yield each

    def meets(self, requirement: Requirement, dependent: Package) -> bool:
        if isinstance(requirement, Relation):
            return any(self.meeting(requirement, dependent))
        test = any if requirement.operator == "or" else all
        return test(self.meets(part, dependent) for part in self.active_parts(requirement, dependent))

    def active_parts(self, compound: Compound, dependent: Package) -> Sequence[Requirement]:
        """The parts of a rich dependency that apply, once its `if` or `unless` is evaluated."""
        operator, parts = compound
        if operator in ("if", "unless"):
            return parts[:1] if self.meets(parts[1], dependent) == (operator == "if") else parts[2:]
        return parts[:1] if operator == "without" else parts


class Closure:
    def __init__(
        self,
        available: Available,
        installed: Sequence[Package],
        leaves: Callable[[Package], bool],
        is_allowed: Callable[[Candidate], bool],
        *,
        is_lenient: bool = False,
    ) -> None:
        """With `is_lenient`, a dependency that cannot be met is listed in `unmet` and raises nothing."""
        self._available, self._notation = available, available.notation
        self._is_allowed, self._is_lenient = is_allowed, is_lenient
        self._before = _System(self._notation, installed)
        self._after = _System(self._notation, (each for each in installed if not leaves(each)))
        self._impossible: dict[Candidate, UnmetError] = {}
        self._locked: set[int] = set()
        """During `_upgrade`, the ids of the arriving packages, which it must not replace."""
        self.arriving: list[Candidate] = []
        self.unmet: list[str] = []

    def install(self, candidates: Iterable[Candidate], what: str) -> None:
        """Adds the first candidate whose dependencies can be met. Else raises UnmetError, adding none."""
        self._add_one_of(candidates, f"no repository has {what}")

    def settle(self) -> list[Package]:
        """Adds what the installed packages need after the change. Returns those that stay broken."""
        count, broken = -1, []
        while count != (count := len(self.arriving)):
            present = list(self._after.slots.values())
            broken = [each for each in present if self._after.has(each) and not self._repair(each)]
        return broken

    def _add_one_of(self, candidates: Iterable[Candidate], otherwise: str) -> None:
        self._first_of([partial(self._add, each) for each in candidates if self._is_allowed(each)], otherwise)

    def _first_of(self, ways: Sequence[Callable[[], None]], otherwise: str) -> None:
        errors = []
        for way in ways:
            slots, count = dict(self._after.slots), len(self.arriving)
            try:
                return way()
            except UnmetError as error:
                errors.append(error)
                self._after.slots = slots
                del self.arriving[count:]
        raise errors[0] if errors else UnmetError(otherwise)

    def _add(self, candidate: Candidate) -> None:
        package = candidate.package
        if candidate in self._impossible:
            raise self._impossible[candidate]
        if candidate in self.arriving:
            return
        if id(self._after.in_slot_of(package)) in self._locked:
            raise UnmetError(f"{package.name} is needed in another version")
        self.arriving.append(candidate)
        self._after.put(package)
        for text in package.requires:
            try:
                self._require(self._notation.parse(text), package, text)
            except UnmetError as error:
                if not self._is_lenient:
                    self._impossible[candidate] = error
                    raise
                self.unmet.append(text)

    def _require(self, requirement: Requirement, dependent: Package, text: str) -> None:
        if self._after.meets(requirement, dependent):
            return
        lack = f"{dependent.name} {dependent.version} needs {text}, which no repository has"
        if isinstance(requirement, Relation) and _is_unlisted_file(requirement, self._available):
            return
        if found := self._providers(requirement, dependent):
            self._add_one_of(sorted(found, key=self._upgrades_first), lack)
        elif isinstance(requirement, Relation):
            raise UnmetError(lack)
        elif requirement.operator == "or":
            self._first_of(
                [partial(self._require, part, dependent, text) for part in requirement.parts], lack
            )
        else:
            for part in self._after.active_parts(requirement, dependent):
                self._require(part, dependent, text)

    def _providers(self, requirement: Requirement, dependent: Package) -> list[Candidate]:
        """The candidates that meet the whole requirement alone, best first."""
        if isinstance(requirement, Relation):
            found = self._available.meeting(requirement)
            return [each for each in found if self._notation.serves(each.package, dependent, requirement)]
        if requirement.operator not in ("or", "with") or not all(
            isinstance(p, Relation) for p in requirement.parts
        ):
            return []
        first, *others = (self._providers(part, dependent) for part in requirement.parts)
        if requirement.operator == "or":
            return [*first, *(each for some in others for each in some)]
        return [each for each in first if all(each in some for some in others)]

    def _upgrades_first(self, candidate: Candidate) -> tuple[bool, bool]:
        """A sort key that prefers upgrades: a newer libcurl-minimal before the conflicting libcurl."""
        return self._after.in_slot_of(candidate.package) is None, bool(
            self._after.conflicting(candidate.package)
        )

    def _repair(self, package: Package) -> bool:
        """Adds the dependencies that a package has lost. False if an installed one stays broken."""
        is_old, is_satisfied = self._before.has(package), True
        if is_old and self._is_outdated(package) and self._upgrade(package):
            return True
        for text in package.requires:
            requirement = self._notation.parse(text)
            if self._after.meets(requirement, package) or (
                is_old and not self._before.meets(requirement, package)
            ):
                continue
            # A package that needs an exact version of an upgraded one is upgraded with it.
            if is_old and self._lost_to_an_upgrade(requirement, package) and self._upgrade(package):
                return True
            try:
                self._require(requirement, package, text)
            except UnmetError:
                is_satisfied = not is_old
        return is_satisfied

    def _is_outdated(self, package: Package) -> bool:
        """Whether it conflicts with an arriving package, or another architecture of it is upgraded."""
        siblings = (self._after.in_slot_of(replace(package, arch=arch)) for arch in ("amd64", "i386", "i686"))
        others = [
            *self._after.conflicting(package),
            *(s for s in siblings if s and s.version != package.version),
        ]
        return not all(map(self._before.has, others))

    def _lost_to_an_upgrade(self, requirement: Requirement, dependent: Package) -> bool:
        if isinstance(requirement, Compound):
            return any(self._lost_to_an_upgrade(part, dependent) for part in requirement.parts)
        return any(
            self._after.in_slot_of(each) not in (None, each)
            for each in self._before.meeting(requirement, dependent)
        )

    def _upgrade(self, package: Package) -> bool:
        """Upgrades to the newest version that suits the arriving packages. False if there is none."""
        versions = self._available.named(package.name, package.architecture)
        newer = (
            each for each in versions if self._notation.compare(each.package.version, package.version) > 0
        )
        impossible, self._locked = dict(self._impossible), {id(each.package) for each in self.arriving}
        with suppress(UnmetError):
            self.install(newer, package.name)
        self._impossible, self._locked = impossible, set()
        return not self._after.has(package)


def _is_unlisted_file(relation: Relation, available: Available) -> bool:
    """A file outside bin/ is assumed to exist: indexes and the host's report list few of those."""
    return relation.name.startswith("/") and "bin/" not in relation.name and not available.meeting(relation)
