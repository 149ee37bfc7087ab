"""The differences between apt and dnf on the controller. The gp_pm_* functions are those on the host."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Protocol

from gpuprov.core.versions import deb_key, rpm_key
from gpuprov.facts.model import Facts, Package
from gpuprov.packages.globs import is_glob
from gpuprov.packages.ownership import recorded_owners
from gpuprov.packages.pick import Offer, VersionKey
from gpuprov.packages.rules import Rules, SetRules, Spec, without_arch
from gpuprov.packages.solution import SYSTEM

_KERNEL = "@KERNEL@"
_BRANCH = re.compile(r"-[0-9]+")
_VERSIONLOCK = "python3-dnf-plugin-versionlock"


@dataclass(frozen=True)
class Query:
    """What to look up in the host's own repositories. The request's repositories are reported whole."""

    names: tuple[str, ...]
    globs: tuple[str, ...] = ()
    dependencies_of: tuple[str, ...] = ()


class Dependencies(NamedTuple):
    name: str
    version: str
    depends: str


class Manager(Protocol):
    @property
    def order(self) -> VersionKey:
        """A sort key for versions."""

    def adapt(self, rules: Rules, facts: Facts) -> tuple[Rules, Facts]:
        """Fills in the running kernel, and spells the packages of both as this manager does."""

    def query(self, rules: Rules, facts: Facts) -> Query:
        """Covers every offer that could affect a pick."""


class Apt:
    order = staticmethod(deb_key)

    def adapt(self, rules: Rules, facts: Facts) -> tuple[Rules, Facts]:
        return _with_kernel(rules, facts, as_version=False), facts

    def query(self, rules: Rules, facts: Facts) -> Query:
        pinned = [(each, spec.name) for each, spec in rules.requirements() if spec.kind == "pinned"]
        # A set without a repository takes its members from the system, so their versions are picked too.
        from_system = [each for each in rules.pinning if not each.repositories]
        asked = any(not each.repositories for each, _ in pinned)
        # The offers of the request's repositories do not tell architectures apart.
        foreign = [name for each in rules.pinning for name in each.carry if name != without_arch(name)]
        return Query(
            names=_unique([*(spec.name for _, spec in rules.requirements()), *foreign, *_unpacked(rules)]),
            globs=_members(from_system) if asked else (),
            dependencies_of=_unique(name for each, name in pinned if each.lockstep and _BRANCH.search(name)),
        )


class Dnf:
    order = staticmethod(rpm_key)

    def adapt(self, rules: Rules, facts: Facts) -> tuple[Rules, Facts]:
        rules = _with_kernel(rules, facts, as_version=True)
        pins = any(each.named or each.members for each in rules.pinning)
        if pins and not facts.can_pin:
            plugin = SetRules("-", pinned=False, requirements=(Spec(_VERSIONLOCK, kind="needed"),))
            rules = replace(rules, sets=(*rules.sets, plugin))
        # A kernel's packages also go by NAME-VERSION, as on apt, so that rules can ask for two.
        asked = {spec.name for _, spec in rules.requirements()}
        aliases = {
            alias: Package(alias, version)
            for name, package in facts.packages.items()
            if name.startswith("kernel")
            for version in package.versions
            if (alias := f"{name}-{version}") in asked
        }
        return rules, replace(facts, packages={**facts.packages, **aliases}) if aliases else facts

    def query(self, rules: Rules, facts: Facts) -> Query:
        limited = [limit.name for each in rules.pinning for limit in each.limits]
        required = [spec.name for _, spec in rules.requirements()]
        words = _unique(
            [*required, *_members(rules.pinning), *limited, *recorded_owners(facts), *_unpacked(rules)]
        )
        return Query(tuple(word for word in words if not is_glob(word)), tuple(filter(is_glob, words)))


MANAGERS: Mapping[str, Manager] = {"apt": Apt(), "dnf": Dnf()}


def transitional(packages: Iterable[Dependencies]) -> list[tuple[str, str]]:
    """The names and versions of empty packages that lead to another branch: x-470 that needs only x-535."""
    return [
        (name, version)
        for name, version, depends in packages
        if _BRANCH.search(name) and _BRANCH.sub("-#", depends, count=1) == _BRANCH.sub("-#", name, count=1)
    ]


def without_transitional(offers: Iterable[Offer], builds: Sequence[tuple[str, str]]) -> list[Offer]:
    """A transitional build has the old branch's version, and would pull another branch into the set."""
    unusable = {Offer(name, version, SYSTEM) for name, version in builds}
    return [offer for offer in offers if offer not in unusable]


def branch_of(name: str) -> str:
    """-470 of nvidia-driver-470."""
    return match[0] if (match := _BRANCH.search(name)) else ""


def _with_kernel(rules: Rules, facts: Facts, *, as_version: bool) -> Rules:
    """On dnf the kernel is the version of its headers, and on apt a part of their name."""
    kernel = facts.kernel.removesuffix(f".{facts.arch}")

    def fill(spec: Spec) -> Spec:
        if as_version and spec.name.endswith(f"-{_KERNEL}"):
            return Spec(spec.name.removesuffix(f"-{_KERNEL}"), (kernel,), spec.kind)
        versions = tuple(glob.replace(_KERNEL, kernel) for glob in spec.versions)
        return Spec(spec.name.replace(_KERNEL, kernel), versions, spec.kind)

    sets = (replace(each, requirements=tuple(map(fill, each.requirements))) for each in rules.sets)
    return replace(rules, sets=tuple(sets))


def _members(sets: Iterable[SetRules]) -> tuple[str, ...]:
    return _unique(glob if is_glob(glob) else without_arch(glob) for each in sets for glob in each.members)


def _unpacked(rules: Rules) -> list[str]:
    return [spec.name for each in rules.sets for spec in each.unpacked]


def _unique(words: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(words))
