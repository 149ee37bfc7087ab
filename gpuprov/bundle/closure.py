"""The packages that a host's own solver can meet a request with, worked out without that host.

The answer may have more than that solver takes, and other alternatives than it would prefer: where the
bundle lacks its first choice, the host solves again with the bundle's packages alone.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cmp_to_key, partial

from gpuprov.bundle.listings import Candidate
from gpuprov.bundle.relations import NATIVE, Compound, Notation, Package, Relation, Requirement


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
        """The best first. Of two that are as good, the earlier source's."""
        offered = self._providers.get(relation.name, ())
        found = dict.fromkeys(each for version, each in offered if self.notation.meets(version, relation))
        by_version = cmp_to_key(self.notation.compare)
        newest_first = sorted(found, key=lambda each: by_version(each.package.version), reverse=True)
        return sorted(newest_first, key=lambda each: _drawbacks(each, relation.name))

    def named(self, name: str, architecture: str = "") -> list[Candidate]:
        found = self.meeting(Relation(name))
        return [
            each for each in found if (each.package.name, each.package.architecture) == (name, architecture)
        ]


def _drawbacks(candidate: Candidate, asked: str) -> tuple[bool | int | str, ...]:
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


class _System:
    """Some packages together on a host."""

    def __init__(self, notation: Notation, packages: Iterable[Package]) -> None:
        self._notation = notation
        self.slots: dict[tuple[str, ...], Package] = {}
        self._providers: dict[str, list[tuple[str, Package]]] = defaultdict(list)
        for package in packages:
            self.put(package)

    def put(self, package: Package) -> None:
        self.slots[self._notation.slot(package)] = package
        for name, version in _provided(self._notation, package):
            self._providers[name].append((version, package))

    def has(self, package: Package) -> bool:
        return self.slots.get(self._notation.slot(package)) is package

    def meeting(self, relation: Relation, user: Package) -> Iterator[Package]:
        notation = self._notation
        for version, each in self._providers.get(relation.name, ()):
            if self.has(each) and notation.meets(version, relation) and notation.serves(each, user, relation):
                yield each

    def meets(self, requirement: Requirement, user: Package) -> bool:
        if isinstance(requirement, Relation):
            return any(self.meeting(requirement, user))
        test = any if requirement.word == "or" else all
        return test(self.meets(part, user) for part in self.in_force(requirement, user))

    def in_force(self, compound: Compound, user: Package) -> Sequence[Requirement]:
        """The parts that count, once a condition has been looked at."""
        word, parts = compound
        if word in ("if", "unless"):
            return parts[:1] if self.meets(parts[1], user) == (word == "if") else parts[2:]
        return parts[:1] if word == "without" else parts


class Closure:
    def __init__(
        self,
        available: Available,
        installed: Sequence[Package],
        leaves: Callable[[Package], bool],
        is_allowed: Callable[[Candidate], bool],
    ) -> None:
        self._available, self._notation, self._is_allowed = available, available.notation, is_allowed
        self._before = _System(self._notation, installed)
        self._after = _System(self._notation, (each for each in installed if not leaves(each)))
        self._impossible: dict[Candidate, UnmetError] = {}
        self.arriving: list[Candidate] = []

    def install(self, candidates: Iterable[Candidate], what: str) -> None:
        """The first of them whose dependencies can be met. Raises UnmetError, and then adds nothing."""
        allowed = filter(self._is_allowed, candidates)
        self._first_of([partial(self._add, each) for each in allowed], f"no repository has {what}")

    def settle(self) -> None:
        """Adds what the host's other packages need because of those that came and went."""
        count = -1
        while count != (count := len(self.arriving)):
            for package in list(self._after.slots.values()):
                if self._after.has(package):
                    self._mend_requirements(package)
                    self._mend_conflicts(package)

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
        self.arriving.append(candidate)
        self._after.put(package)
        try:
            for text in package.requires:
                self._require(self._notation.parse(text), package, text)
        except UnmetError as error:
            self._impossible[candidate] = error
            raise

    def _require(self, requirement: Requirement, user: Package, text: str) -> None:
        if self._after.meets(requirement, user):
            return
        lack = f"{user.name} {user.version} needs {text}, which no repository has"
        if isinstance(requirement, Relation):
            found = self._available.meeting(requirement)
            # Indexes and the host's report list only the files that are usually asked for.
            if found or not requirement.name.startswith("/") or "bin/" in requirement.name:
                fitting = (each for each in found if self._notation.serves(each.package, user, requirement))
                self._first_of([partial(self._add, each) for each in fitting if self._is_allowed(each)], lack)
        elif requirement.word == "or":
            self._first_of([partial(self._require, part, user, text) for part in requirement.parts], lack)
        elif requirement.word == "with" and (both := self._meeting_all(requirement.parts)):
            self._first_of([partial(self._add, each) for each in both], lack)
        else:
            for part in self._after.in_force(requirement, user):
                self._require(part, user, text)

    def _meeting_all(self, parts: Sequence[Requirement]) -> list[Candidate]:
        found = [self._available.meeting(part) if isinstance(part, Relation) else [] for part in parts]
        return [each for each in found[0] if self._is_allowed(each) and all(each in some for some in found)]

    def _mend_requirements(self, package: Package) -> None:
        """What cannot be mended is the host's solver's to report."""
        is_old = self._before.has(package)
        for text in package.requires:
            requirement = self._notation.parse(text)
            if self._after.meets(requirement, package) or (
                is_old and not self._before.meets(requirement, package)
            ):
                continue
            # A package that needs one exact version of another moves on with it.
            if is_old and self._lost_to_an_upgrade(requirement, package) and self._upgrade(package):
                return
            with suppress(UnmetError):
                self._require(requirement, package, text)

    def _lost_to_an_upgrade(self, requirement: Requirement, user: Package) -> bool:
        if isinstance(requirement, Compound):
            return any(self._lost_to_an_upgrade(part, user) for part in requirement.parts)
        return any(
            self._notation.slot(each) in self._after.slots and not self._after.has(each)
            for each in self._before.meeting(requirement, user)
        )

    def _mend_conflicts(self, package: Package) -> None:
        """Of two that clash, the one that was there is upgraded. So is a package's other architecture."""
        clashing = [
            other
            for relation in map(self._notation.parse, package.conflicts)
            if isinstance(relation, Relation) and relation.operator
            for other in self._after.meeting(relation, package)
            if other.name != package.name
        ]
        for other in clashing:
            old = [each for each in (package, other) if self._before.has(each)]
            if len(old) == 1:
                self._upgrade(old[0])
        if package.architecture and (native := self._after.slots.get(self._native_slot(package))):
            older = min(package, native, key=lambda each: cmp_to_key(self._notation.compare)(each.version))
            if package.version != native.version and self._before.has(older):
                self._upgrade(older)

    def _native_slot(self, package: Package) -> tuple[str, ...]:
        return self._notation.slot(Package(package.name, package.version, NATIVE[0]))

    def _upgrade(self, package: Package) -> bool:
        versions = self._available.named(package.name, package.architecture)
        newer = (
            each for each in versions if self._notation.compare(each.package.version, package.version) > 0
        )
        with suppress(UnmetError):
            self.install(newer, package.name)
        return not self._after.has(package)
