"""What one host is to be brought to."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace

from gpuprov.core.settings import Settings
from gpuprov.packages.lockfile import HostLock
from gpuprov.steps.program import Program
from gpuprov.steps.transaction import Lock
from gpuprov.vendors.stack import Stack


@dataclass(frozen=True)
class Goal:
    settings: Settings
    lock: Lock = field(default_factory=dict)
    remove: frozenset[str] = frozenset()
    adopted: tuple[str, ...] = ()
    restoring: bool = False
    """Set for the restore after a failed change. A restore is not recorded, and is never itself undone."""
    recorded_as: str = ""
    """The host's own lock, where that is the goal. The host keeps it until a run has seen it met."""
    exact: Mapping[str, str] = field(default_factory=dict)
    """By package, the only version in which it may arrive, also when it has been left out of `lock`."""
    command: str = ""
    """What the host's history is to say of the change."""
    adopting: bool = False
    """Whether what is installed is only to be pinned, whatever `settings` ask for."""

    @classmethod
    def of_lock(cls, lock: HostLock, settings: Settings) -> "Goal":
        return cls(lock.over(settings), lock.packages, frozenset(lock.absent), lock.adopted)

    def without(self, names: Collection[str]) -> "Goal":
        lock = {
            role: kept
            for role, exact in self.lock.items()
            if (kept := {name: version for name, version in exact.items() if name not in names})
        }
        return replace(self, lock=lock)


@dataclass(frozen=True)
class Converged:
    goal: Goal
    stack: Stack
    program: Program
