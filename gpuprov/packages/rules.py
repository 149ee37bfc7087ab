"""What a request asks of a host's packages. docs/roles.md describes the task arguments behind the fields.

A bundle's request stores these classes, so a field keeps its name, and a new one needs a default.
"""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from functools import cached_property
from typing import Literal

from gpuprov.facts.model import Facts, PinnedSet
from gpuprov.packages.globs import any_of, is_glob

ABSENT = "absent"
"""The release in the record of a set that was removed."""

Kind = Literal["pinned", "needed", "optional"]


@dataclass(frozen=True)
class Spec:
    """`NAME` or `NAME=GLOB|GLOB`."""

    name: str
    versions: tuple[str, ...] = ()
    """Globs, the preferred one first. With none, any version will do."""
    kind: Kind = "pinned"

    @classmethod
    def parse(cls, text: str, kind: Kind = "pinned") -> "Spec":
        name, _, versions = text.partition("=")
        return cls(name, tuple(versions.split("|")) if versions else (), kind)


@dataclass(frozen=True)
class SetRules:
    """One `packages` task."""

    name: str
    release: str = ""
    pinned: bool = True
    absent: bool = False
    named: tuple[str, ...] = ()
    """The packages under the task's `name`: those to install or, in an absent set, to purge."""
    requirements: tuple[Spec, ...] = ()
    members: tuple[str, ...] = ()
    carry: tuple[str, ...] = ()
    limits: tuple[Spec, ...] = ()
    """Their names are globs."""
    lockstep: bool = False
    apart: tuple[str, ...] = ()
    repositories: tuple[str, ...] = ()
    staying_repositories: tuple[str, ...] = ()
    """The repositories that are left on the host, and that the set's record therefore names."""
    relayed_repositories: tuple[str, ...] = ()
    """The repositories that would be left on the host if its downloads were not relayed."""
    stream: str = ""
    location: str = "/usr"
    is_driver: bool = False
    is_kernel: bool = False
    role: str = ""
    where: str = ""
    remedy: str = ""
    tree: str = ""
    unpacked: tuple[Spec, ...] = ()
    """Unpacked in `tree`, all in one version. The package manager never learns of them."""

    def continues(self, name: str, record: PinnedSet) -> bool:
        """Whether this set has that record's release. `cuda` and `cuda-11.8` may swap releases."""
        suffix = f"-{self.release}"
        is_kin = name == self.name or (
            not self.absent and name.removesuffix(suffix) == self.name.removesuffix(suffix)
        )
        return is_kin and record.release == self.release

    @property
    def unwanted(self) -> tuple[str, ...]:
        return self.named if self.absent else ()

    @property
    def unpinned_parts(self) -> tuple[str, ...]:
        """The packages of a driver that follows the kernel. They are needed at a version, and not pinned."""
        needed = (spec for spec in self.requirements if spec.kind == "needed" and spec.versions)
        return tuple(spec.name for spec in needed) if self.is_driver else ()

    def claims(self, package: str) -> bool:
        bare = without_arch(package)
        return self.pinned and any(fnmatchcase(bare, glob) for glob in (*self.members, *self.named))


@dataclass(frozen=True)
class Rules:
    sets: tuple[SetRules, ...] = ()
    preferred: frozenset[str] = frozenset()
    """Repositories whose builds outrank the system's."""
    unpin: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """By set, the packages to take out of a record that no task declares."""
    purge: Mapping[str, str] = field(default_factory=dict)
    """Installed packages that leave before anything arrives, and the set that each leaves."""
    adopted: frozenset[str] = frozenset()
    """Packages to record as someone else's, although they arrive with this change."""
    update: bool = False

    def after_change(self) -> "Rules":
        """The rules without the parts that a change carries out only once."""
        return replace(self, purge={}, adopted=frozenset(), update=False)

    @cached_property
    def by_name(self) -> Mapping[str, SetRules]:
        return {each.name: each for each in self.sets}

    @cached_property
    def pinning(self) -> tuple[SetRules, ...]:
        """The sets that can own packages."""
        return tuple(each for each in self.sets if each.pinned and not each.absent and not each.tree)

    def heir(self, name: str, facts: Facts) -> SetRules | None:
        """The set that takes over the release of the recorded set `name`, if the request declares `name`."""
        heirs = (each for each in self.sets if each.continues(name, facts.sets[name]))
        return next(heirs, None) if name in self.by_name else None

    def requirements(self) -> Iterator[tuple[SetRules, Spec]]:
        return ((each, spec) for each in self.sets for spec in each.requirements)

    def in_lockstep(self, owner: SetRules, spec: Spec) -> bool:
        """Whether the package must have the one upstream version of its set."""
        apart = any(spec.name in each.apart for each in self.pinning)
        return owner.lockstep and spec.kind == "pinned" and not apart

    def limits_on(self, package: str) -> list[Spec]:
        if not self._limited.match(package):
            return []
        return [limit for each in self.pinning for limit in each.limits if fnmatchcase(package, limit.name)]

    def member_of(self, package: str) -> SetRules | None:
        """The first set whose `members` name the package; failing that, the first with a glob for it."""
        bare = without_arch(package)
        if bare in self._named_members:
            return self._named_members[bare]
        return next((each for pattern, each in self._member_globs if pattern.match(bare)), None)

    def staying(self, facts: Facts, package: str) -> tuple[str, ...]:
        """The package's installed versions, unless it is to be purged."""
        if package in self.purge or package not in facts.packages:
            return ()
        return facts.packages[package].versions

    @cached_property
    def _limited(self) -> re.Pattern[str]:
        return re.compile(any_of(limit.name for each in self.pinning for limit in each.limits))

    @cached_property
    def _named_members(self) -> Mapping[str, SetRules]:
        sets = reversed(self.pinning)
        return {without_arch(name): each for each in sets for name in each.members if not is_glob(name)}

    @cached_property
    def _member_globs(self) -> list[tuple[re.Pattern[str], SetRules]]:
        return [(re.compile(any_of(filter(is_glob, each.members))), each) for each in self.pinning]


def without_arch(package: str) -> str:
    """dpkg calls a package of a foreign architecture NAME:ARCH."""
    return package.partition(":")[0]
