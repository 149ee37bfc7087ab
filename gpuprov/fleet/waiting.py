"""Waits for the hosts' threads without losing a Ctrl-C."""

from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Executor, Future, wait
from typing import TypeVar

WAKE_SECONDS = 0.2
"""Python runs signal handlers only in the main thread. The kernel may give a signal to another thread, as
it does when two arrive together, and a main thread that waits without a timeout then never sees it."""

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")


def results_of(futures: Sequence[Future[_Result]]) -> list[_Result]:
    """In order. After an error or an interrupt, the futures that have not begun are cancelled."""
    try:
        return [_result_of(future) for future in futures]
    finally:
        for future in futures:
            future.cancel()


def map_in(pool: Executor, work: Callable[[_Item], _Result], items: Iterable[_Item]) -> list[_Result]:
    return results_of([pool.submit(work, item) for item in items])


def _result_of(future: Future[_Result]) -> _Result:
    while not future.done():
        wait([future], WAKE_SECONDS)
    return future.result()
