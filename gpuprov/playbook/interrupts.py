"""Lets a run give its host back before Ansible ends the task."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager

# Ctrl-C, a cancelled job, and the task's `timeout` keyword.
_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGALRM)


@contextmanager
def tidying_first() -> Iterator[None]:
    """Ansible's handlers end the worker on the spot, which would leave a node drained or a hook unrun.

    The first signal is an ordinary Ctrl-C to the block, and goes to Ansible when the block is over.
    """
    received: list[int] = []

    def interrupt(number: int, frame: object) -> None:
        received.append(number)
        if len(received) == 1:  # Ansible follows its own SIGINT with a SIGTERM.
            raise KeyboardInterrupt

    handlers = {number: signal.signal(number, interrupt) for number in _SIGNALS}
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
        if received:
            signal.raise_signal(received[0])
