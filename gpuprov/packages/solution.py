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

    @property
    def moving(self) -> set[str]:
        return {*self.arriving, *self.leaving}


def parse_solution(lines: Iterable[str]) -> Solution:
    """Reads the runtime's `plan` file."""
    arriving, leaving = {}, {}
    for action, name, version, detail, download, size in map(str.split, lines):
        if action == "install":
            arriving[name] = Arrival(version, detail, int(download), int(size))
        else:
            leaving[name] = Removal(detail == "purge", int(size))
    return Solution(arriving, leaving)
