"""From a host's needs and its sources' indexes to the packages that a bundle must have for it."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from gpuprov.bundle.closure import Available, Closure, UnmetError
from gpuprov.bundle.listings import Candidate
from gpuprov.bundle.relations import NOTATIONS, Package
from gpuprov.bundle.request import Needs
from gpuprov.core.errors import HostError
from gpuprov.core.findings import Finding, warning
from gpuprov.core.wording import first_few, listed
from gpuprov.facts import model
from gpuprov.packages.globs import any_of
from gpuprov.packages.judge import judge_missing
from gpuprov.packages.managers import (
    MANAGERS,
    Dependencies,
    Query,
    branch_of,
    transitional,
    without_transitional,
)
from gpuprov.packages.pick import ANY, Offer, Picks, pick
from gpuprov.packages.rules import Rules
from gpuprov.packages.solution import SYSTEM

_NAMED_AT_MOST = 12


@dataclass(frozen=True)
class Answer:
    packages: list[Candidate]
    warnings: list[Finding]


class Problem:
    """Versions are picked as `apply` picks them. The packages and trees in `gone` count as absent."""

    def __init__(
        self,
        needs: Needs,
        rules: Rules,
        installed: Sequence[Package],
        candidates: Sequence[Candidate],
        gone: Collection[str],
    ) -> None:
        self._needs, self._rules, self._installed, self._gone = needs, rules, installed, gone
        manager, facts = MANAGERS[needs.manager], _facts(needs, gone)
        query = manager.query(rules, facts)
        retired = transitional(
            Dependencies(package.name, package.version, ", ".join(package.requires))
            for package in (each.package for each in candidates)
            if package.name in query.dependencies_of
        )
        offers = without_transitional(_offers(needs.manager, candidates, query), retired)
        self._picks = picks = pick(rules, facts, offers, manager.order)
        self._exact = {name: one for name, one in {**picks.limit, **picks.install}.items() if one != ANY}
        self._avoided = {(branch_of(name), version) for name, version in retired}
        self._available = Available(NOTATIONS[needs.manager], candidates)
        self._by_name = {name: each.package for each in candidates for name in self._names(each.package)}
        unpacked = {row for exact in picks.unpack.values() for row in exact.items()}
        self._unpacked = [
            each for each in candidates if (self._names(each.package)[0], each.package.version) in unpacked
        ]

    def solve(self) -> Answer:
        """Raises HostError."""
        for finding in judge_missing(self._rules, self._needs.manager, self._picks.missing):
            if finding.blocks:
                raise HostError(finding.code, finding.message, finding.remedy)
        try:
            closure = self._closure(kept=())
        except UnmetError as error:
            raise HostError("solver-failed", str(error)) from error
        packages, warnings = closure.arriving, list(self._foreign_removals(closure.settle()))
        # The newest version of a dependency may upgrade packages that the host holds, pins or excludes, so a
        # solution that keeps those is bundled too.
        moved = {self._names(each.package)[0] for each in packages} & self._needs.installed.keys()
        moved -= {*self._rules.purge, *self._gone, *self._picks.install}
        for kept in dict.fromkeys(map(frozenset, (moved, moved.intersection(self._needs.holds)))):
            with suppress(UnmetError):
                if kept and not (careful := self._closure(kept)).settle():
                    packages = [*packages, *careful.arriving]
        return Answer(list(dict.fromkeys([*packages, *self._unpacked])), warnings)

    def solve_in_part(self, local: Sequence[str]) -> Answer:
        """Leaves what the bundled sources lack to `local`, the sources that only the host can read."""
        closure = self._closure(kept=(), is_lenient=True)
        closure.settle()
        missing = [each.spec.name for each in self._picks.missing if each.spec.kind != "optional"]
        left = first_few(list(dict.fromkeys([*missing, *closure.unmet])), _NAMED_AT_MOST, ", ")
        message = f"the host must find these in {listed(list(local), 'or')}: {left}"
        return Answer([*closure.arriving, *self._unpacked], [warning("source-unbundled", message)])

    def _closure(self, kept: Collection[str], *, is_lenient: bool = False) -> Closure:
        def is_allowed(candidate: Candidate) -> bool:
            return self._names(candidate.package)[0] not in kept and self._is_picked(candidate.package)

        closure = Closure(self._available, self._installed, self._leaves, is_allowed, is_lenient=is_lenient)
        for name, is_required in _roots(self._rules, self._picks).items():
            meant = self._by_name.get(name)
            versions = self._available.named(meant.name, meant.architecture) if meant else []
            try:
                closure.install((each for each in versions if name in self._names(each.package)), name)
            except UnmetError:
                if is_required and not is_lenient:
                    raise
        return closure

    def _names(self, package: Package) -> list[str]:
        return names_of(self._needs.manager, package)

    def _is_picked(self, package: Package) -> bool:
        if versions := [self._exact[name] for name in self._names(package) if name in self._exact]:
            return versions[-1] == package.version
        is_avoided = (branch_of(package.name), package.version) in self._avoided
        return not is_avoided and package.name not in self._picks.hidden

    def _leaves(self, package: Package) -> bool:
        return (name := self._names(package)[0]) in self._rules.purge or name in self._gone

    def _foreign_removals(self, broken: Iterable[Package]) -> Iterator[Finding]:
        ours = {name for record in self._needs.sets.values() for name in record.packages}
        names = sorted({each.name for each in broken} - ours)
        if foreign := [name for name in names if not any(each.claims(name) for each in self._rules.sets)]:
            yield warning("foreign-removal", f"the change is likely to remove {', '.join(foreign)} too")


def names_of(manager: str, package: Package) -> list[str]:
    """The package's names in the rules, the usual one first. See packages/managers.py."""
    if package.architecture:
        return [f"{package.name}:{package.architecture}"]
    is_kernel = manager == "dnf" and package.name.startswith("kernel")
    return [package.name, f"{package.name}-{package.version}"] if is_kernel else [package.name]


def _roots(rules: Rules, picks: Picks) -> dict[str, bool]:
    """What the solver is asked for, and whether each is required. The required ones come first."""
    required = {spec.name for _, spec in rules.requirements() if spec.kind != "optional"}
    optional = {spec.name for _, spec in rules.requirements()} - required
    carried = [name for each in rules.pinning for name in each.carry if name in picks.limit]
    roots = dict.fromkeys(carried, False) | {name: name not in optional for name in picks.install}
    return dict(sorted(roots.items(), key=lambda root: not root[1]))


def _offers(manager: str, candidates: Iterable[Candidate], query: Query) -> Iterator[Offer]:
    """The offers that the runtime's gp_index would report on the host."""
    asked, pattern = set(query.names), re.compile(any_of(query.globs))
    for candidate in candidates:
        repository, version = candidate.index.source.repository, candidate.package.version
        for name in names_of(manager, candidate.package):
            if repository or name in asked or pattern.match(name):
                yield Offer(name, version, repository or SYSTEM)


def _facts(needs: Needs, gone: Collection[str]) -> model.Facts:
    packages = {
        name: model.Package(name, versions[-1], older=versions[:-1])
        for name, versions in needs.installed.items()
        if name not in gone
    }
    sets = {
        name: replace(record, unpacked={}) if record.tree in gone else record
        for name, record in needs.sets.items()
    }
    return model.Facts(model.OsRelease("", ""), manager=needs.manager, packages=packages, sets=sets)
