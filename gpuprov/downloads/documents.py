"""Fetches a file that may change, such as a key or an InRelease, with a conditional request."""

import hashlib
import json
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from gpuprov.downloads.access import Route
from gpuprov.downloads.cache import Cache
from gpuprov.downloads.http import Http, NoAnswerError
from gpuprov.downloads.store import CHUNK_BYTES, UnavailableError

MAX_BYTES = 64 * 1024 * 1024

_VALIDATORS = {"ETag": "If-None-Match", "Last-Modified": "If-Modified-Since"}
# Short, because a host may have several dead sources and waits for each.
_RETRY_SECONDS = 2


@dataclass(frozen=True)
class Fetched:
    data: bytes
    location: str
    """Its URL after any redirection."""
    conditions: dict[str, str]
    """The headers that ask whether it has changed."""
    stale_reason: str = ""
    """Why the server could not revalidate the cached copy. Empty if it answered."""


def fetch_document(http: Http, cache: Cache, route: Route) -> Fetched:
    path = cache.path_of_document(route.url)
    with cache.claim(path, http.pause):
        cached = _read(path)
        try:
            fetched = http.retrying(lambda: _ask(http, route, cached), 0 if cached else _RETRY_SECONDS)
        except NoAnswerError as error:
            if cached is None:
                raise
            return replace(cached, stale_reason=error.message)
        head = [hashlib.sha256(fetched.data).hexdigest(), fetched.location, fetched.conditions]
        path.write_bytes(json.dumps(head).encode() + b"\n" + fetched.data)
        return fetched


def _ask(http: Http, route: Route, cached: Fetched | None) -> Fetched:
    with http.get(route, cached.conditions if cached else {}) as response:
        if response.status_code == 304 and cached:
            return cached
        data = bytearray()
        for chunk in response.iter_content(CHUNK_BYTES):
            data += chunk
            if len(data) > MAX_BYTES:
                raise UnavailableError(f"{route.url} is larger than the limit of {MAX_BYTES >> 20} MiB")
        headers = response.headers
        conditions = {ask: headers[name] for name, ask in _VALIDATORS.items() if name in headers}
        return Fetched(bytes(data), response.url, conditions)


def _read(path: Path) -> Fetched | None:
    """The file has a line of JSON, then the document. One that is damaged counts as absent."""
    with suppress(FileNotFoundError, ValueError, TypeError):
        head, _, data = path.read_bytes().partition(b"\n")
        digest, location, conditions = json.loads(head)
        if hashlib.sha256(data).hexdigest() == digest:
            return Fetched(data, location, conditions)
    return None
