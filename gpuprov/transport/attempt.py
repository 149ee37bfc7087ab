"""Deadlines, cancellation and clean-up for one connection.

Name look-ups, prompts and several paramiko calls can neither time out nor be interrupted. So connecting
happens in a daemon thread that may block freely, while the caller keeps the time and can walk away.
"""

import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from typing import TypeVar

from gpuprov.core.errors import UnreachableError

T = TypeVar("T")


def interrupted() -> UnreachableError:
    return UnreachableError(
        "connection-lost", "the connection was closed from this end", "Run the command again."
    )


class Attempt:
    """One try at a connection. It owns what was opened for it until `close`."""

    def __init__(self, timeout: float, on_close: Callable[["Attempt"], None]) -> None:
        self.timeout = timeout
        self.pauses = 0
        self._changed = threading.Condition()
        self._closers: list[Callable[[], object]] = [lambda: on_close(self)]
        self._closed = False
        self._awaited = "the connection"
        self._allowed = timeout
        self._deadline: float | None = None

    def run(self, work: Callable[[], T]) -> T:
        """The result of `work`. On any failure the attempt is closed."""
        outcome: Future[T] = Future()

        def perform() -> None:
            try:
                outcome.set_result(work())
            except BaseException as error:
                outcome.set_exception(error)
            with self._changed:
                self._changed.notify()

        try:
            self.check()
            threading.Thread(target=perform, name="gpuprov-connect", daemon=True).start()
            self._watch(outcome.done)
            return outcome.result()
        except BaseException:
            self.close()
            raise

    def expect(self, what: str, within: float | None = None) -> None:
        """Start the clock again; `what` completes the words "waiting for"."""
        with self._changed:
            self._awaited, self._allowed = what, within or self.timeout
            self._set_deadline(time.monotonic() + self._allowed)

    @contextmanager
    def paused(self) -> Iterator[None]:
        """Stop the clock, for a person or for work that has a clock of its own."""
        with self._changed:
            self.pauses += 1
            self._deadline = None
        try:
            yield
        finally:
            self.expect(self._awaited, self._allowed)

    def check(self) -> None:
        if self._closed:
            raise interrupted()

    def own(self, closer: Callable[[], object]) -> None:
        """Have `close` call `closer`, which must not block."""
        with self._changed:
            if not self._closed:
                self._closers.append(closer)
                return
        closer()
        raise interrupted()

    def close(self) -> None:
        with self._changed:
            self._closed = True
            closers, self._closers = self._closers, []
            self._changed.notify()
        # Oldest first: once the socket is shut, closing what runs over it cannot block on a write.
        for closer in closers:
            with suppress(OSError, EOFError):
                closer()

    def _set_deadline(self, deadline: float) -> None:
        if self._deadline is None or deadline < self._deadline:
            self._changed.notify()
        self._deadline = deadline

    def _watch(self, done: Callable[[], bool]) -> None:
        with self._changed:
            while not (done() or self._closed):
                left = None if self._deadline is None else self._deadline - time.monotonic()
                if left is not None and left <= 0:
                    raise UnreachableError(
                        "unreachable",
                        f"timed out after {self._allowed:g} s waiting for {self._awaited}",
                        "Check that the host is up and that `ssh` reaches it, or raise the timeout.",
                    )
                self._changed.wait(left)
            self.check()


class Attempts:
    """Every attempt that is under way or connected, so that one call can end them all."""

    def __init__(self, timeout: float) -> None:
        self._timeout = timeout
        self._lock = threading.Lock()
        self._open: dict[Attempt, None] = {}
        self._closed = False

    def begin(self) -> Attempt:
        attempt = Attempt(self._timeout, self._forget)
        with self._lock:
            if self._closed:
                raise interrupted()
            self._open[attempt] = None
        return attempt

    def close(self) -> None:
        with self._lock:
            self._closed = True
            attempts = list(self._open)
        for attempt in attempts:
            attempt.close()

    def _forget(self, attempt: Attempt) -> None:
        with self._lock:
            del self._open[attempt]
