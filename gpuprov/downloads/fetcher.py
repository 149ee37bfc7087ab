"""Fetches each file once in a run, however many hosts ask for it."""

import threading
from collections.abc import Callable, Hashable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

from gpuprov.core.findings import Finding, warning
from gpuprov.downloads.access import Access
from gpuprov.downloads.cache import Cache
from gpuprov.downloads.documents import fetch_document
from gpuprov.downloads.download import Download
from gpuprov.downloads.http import Http, NoAnswerError
from gpuprov.downloads.store import Await, Blob, Document, RemoteFile, WheelRequest

_CONNECTIONS = 4

_T = TypeVar("_T")


class Fetcher:
    """Thread-safe. A bad file fails for the whole run. A server that gave no answer is asked again."""

    def __init__(self, timeout: float) -> None:
        self.http, self.cache = Http(timeout), Cache()
        self.cache.open()
        self.pools = {is_urgent: ThreadPoolExecutor(_CONNECTIONS) for is_urgent in (False, True)}
        self._lock = threading.Lock()
        self._answers: dict[Hashable, Future[Any]] = {}

    def once(self, key: Hashable, work: Callable[[], _T]) -> _T:
        """The first thread with this key does the work, and the others wait for its outcome."""
        ours: Future[_T] = Future()
        with self._lock:
            answer: Future[_T] = self._answers.setdefault(key, ours)
        if answer is ours:
            try:
                ours.set_result(work())
            except BaseException as error:
                ours.set_exception(error)
            self.forget_if_unanswered(key, ours)
        return answer.result()

    def forget_if_unanswered(self, key: Hashable, outcome: Future[Any]) -> None:
        if not outcome.cancelled() and isinstance(outcome.exception(), NoAnswerError):
            with self._lock:
                self._answers.pop(key, None)

    def close(self, cache_limit: int) -> None:
        self.http.ended.set()
        for pool in self.pools.values():
            pool.shutdown(wait=False, cancel_futures=True)
        self.cache.close(cache_limit)


@dataclass(frozen=True)
class NetworkStore:
    """The fetcher, with one host's logins and proxy."""

    fetcher: Fetcher
    access: Access
    warn: Callable[[Finding], None]

    def document(self, url: str) -> Document:
        fetcher, route = self.fetcher, self.access.route(url)
        fetched = fetcher.once(route, lambda: fetch_document(fetcher.http, fetcher.cache, route))
        if fetched.stale_reason:
            self.warn(warning("index-cached", f"{fetched.stale_reason}; its cached copy is used"))
        return Document(url, fetched.data, fetched.location)

    def file(self, file: RemoteFile, *, is_urgent: bool = False) -> Blob:
        fetcher, routes = self.fetcher, tuple(map(self.access.route, (file.url, *file.mirror_urls)))

        def start() -> Download:
            download = Download(file, routes, fetcher.http, fetcher.cache, fetcher.pools[is_urgent])
            download.future.add_done_callback(partial(fetcher.forget_if_unanswered, (file, routes)))
            return download

        return fetcher.once((file, routes), start)

    def wheels(self, request: WheelRequest, wait: Await) -> Sequence[Blob]:
        from gpuprov.downloads.wheels import resolve_wheels  # Slow to import, and seldom needed.

        return self.fetcher.once((request, self.access), lambda: resolve_wheels(self, request, wait))
