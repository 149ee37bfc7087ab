"""What users' templates may take of memory and time. sandbox.py spends it."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

from gpuprov.core.errors import InputError

MAX_CHARACTERS = 10_000_000
"""Of any one value, and of all that is printed."""
MAX_STEPS = 500_000
MAX_SECONDS = 5
"""Of processor time, for one template. It stops a loop of few but slow steps, such as long searches."""

_MAX_MADE = 30 * MAX_CHARACTERS
_ITEM = 20
"""An item of a list or a map counts as this many characters, besides its own."""

_T = TypeVar("_T")


class Budget:
    def __init__(self) -> None:
        self._steps = self._printed = self._made = self._spendings = 0
        self._sizes: dict[int, tuple[Any, int]] = {}
        self.start_clock()

    def start_clock(self) -> None:
        self._deadline = time.thread_time() + MAX_SECONDS

    def spend(self, steps: int, printed: int = 0) -> None:
        self._steps += steps
        self._printed += printed
        self._spendings += 1
        check_size(self._printed)
        if self._steps > MAX_STEPS:
            raise InputError(f"the template takes more than the limit of {MAX_STEPS:,} steps")
        # Reading this clock is a system call.
        if self._spendings % 8 == 0 and time.thread_time() > self._deadline:
            raise InputError(f"the template takes more than the limit of {MAX_SECONDS} seconds")

    def admit(self, value: _T, size: int | None = None) -> _T:
        """Accounts for a value that a template has made. A known `size` spares a walk through it."""
        if size is not None and isinstance(value, list | tuple):
            self._sizes[id(value)] = value, size
        self.size(value)
        self._made += len(value) if isinstance(value, str | bytes | list | tuple | dict) else 0
        if self._made > _MAX_MADE:
            raise InputError(f"the template makes more than the limit of {_MAX_MADE:,} characters on its way")
        self.spend(1)
        return value

    def size(self, value: Any) -> int:
        """About the length of the value as text. A part that occurs many times is walked through once."""
        if isinstance(value, str | bytes):
            return check_size(len(value))
        if not isinstance(value, list | tuple | dict):
            return 0
        if id(value) not in self._sizes:
            own = check_size(_ITEM * len(value))
            parts = [*value, *value.values()] if isinstance(value, dict) else value
            # The value is kept, so that no other gets its id.
            self._sizes[id(value)] = value, own + sum(map(self.size, parts))
        return check_size(self._sizes[id(value)][1])


def check_size(size: int) -> int:
    if size > MAX_CHARACTERS:
        raise InputError(f"a value would be larger than the limit of {MAX_CHARACTERS:,} characters")
    return size


_current: ContextVar[Budget] = ContextVar("budget")


def budget() -> Budget:
    return _current.get()


@contextmanager
def one_budget() -> Iterator[Budget]:
    """The templates within share a budget: that of an enclosing block, if there is one."""
    enclosing = _current.get(None)
    token = _current.set(enclosing or Budget())
    try:
        yield budget()
    finally:
        _current.reset(token)
