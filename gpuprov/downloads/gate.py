"""The bound that `--max-downloads` puts on the hosts that download at once."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager


class Gate:
    def __init__(self, limit: int = 0) -> None:
        """0 is no limit."""
        self._limit = limit
        self._changed = threading.Condition()
        self._active = 0
        self._due = 0
        """The number of waiting hosts whose batch has begun. They go before those that download ahead."""

    @contextmanager
    def turn(self, while_waiting: Callable[[], None], *, is_ahead: bool) -> Iterator[None]:
        """A host that downloads ahead of its batch lets the others go first."""
        with self._changed:
            self._due += not is_ahead
            try:
                while self._limit and (self._active >= self._limit or (is_ahead and self._due)):
                    while_waiting()
                    self._changed.wait(0.5)
            finally:
                self._due -= not is_ahead
            self._active += 1
        try:
            yield
        finally:
            with self._changed:
                self._active -= 1
                self._changed.notify_all()
