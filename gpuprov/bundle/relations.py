"""Packages and the relations between them, in Debian's and in rpm's notation."""

import operator
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from gpuprov.core.versions import compare_deb, compare_rpm

NATIVE = ("amd64", "x86_64", "all", "noarch")

_OPERATORS: dict[str, Callable[[int, int], bool]] = {
    "<": operator.lt,
    "<<": operator.lt,
    "<=": operator.le,
    "=": operator.eq,
    ">=": operator.ge,
    ">": operator.gt,
    ">>": operator.gt,
}
_DEB_RELATION = re.compile(r"\s*([^\s:(]*)(?::([^\s(]+))?\s*(?:\(\s*(<<|<=|>=|>>|[<=>])\s*([^\s)]+)\s*\))?")
# A capability's own brackets, as in libc.so.6()(64bit), belong to its name.
_RPM_WORD = re.compile(r"[()]|[^\s()]+(?:\([^()]*\)[^\s()]*)*")


@dataclass(frozen=True)
class Package:
    name: str
    version: str
    arch: str
    provides: tuple[str, ...] = ()
    requires: tuple[str, ...] = ()
    conflicts: tuple[str, ...] = ()
    multi_arch: str = ""

    @property
    def architecture(self) -> str:
        """Empty for the host's own."""
        return "" if self.arch in NATIVE else self.arch


class Relation(NamedTuple):
    name: str
    operator: str = ""
    version: str = ""
    arch: str = ""


class Compound(NamedTuple):
    """Alternatives, or one of rpm's rich dependencies."""

    operator: str
    parts: tuple["Requirement", ...]


Requirement = Relation | Compound


class Deb:
    compare = staticmethod(compare_deb)

    @staticmethod
    @lru_cache(maxsize=1 << 16)
    def parse(text: str) -> Requirement:
        matches = (_DEB_RELATION.match(part) for part in text.split("|"))
        parts = tuple(Relation(m[1], m[3] or "", m[4] or "", m[2] or "") for m in matches if m)
        return parts[0] if len(parts) == 1 else Compound("or", parts)

    @staticmethod
    def meets(version: str, relation: Relation) -> bool:
        """`version` is empty for a name that is provided without one."""
        if not relation.operator:
            return True
        return bool(version) and _OPERATORS[relation.operator](compare_deb(version, relation.version), 0)

    @staticmethod
    def serves(provider: Package, dependent: Package, relation: Relation) -> bool:
        if relation.arch == "any":
            return provider.multi_arch == "allowed" or provider.architecture == dependent.architecture
        if relation.arch:
            return provider.arch == relation.arch
        return provider.multi_arch == "foreign" or provider.architecture == dependent.architecture

    @staticmethod
    def slot(package: Package) -> tuple[str, ...]:
        """Two packages with the same slot cannot both be installed."""
        return package.name, package.architecture


class Rpm:
    compare = staticmethod(compare_rpm)

    @staticmethod
    @lru_cache(maxsize=1 << 16)
    def parse(text: str) -> Requirement:
        if not text.startswith("("):
            return Relation(*text.split()[:3])
        words = iter(_RPM_WORD.findall(text))
        next(words)
        return _rich(words)

    @staticmethod
    def meets(version: str, relation: Relation) -> bool:
        if not version or relation.operator not in _OPERATORS:
            return True
        asked = relation.version
        if "-" not in version or "-" not in asked:
            version, asked = version.partition("-")[0], asked.partition("-")[0]
        return _OPERATORS[relation.operator](compare_rpm(version, asked), 0)

    @staticmethod
    def serves(provider: Package, dependent: Package, relation: Relation) -> bool:
        """Always true: an rpm capability has its architecture in its name."""
        return True

    @staticmethod
    def slot(package: Package) -> tuple[str, ...]:
        side_by_side = re.fullmatch(r"kernel(-core|-modules.*|-devel)?", package.name)
        return package.name, package.architecture, package.version if side_by_side else ""


Notation = type[Deb] | type[Rpm]
NOTATIONS: dict[str, Notation] = {"apt": Deb, "dnf": Rpm}


def _rich(words: Iterator[str]) -> Compound:
    """Parses up to the closing bracket. `(a if b else c)` has the operator `if` and three parts."""
    joiner = ""
    parts: list[Requirement] = []
    plain: list[str] = []
    for word in words:
        if word == "(":
            parts.append(_rich(words))
        elif word in (")", "and", "or", "if", "unless", "else", "with", "without"):
            parts += [Relation(*plain[:3])] if plain else []
            plain = []
            if word == ")":
                break
            joiner = joiner or word
        else:
            plain.append(word)
    return Compound(joiner if len(parts) > 1 else "and", tuple(parts))
