"""What a host's journey needs of whoever takes the host out of service. `fleet/outage.py` does that."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from gpuprov.core.findings import Finding
from gpuprov.transport.shell import Runner

if TYPE_CHECKING:
    from gpuprov.host.session import Session

Busy = Callable[[int], list[Finding]]
"""What runs on the host that must not be disturbed, after waiting so many seconds for it to end."""


class Outage:
    """Does nothing: the base class is for commands that take no host out of service."""

    evicts = False
    """Whether `begin` clears the host of jobs, so that they are no blocker before then."""

    @property
    def is_called_off(self) -> bool:
        """Whether to stop waiting, as the rollout has failed elsewhere."""
        return False

    @property
    def is_out(self) -> bool:
        return False

    def open(self, session: "Session") -> None:
        """Comes before a session's work."""

    def begin(self, session: "Session", in_the_way: Busy) -> list[Finding]:
        """Comes before each change or reboot, which a blocker stops."""
        return in_the_way(session.options.wait)

    @contextmanager
    def job_shell(self, session: "Session") -> Iterator[Runner | None]:
        """Runs scripts as the scheduler's jobs, where that can be done."""
        yield None

    def close(self, session: "Session") -> None:
        """Comes after a session's work, whatever became of it."""
