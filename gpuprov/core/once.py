"""Caches for what many hosts' threads ask for at the same moment."""

import threading
from collections.abc import Callable
from functools import cache, wraps
from typing import ParamSpec, TypeVar, cast

_P = ParamSpec("_P")
_T = TypeVar("_T")

_clearers: list[Callable[[], None]] = []


def once(function: Callable[_P, _T]) -> Callable[_P, _T]:
    """`functools.cache` alone lets every thread that arrives during a slow first call repeat it."""
    cached, lock = cache(function), threading.RLock()
    _clearers.append(cached.cache_clear)

    @wraps(function)
    def call(*arguments: _P.args, **named: _P.kwargs) -> _T:
        with lock:
            return cast(Callable[_P, _T], cached)(*arguments, **named)

    return call


def forget() -> None:
    """Empties them all: a program may edit its roles or its catalog between two calls of the API."""
    for clear in _clearers:
        clear()
