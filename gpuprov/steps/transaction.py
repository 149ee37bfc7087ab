"""The repositories and packages of all of a host's roles, merged into one transaction."""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from gpuprov.core.errors import InputError, suggest
from gpuprov.core.redact import without_credentials
from gpuprov.facts.model import Facts
from gpuprov.packages.globs import any_of
from gpuprov.packages.managers import MANAGERS
from gpuprov.packages.rules import ABSENT, Rules, SetRules, Spec
from gpuprov.steps.kinds.packages import Packages
from gpuprov.steps.kinds.repository import Repository, bare_url
from gpuprov.steps.step import Step

Lock = Mapping[str, Mapping[str, str]]
"""Exact versions, by set and package."""


@dataclass(frozen=True)
class PackageSet:
    name: str
    step: Step
    packages: Packages

    @property
    def named(self) -> list[str]:
        """The packages to install or to purge."""
        return [] if self.packages.unpack else [wanted.partition("=")[0] for wanted in self.packages.name]

    def claims(self, package: str) -> bool:
        return self.rules.claims(package)

    @cached_property
    def rules(self) -> SetRules:
        packages = self.packages
        rules = SetRules(
            self.name,
            pinned=bool(packages.pin),
            named=tuple(self.named),
            members=packages.members,
            location=packages.location,
            is_driver=packages.boot_space,
            is_kernel=packages.kernel,
            role=self.step.role,
            where=self.step.where,
            remedy=packages.remedy,
        )
        if packages.state == "absent":
            return replace(rules, absent=True, release=ABSENT)
        if packages.unpack:
            specs = (
                *map(Spec.parse, packages.name),
                *(Spec.parse(text, "optional") for text in packages.optional),
            )
            return replace(rules, release=packages.release, tree=packages.unpack, unpacked=specs)
        requirements = (
            *(Spec.parse(text, "pinned" if packages.pin else "needed") for text in packages.name),
            *(Spec.parse(text, "needed") for text in packages.needs),
            *(Spec.parse(text, "optional") for text in packages.optional),
        )
        rules = replace(rules, release=packages.release, requirements=requirements)
        if not packages.pin:
            return rules
        return replace(
            rules,
            limits=tuple(map(Spec.parse, packages.limits)),
            carry=packages.carry,
            lockstep=packages.lockstep,
            apart=packages.apart,
            repositories=packages.repositories,
            stream=packages.stream,
        )


@dataclass(frozen=True)
class Unpinning:
    """Packages that must be absent, and are pinned in a set that no task of this run declares."""

    owner: str
    step: Step
    names: tuple[str, ...]


@dataclass(frozen=True)
class Transaction:
    manager: str
    repositories: tuple[tuple[Step, Repository], ...]
    sets: tuple[PackageSet, ...]
    purge: Mapping[str, str] = field(default_factory=dict)
    """Installed packages that leave before anything arrives, and the set that each leaves."""
    retiring: Mapping[str, str] = field(default_factory=dict)
    """Likewise, unless a package that stays needs them."""
    update: bool = False
    adopted: tuple[str, ...] = ()
    """Packages that are to count as someone else's, although this transaction brings them back."""
    unpinning: tuple[Unpinning, ...] = ()
    relayed: frozenset[str] = frozenset()
    """Repositories that are not left on the host, which may be unable to reach them."""

    def keeps(self, repository: Repository) -> bool:
        return repository.stays and repository.name not in self.relayed

    def ordered_repositories(self) -> list[Repository]:
        """The host's own release comes first, so that it supplies whatever a borrowed one has too."""
        return sorted((each for _, each in self.repositories), key=lambda each: each.borrowed)

    def rival_urls(self, *, staying_only: bool) -> str:
        urls = [bare_url(each.url) for _, each in self.repositories if each.stays or not staying_only]
        return " ".join(urls)

    def rival_parts(self, *, staying_only: bool) -> str:
        parts = [
            p for _, each in self.repositories if each.stays or not staying_only for p in each.supersedes
        ]
        return " ".join(dict.fromkeys([*parts, *(p for each in self.sets for p in each.packages.supersedes)]))

    def staying_repositories(self, package_set: PackageSet) -> list[str]:
        staying = [each.name for _, each in self.repositories if self.keeps(each)]
        return [name for name in staying if name in package_set.packages.repositories]

    def repository_rows(self) -> str:
        """What gp_index reads: NAME URL KEY_URL FINGERPRINTS REQUIRED EXCLUDE SUITE."""
        rows = []
        for each in self.ordered_repositories():
            urls = map(without_credentials, (each.url, each.key_url))
            trust = ",".join(each.fingerprints), "yes" if each.required else "no"
            rows.append(" ".join([each.name, *urls, *trust, any_of(each.exclude), each.suite or "/"]))
        return "".join(f"{row}\n" for row in rows)

    def digest(self) -> str:
        """The same for the same packages from the same repositories."""
        text = repr([(each.name, each.packages) for each in self.sets]) + self.repository_rows()
        return hashlib.sha256(text.encode()).hexdigest()[:16]

    def rules_on(self, facts: Facts) -> tuple[Rules, Facts]:
        """The two arguments of the decisions in packages/."""
        rules = Rules(
            sets=tuple(self._rules_of(each) for each in self.sets),
            preferred=frozenset(each.name for _, each in self.repositories if each.prefer),
            unpin={each.owner: each.names for each in self.unpinning},
            purge=self.purge,
            adopted=frozenset(self.adopted),
            update=self.update,
        )
        return MANAGERS[self.manager].adapt(rules, facts)

    def _rules_of(self, each: PackageSet) -> SetRules:
        if each.rules.absent:
            return each.rules
        return replace(
            each.rules,
            staying_repositories=tuple(self.staying_repositories(each)),
            relayed_repositories=tuple(name for name in each.packages.repositories if name in self.relayed),
        )


