"""From a host's needs and its sources' indexes to the packages that a bundle must have for it."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence

from gpuprov.bundle.closure import Available, Closure, UnmetError
from gpuprov.bundle.listings import Candidate
from gpuprov.bundle.relations import NOTATIONS, Package
from gpuprov.bundle.request import Needs
from gpuprov.core.errors import HostError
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


def packages_for(
    needs: Needs,
    rules: Rules,
    installed: Sequence[Package],
    candidates: Sequence[Candidate],
    gone: Collection[str] = (),
) -> list[Candidate]:
    """Versions are picked as `apply` picks them. The host is taken to lack `gone`. Raises HostError."""
    manager, facts = needs.manager, _facts(needs, gone)
    query = MANAGERS[manager].query(rules, facts)
    retired = transitional(
        Dependencies(package.name, package.version, ", ".join(package.requires))
        for package in (each.package for each in candidates)
        if package.name in query.dependencies_of
    )
    offers = without_transitional(_offers(manager, candidates, query), retired)
    picks = pick(rules, facts, offers, MANAGERS[manager].order)
    for finding in judge_missing(rules, manager, picks.missing):
        if finding.blocks:
            raise HostError(finding.code, finding.message, finding.remedy)

    exact = {name: version for name, version in {**picks.limit, **picks.install}.items() if version != ANY}
    avoided = {(branch_of(name), version) for name, version in retired}

    def is_allowed(candidate: Candidate) -> bool:
        package = candidate.package
        if versions := [exact[name] for name in names_of(manager, package) if name in exact]:
            return versions[-1] == package.version
        return package.name not in picks.hidden and (branch_of(package.name), package.version) not in avoided

    def leaves(package: Package) -> bool:
        return (name := names_of(manager, package)[0]) in rules.purge or name in gone

    available = Available(NOTATIONS[manager], candidates)
    closure = Closure(available, installed, leaves, is_allowed)
    meant = {name: each.package for each in candidates for name in names_of(manager, each.package)}
    for name, is_required in _roots(rules, picks).items():
        versions = available.named(meant[name].name, meant[name].architecture) if name in meant else []
        try:
            closure.install((each for each in versions if name in names_of(manager, each.package)), name)
        except UnmetError as error:
            if is_required:
                raise HostError("solver-failed", str(error)) from error
    closure.settle()
    return closure.arriving


def names_of(manager: str, package: Package) -> list[str]:
    """What the rules may call it, its usual name first: see `Apt` and `Dnf` in packages/managers.py."""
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
    """Those that gp_index would report."""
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
    return model.Facts(model.OsRelease("", ""), manager=needs.manager, packages=packages, sets=needs.sets)
