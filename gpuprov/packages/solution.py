"""What the package manager's solver would do on a host."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

SYSTEM = "-"
"""Stands for any repository that the host has by itself."""


@dataclass(frozen=True)
class Arrival:
    version: str
    repository: str = SYSTEM
    """`+ID` for a repository that the host has disabled."""
    download_bytes: int = 0
    installed_bytes: int = 0


@dataclass(frozen=True)
class Removal:
    purged: bool = True
    """False for a package that was not asked to leave: it conflicts, or it loses a dependency."""
    installed_bytes: int = 0


@dataclass(frozen=True)
class Solution:
    """A package that is purged and installed again is in both."""

    arriving: Mapping[str, Arrival] = field(default_factory=dict)
    leaving: Mapping[str, Removal] = field(default_factory=dict)
    unpacking: Mapping[str, Mapping[str, Arrival]] = field(default_factory=dict)
    """By set, what is downloaded only to be unpacked."""

    @property
    def download_bytes(self) -> int:
        groups = (self.arriving, *self.unpacking.values())
        sizes = {(name, one.version): one.download_bytes for some in groups for name, one in some.items()}
        return sum(sizes.values())

    @property
    def moving(self) -> set[str]:
        return {*self.arriving, *self.leaving}


def parse_solution(lines: Iterable[str], unpacking: Iterable[str] = ()) -> Solution:
    """Reads the runtime's files `plan` and `unpacking`."""
    sets: dict[str, dict[str, Arrival]] = {}
    for owner, name, version, download, size, _ in map(str.split, unpacking):
        sets.setdefault(owner, {})[name] = Arrival(version, SYSTEM, int(download), int(size))
    arriving, leaving = {}, {}
    for action, name, version, detail, download, size in map(str.split, lines):
        if action == "install":
            arriving[name] = Arrival(version, detail, int(download), int(size))
        else:
            leaving[name] = Removal(detail == "purge", int(size))
    return Solution(arriving, leaving, sets)
