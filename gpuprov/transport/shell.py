"""The one interface through which the engine and the checks reach a host."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Protocol


@dataclass(frozen=True)
class Completed:
    status: int
    data: bytes
    """Standard output and standard error together."""

    @property
    def output(self) -> str:
        return self.data.decode(errors="replace")


class Runner(Protocol):
    """The part of a Shell that checks need."""

    def run(self, script: str, *, silence: float = 120) -> Completed: ...


class Shell(Protocol):
    """A POSIX `sh` that runs as root and lives until `close`. Scripts reach it on its standard input."""

    login_user: str
    """The account that logged in, before sudo."""
    round_trips: int

    def define(self, script: str) -> None:
        """Run `script` in the shell itself, to define functions or traps. It travels with the next `run`."""

    def run(
        self, script: str, *, silence: float = 120, on_line: Callable[[str], None] | None = None
    ) -> Completed:
        """Run `script` in a subshell with no input, in one round trip.

        Raises UnreachableError when the link drops, or when the host prints nothing for `silence` seconds.
        """

    def feed(self, script: str, chunks: Iterable[bytes], size: int, *, silence: float = 120) -> Completed:
        """As `run`, with `chunks` streamed to the script's input. They must have exactly `size` bytes.

        The status is 0 or 1. `silence` counts while the host neither prints nor reads.
        """

    def put(self, data: bytes, path: str, mode: int = 0o600) -> None:
        """Write a file of root's, whole or not at all, into a directory that only root can write to.

        It costs several round trips. Raises HostError when the host cannot store it.
        """

    def close(self) -> None:
        """End the shell. Safe to call twice, and from another thread, where it ends a waiting `run`."""
