"""HTTP requests, with errors that name the URL."""

import ssl
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from fnmatch import fnmatch
from typing import TypeVar
from urllib.parse import urlsplit

import requests
import urllib3

from gpuprov import __version__
from gpuprov.core.errors import UnreachableError
from gpuprov.downloads.access import Route
from gpuprov.downloads.store import UnavailableError

# S3 answers 403 for a file that it lacks.
_MISSING = (403, 404, 410)

_T = TypeVar("_T")


class NoAnswerError(UnavailableError):
    """The server cannot be reached, or broke off. Another try may succeed."""


class Http:
    """Thread-safe. Where a route has no proxy or login, the environment and ~/.netrc supply them."""

    def __init__(self, timeout: float) -> None:
        self.timeout = timeout
        self.ended = threading.Event()
        """Set when the run is over."""
        self._local = threading.local()

    def pause(self, seconds: float = 0) -> None:
        if self.ended.wait(seconds):
            raise UnreachableError("interrupted", "the run was interrupted")

    def retrying(self, work: Callable[[], _T], patience: float, progress: Callable[[], int] = int) -> _T:
        """Tries at least twice, and then until there has been no progress for `patience` seconds."""
        failures, since = 0, time.monotonic()
        while True:
            before = progress()
            try:
                return work()
            except NoAnswerError:
                failures, since = (failures + 1, since) if progress() == before else (0, time.monotonic())
                if failures >= 2 and time.monotonic() - since >= patience:
                    raise
            self.pause(min(failures, 1))

    @contextmanager
    def get(self, route: Route, headers: Mapping[str, str]) -> Iterator[requests.Response]:
        """A failure while the body is read is also turned into an UnavailableError."""
        if not hasattr(self._local, "session"):
            self._local.session = requests.Session()
        login, ca_paths = route.login, ssl.get_default_verify_paths()
        try:
            with self._local.session.get(
                route.url,
                headers={"User-Agent": f"gpuprov/{__version__}", **headers},
                auth=(login.user.encode(), login.password.encode()) if login else None,
                proxies=_proxies(route),
                # The system's CA store, as apt and dnf use, so that a site's own CA is trusted.
                verify=ca_paths.cafile or ca_paths.capath or True,
                timeout=self.timeout,
                stream=True,
            ) as response:
                status = response.status_code
                message = f"the controller cannot fetch {route.url}: {status} {response.reason}"
                if status >= 500 or status in (408, 429):
                    raise NoAnswerError(message)
                # 416 is the answer to a Range request for a file that is already complete.
                if status >= 400 and status != 416:
                    raise UnavailableError(message, is_missing=status in _MISSING)
                yield response
        except (requests.RequestException, urllib3.exceptions.HTTPError) as error:
            message = f"the controller cannot fetch {route.url}: {_root_cause(error)}"
            raise NoAnswerError(message) from error


def _proxies(route: Route) -> dict[str, str]:
    host = urlsplit(route.url).hostname or ""
    domains = [each.lstrip(".") for each in route.no_proxy]
    if any(fnmatch(host, each) or fnmatch(host, f"*.{each}") for each in domains):
        return {"no_proxy": host}
    return {"http": route.proxy, "https": route.proxy} if route.proxy else {}


def _root_cause(error: BaseException) -> str:
    while cause := error.__cause__ or error.__context__:
        error = cause
    return "it stalls" if isinstance(error, TimeoutError) else getattr(error, "strerror", "") or str(error)