def merge(steps: Sequence[Step], facts: Facts, *, lock: Lock, update: bool) -> Transaction:
    repositories: dict[str, tuple[Step, Repository]] = {}
    sets: dict[str, PackageSet] = {}
    for step in steps:
        action = step.action
        if isinstance(action, Repository):
            first, known = repositories.setdefault(action.name, (step, action))
            if known != action:
                raise InputError(
                    f"the repository {action.name} is declared otherwise at {first.where}", step.where
                )
        elif isinstance(action, Packages):
            if action.pin in sets:
                raise InputError(f"the pin {action.pin} is also at {sets[action.pin].step.where}", step.where)
            name = action.pin or f"{step.role}.{sum(each.step.role == step.role for each in sets.values())}"
            exact = lock.get(name) if action.state == "present" else None
            sets[name] = PackageSet(name, step, _locked(action, exact, facts) if exact else action)
    unpinning = tuple(_unpinning(sets, facts))
    for gone in unpinning:
        if len(gone.names) == len(facts.sets[gone.owner].packages):
            sets[gone.owner] = PackageSet(gone.owner, gone.step, Packages(pin=gone.owner, state="absent"))
    purge: dict[str, str] = {}
    retiring: dict[str, str] = {}
    for each in sets.values():
        for name in each.packages.repositories:
            if name not in repositories:
                raise InputError(
                    f"no task declares the repository {name}.{suggest(name, repositories)}", each.step.where
                )
        purge |= dict.fromkeys(_purged(each, facts), each.name)
        named = [name for name in each.packages.retire if name in facts.packages]
        retiring |= dict.fromkeys([*named, *_retired(each, sets, facts, lock)], each.name)
    retiring = {name: owner for name, owner in retiring.items() if name not in purge}
    declared = tuple(repositories.values()), tuple(sets.values())
    return Transaction(facts.manager, *declared, purge, retiring, update, unpinning=unpinning)


def _unpinning(sets: Mapping[str, PackageSet], facts: Facts) -> Iterator[Unpinning]:
    steps = {name: each.step for each in sets.values() for name in each.rules.unwanted}
    for owner, record in facts.sets.items():
        found = {name: steps.get(name) or steps.get(name.partition(":")[0]) for name in record.packages}
        leaving = {name: step for name, step in found.items() if step}
        if leaving and owner not in sets:
            yield Unpinning(owner, next(iter(leaving.values())), tuple(leaving))


def _locked(packages: Packages, exact: Mapping[str, str], facts: Facts) -> Packages:
    met = all(
        name in facts.packages and facts.packages[name].version == version for name, version in exact.items()
    )
    return replace(
        packages,
        name=tuple(f"{name}={version}" for name, version in exact.items()),
        optional=() if packages.unpack else packages.optional,
        limits=(),
        carry=(),
        lockstep=False,
        replace=tuple(name for name in packages.replace if not (met and name in exact)),
    )


def _purged(each: PackageSet, facts: Facts) -> list[str]:
    packages = each.packages
    named = {*packages.replace, *each.rules.unwanted}
    record = facts.sets.get(each.name)
    recorded = record.packages if record and packages.state == "present" else {}
    # A half-installed member is installed afresh, and a package's other architectures go with it.
    return [
        name
        for name, package in facts.packages.items()
        if name in named
        or name.partition(":")[0] in named
        or (not package.configured and (each.claims(name) or name in recorded))
    ]


def _retired(each: PackageSet, sets: Mapping[str, PackageSet], facts: Facts, lock: Lock) -> list[str]:
    record = facts.sets.get(each.name)
    if record is None:
        return []
    own = [name for name in record.packages if name not in record.adopted and name in facts.packages]
    heirs = (
        one.name for one in sets.values() if one.rules.continues(each.name, record) and not one.rules.absent
    )
    if not (heir := next(heirs, "")):
        return own
    return (
        [name for name in own if not any(name in exact for exact in lock.values())] if lock.get(heir) else []
    )
