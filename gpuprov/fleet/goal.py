"""What one host is to be brought to."""

from collections.abc import Collection
from dataclasses import field, replace

from gpuprov.catalog.lockfile import HostLock
from gpuprov.catalog.stack import Stack
from gpuprov.core.frozen import frozen
from gpuprov.core.settings import Settings
from gpuprov.steps.program import Program
from gpuprov.steps.transaction import Lock


@frozen
class Goal:
    settings: Settings
    lock: Lock = field(default_factory=dict)
    remove: frozenset[str] = frozenset()
    adopted: tuple[str, ...] = ()
    restoring: bool = False
    """Undoes a failed change, and is itself neither recorded nor undone."""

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


@frozen
class Converged:
    goal: Goal
    stack: Stack
    program: Program
