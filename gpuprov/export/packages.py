"""A Transaction as the lists that the exports' templates print. The templates know it as `packages`."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import PurePosixPath

from gpuprov.export.templating import Shell, quote
from gpuprov.facts.model import PinnedSet
from gpuprov.facts.records import dump_record
from gpuprov.packages.globs import is_glob
from gpuprov.steps.kinds.repository import Repository
from gpuprov.steps.program import Program
from gpuprov.steps.transaction import PackageSet

# A shorter list is printed wherever it is used, and a longer one gets a variable.
_LONG_LIST = 200
_KERNEL = "@KERNEL@"


@dataclass(frozen=True)
class Record:
    """What is known in advance of a set's file in /var/lib/gpuprov/sets."""

    name: str
    release: str
    repositories: Sequence[str]
    optional: Sequence[str]


class PackageLists:
    """A spec is NAME or NAME=GLOB, as in a role. The roles' parsers let no shell syntax into either."""

    def __init__(self, program: Program) -> None:
        self._transaction = transaction = program.transaction
        self.sets = transaction.sets
        present = [each for each in self.sets if each.packages.state == "present"]
        self._present = [each for each in present if not each.packages.unpack]
        self.unpacked = [each for each in present if each.packages.unpack]
        self.pinned = [each for each in self._present if each.packages.pin]
        # Borrowed repositories come last, so that they supply only what the host's own ones lack.
        self.repositories: list[Repository] = transaction.ordered_repositories()
        self.key_paths = {
            each.arguments[2]: each.arguments[0] for each in program.calls if each.kind == "key"
        }
        self.has_local_key = any(each.key_url.startswith("file:") for each in self.repositories)
        self.preferred = [each.name for each in self.repositories if each.prefer]

        specs = _unique(spec for each in self._present for spec in self._specs(each))
        self.wanted = [spec for spec in specs if _KERNEL not in spec]
        self.per_kernel = [self._for_kernel(spec) for spec in specs if _KERNEL in spec]
        self.optional = _unique(spec for each in self._present for spec in each.packages.optional)
        self.limits = _unique(limit for each in self.pinned for limit in each.packages.limits)
        self.first_choices = [
            f"{_name(spec)}={glob}"
            for spec in (*self.wanted, *self.limits)
            for glob in spec.partition("=")[2].split("|")[:-1]
        ]
        self.absent = _unique(
            name
            for each in self.sets
            for name in (*each.packages.replace, *(each.named if each not in self._present else ()))
        )
        self.retired = _unique(name for each in self.sets for name in each.packages.retire)

        self.releases = {each.name: each.packages.release for each in self.pinned if each.packages.release}
        self.remedies = [
            (each.packages.name, each.packages.remedy)
            for each in self._present
            if each.packages.remedy and each.named
        ]
        self.handlers = _unique(key for each in self.sets if each.named for key in each.step.notify)
        self.compilers = _unique(each.packages.compiler for each in self.sets if each.packages.compiler)
        self.streams = _unique(each.packages.stream for each in self.pinned if each.packages.stream)
        self.boot_names = [name for each in self._present if each.packages.boot_space for name in each.named]
        homes = [each.packages.location for each in self.sets if each.packages.location != "/usr"]
        self.place = str(PurePosixPath(homes[0]).parent) if homes else "/usr"

    @staticmethod
    def _specs(each: PackageSet) -> Iterator[str]:
        """A pinned package gets an exact version. For any other the package manager may choose."""
        packages = each.packages
        yield from (f"{spec}=*" if packages.pin and "=" not in spec else spec for spec in packages.name)
        yield from packages.needs

    def _for_kernel(self, spec: str) -> str:
        """On dnf the kernel is the version of its headers, and on apt a part of their name."""
        return spec.replace(f"-{_KERNEL}", f"={_KERNEL}") if self._transaction.manager == "dnf" else spec

    def with_kernels(self, specs: Sequence[str], *, one_word: bool = False) -> Shell:
        """Words of the script, with each spec that names the kernel once for each kernel."""
        strip = r"s/\.[^.]*$//; " if self._transaction.manager == "dnf" else ""
        plain = [spec for spec in specs if _KERNEL not in spec]
        filled = [
            f"$(kernels | sed '{strip}s/.*/{self._for_kernel(spec).replace(_KERNEL, '&')}/')"
            for spec in specs
            if _KERNEL in spec
        ]
        if one_word:
            return Shell(f'"{" ".join([*plain, *filled])}"') if filled else quote(" ".join(plain))
        return Shell(" ".join([*map(quote, plain), *filled]))

    @property
    def unpinned_drivers(self) -> dict[str, tuple[str, ...]]:
        """By set, the packages of a driver that follows the kernel. Installing them needs a reboot too."""
        return {each.name: parts for each in self.pinned if (parts := each.rules.unpinned_parts)}

    @property
    def names_kernels(self) -> bool:
        return bool(self.per_kernel) or any(_KERNEL in spec for spec in self.optional)

    @property
    def lists(self) -> dict[str, tuple[str, ...]]:
        """The long lists of globs, by the names of their variables."""
        named = [(f"{each.name}_packages", each.packages.members) for each in self.pinned]
        named += [(f"{each.name}_excluded", each.exclude) for each in self.repositories]
        lists: dict[str, tuple[str, ...]] = {}
        for name, globs in named:
            variable = re.sub(r"\W|^(?=\d)", "_", name)
            if len(" ".join(globs)) > _LONG_LIST and globs not in lists.values() and variable not in lists:
                lists[variable] = globs
        return lists

    def globs(self, globs: Sequence[str]) -> str:
        """One word of the script that holds all these."""
        for variable, known in self.lists.items():
            if set(known) <= set(globs):
                return Shell(
                    f'"{" ".join([f"${variable}", *(glob for glob in globs if glob not in known)])}"'
                )
        return " ".join(globs)

    @property
    def modules(self) -> list[tuple[str, str]]:
        """For each set in lockstep that has a stream, its members and its first package."""
        sets = [
            each for each in self.pinned if each.packages.lockstep and each.packages.stream and each.named
        ]
        return [(self.globs(each.packages.members), each.named[0]) for each in sets]

    @property
    def lockstep(self) -> list[tuple[str, list[str]]]:
        """For each set in lockstep, its members and its wanted specs."""
        sets = [each for each in self.pinned if each.packages.lockstep and each.named]
        return [
            (
                self.globs(packages.members),
                [spec for spec in packages.name if _name(spec) not in packages.apart],
            )
            for packages in (each.packages for each in sets)
        ]

    @property
    def has_branches(self) -> bool:
        """Whether a set in lockstep has names such as x-470, whose branch may have been retired."""
        return any(re.search("-[0-9]", _name(spec)) for _, specs in self.lockstep for spec in specs)

    @property
    def rivals(self) -> str:
        """A pattern for the URLs of the host's sources that are to be disabled."""
        return self._rivals(staying_only=True)

    @property
    def rehearsal_rivals(self) -> str:
        return self._rivals(staying_only=False)

    def _rivals(self, *, staying_only: bool) -> str:
        urls = self._transaction.rival_urls(staying_only=staying_only).split()
        parts = self._transaction.rival_parts(staying_only=staying_only).split()
        # A source with a longer path is another repository.
        whole = [f"[/@]{_escaped(url)}/*([[:space:],]|$)" for url in urls if not any(p in url for p in parts)]
        return "|".join([*whole, *map(_escaped, parts)])

    @property
    def recorded(self) -> list[Record]:
        staying = self._transaction.staying_repositories
        return [
            Record(each.name, each.packages.release or "-", staying(each), each.packages.optional)
            for each in self._present
            if staying(each) or each.packages.optional or self._may_have_members(each)
        ]

    def record_of(self, unpacked: PackageSet) -> str:
        repositories = tuple(self._transaction.staying_repositories(unpacked))
        rules = unpacked.rules
        return dump_record(PinnedSet(rules.release, {}, repositories=repositories, tree=rules.tree))

    @staticmethod
    def _may_have_members(each: PackageSet) -> bool:
        packages = each.packages
        return bool(packages.pin and (packages.name or packages.members or packages.repositories))

    @property
    def owners(self) -> list[tuple[str, list[str]]]:
        """Sets and globs: a package belongs to the first that matches, and `-` is no set.

        As in packages/ownership.py, that is the set that names it; none, if it is only needed; the
        set that lists it as a member; the set with a glob for it.
        """
        owners: dict[str, str] = {}
        for each in self.pinned:
            owners = dict.fromkeys(each.named, each.name) | owners
        for each in self._present:
            specs = (*each.packages.needs, *each.packages.optional, *each.packages.name)
            owners = {_name(spec): "-" for spec in specs if _KERNEL not in spec} | owners
        for each in self.pinned:
            owners = {name: each.name for name in each.packages.members if not is_glob(name)} | owners
        exceptions: dict[str, list[str]] = {}
        for name, owner in sorted(owners.items()):
            if next((each.name for each in self.pinned if each.claims(name)), "") != owner:
                exceptions.setdefault(owner, []).append(name)
        rows = list(exceptions.items())
        for each in self.pinned:
            members = each.packages.members
            more = [name for name in each.named if not any(fnmatchcase(name, glob) for glob in members)]
            rows += [(each.name, [*members, *more])] if members or more else []
        return rows

    @property
    def claimants(self) -> dict[str, str]:
        """By repository, the set that gets its other packages. Sets in lockstep come last."""
        claimants: dict[str, str] = {}
        for each in sorted(self.pinned, key=lambda each: each.packages.lockstep):
            claimants = dict.fromkeys(each.packages.repositories, each.name) | claimants
        return claimants


def _name(spec: str) -> str:
    return spec.partition("=")[0]


def _unique(words: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(words))


def _escaped(text: str) -> str:
    """For grep, sed and awk alike. A dot is left to match any character, which reads better."""
    return re.sub(r"[*+?(){}|\[$]", r"[\g<0>]", text).replace("^", ".")
