"""The repositories and packages of all of a host's roles, merged into one transaction."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase

from gpuprov.core.errors import InputError, suggest
from gpuprov.core.packages import is_package_name
from gpuprov.core.redact import without_credentials
from gpuprov.core.runtime import call
from gpuprov.facts.model import Facts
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
        return [wanted.partition("=")[0] for wanted in self.packages.name]

    @property
    def unwanted(self) -> list[str]:
        return self.named if self.packages.state == "absent" else []

    def claims(self, package: str) -> bool:
        names = (*self.packages.members, *self.named)
        return bool(self.packages.pin) and any(fnmatchcase(package.partition(":")[0], name) for name in names)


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

    def rival_urls(self, *, staying_only: bool) -> str:
        urls = [bare_url(each.url) for _, each in self.repositories if each.stays or not staying_only]
        return " ".join(urls)

    def rival_parts(self, *, staying_only: bool) -> str:
        parts = [
            p for _, each in self.repositories if each.stays or not staying_only for p in each.supersedes
        ]
        return " ".join(dict.fromkeys([*parts, *(p for each in self.sets for p in each.packages.supersedes)]))

    def staying_repositories(self, package_set: PackageSet) -> list[str]:
        staying = [each.name for _, each in self.repositories if each.stays]
        return [name for name in staying if name in package_set.packages.repositories]

    def goal(self) -> str:
        """The rules that hold once the transaction is over, as calls."""
        rows = [row for each in self.sets for row in self._rules(each)]
        rows += [("unpin", each.owner, name) for each in self.unpinning for name in each.names]
        rows += [("prefer", each.name) for _, each in self.repositories if each.prefer]
        return "".join(f"{call('gp_rule', *row)}\n" for row in rows)

    def means(self) -> str:
        """What it takes to get there, as calls."""
        lines = [call("gp_rule", "purge", owner, name) for name, owner in sorted(self.purge.items())]
        lines += [call("gp_rule", "adopt", name) for name in self.adopted if is_package_name(name)]
        lines += ["gp_rule update"] if self.update else []
        # The host's own release comes first, so that it supplies whatever a borrowed one has too.
        for _, each in sorted(self.repositories, key=lambda pair: pair[1].borrowed):
            urls = map(without_credentials, (each.url, each.key_url))
            trust = ",".join(each.fingerprints), "yes" if each.required else "no"
            lines.append(
                call("gp_repository", each.name, *urls, *trust, any_of(each.exclude), each.suite or "/")
            )
        return "".join(f"{line}\n" for line in lines)

    def _rules(self, each: PackageSet) -> Iterator[tuple[str, ...]]:
        packages, name = each.packages, each.name
        present = packages.state == "present"
        yield "set", name, packages.release if present and packages.release else "-" if present else "absent"
        if not present:
            return
        kinds = (("want" if packages.pin else "need", packages.name), ("need", packages.needs))
        for kind, specs in (*kinds, ("optional", packages.optional)):
            yield from ((kind, name, *self._wanted(spec)) for spec in specs)
        yield from (("repository", name, repository) for repository in self.staying_repositories(each))
        if not packages.pin:
            return
        yield from [("lockstep", name)] if packages.lockstep else []
        yield from (("apart", name, package) for package in packages.apart)
        yield from (("from", name, repository) for repository in packages.repositories)
        for limit in packages.limits:
            names, _, versions = limit.partition("=")
            yield "limit", name, any_of([names]), _versions(versions)
        globs = [member for member in packages.members if re.search(r"[*?\[]", member)]
        yield from (
            ("member", name, member.partition(":")[0]) for member in packages.members if member not in globs
        )
        yield from [("members", name, any_of(globs))] if globs else []
        yield from [("stream", name, packages.stream)] if packages.stream else []

    def _wanted(self, spec: str) -> tuple[str, str]:
        name, _, versions = spec.partition("=")
        if self.manager == "dnf" and name.endswith("-@KERNEL@"):
            name, versions = name.removesuffix("-@KERNEL@"), "@KERNEL@"
        return name, _versions(versions) if versions else "."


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
        retiring |= dict.fromkeys([*named, *_retired(each, facts, lock.get(each.name))], each.name)
    retiring = {name: owner for name, owner in retiring.items() if name not in purge}
    declared = tuple(repositories.values()), tuple(sets.values())
    return Transaction(facts.manager, *declared, purge, retiring, update, unpinning=unpinning)


def _unpinning(sets: Mapping[str, PackageSet], facts: Facts) -> Iterator[Unpinning]:
    steps = {name: each.step for each in sets.values() for name in each.unwanted}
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
        limits=(),
        lockstep=False,
        replace=tuple(name for name in packages.replace if not (met and name in exact)),
    )


def _purged(each: PackageSet, facts: Facts) -> list[str]:
    packages = each.packages
    named = {*packages.replace, *each.unwanted}
    # A half-installed member is installed afresh, and a package's other architectures go with it.
    return [
        name
        for name, package in facts.packages.items()
        if name in named or name.partition(":")[0] in named or (not package.configured and each.claims(name))
    ]


def _retired(each: PackageSet, facts: Facts, exact: Mapping[str, str] | None) -> list[str]:
    record = facts.sets.get(each.name)
    if record is None:
        return []
    own = [name for name in record.packages if name not in record.adopted and name in facts.packages]
    if each.packages.state == "absent" or record.release != each.packages.release:
        return own
    return [name for name in own if name not in exact] if exact else []


def settle_retirement(
    transaction: Transaction, relations: Iterable[str]
) -> tuple[Transaction, dict[str, str]]:
    """Purges the retiring packages that nothing needs. Also gives the others, each with one that needs it."""
    providers: dict[str, set[str]] = {}
    needs: dict[str, set[str]] = {}
    for kind, package, capability in (row for line in relations if len(row := line.split()) == 3):
        if kind == "provides":
            providers.setdefault(capability, set()).add(package)
        else:
            needs.setdefault(package, set()).add(capability)
    leaving = {*transaction.retiring, *transaction.purge}
    kept: dict[str, str] = {}
    staying = [(package, package) for package in sorted(needs) if package not in leaving]
    for package, cause in staying:
        for capability in needs.get(package, ()):
            sources = providers.get(capability, set())
            for name in sorted(sources & transaction.retiring.keys()) if sources <= leaving else ():
                leaving.remove(name)
                kept[name] = cause
                staying.append((name, cause))
    purge = {**transaction.purge, **{n: owner for n, owner in transaction.retiring.items() if n not in kept}}
    return replace(transaction, purge=purge, retiring={}), kept


def any_of(globs: Iterable[str]) -> str:
    """An extended regular expression that even mawk 1.3.3 reads. No globs match no name."""
    body = "|".join(re.sub(r"\[!?[^]]*\]|[*?.+]", _translate, glob) for glob in globs)
    return f"^({body})$" if body else "^$"


def _translate(match: re.Match[str]) -> str:
    return {"*": ".*", "?": ".", ".": "[.]", "+": "[+]"}.get(match[0], match[0].replace("[!", "[^"))


def _versions(globs: str) -> str:
    return ",".join(any_of([re.sub(r"^[0-9]+:", "", glob)]) for glob in globs.split("|"))
