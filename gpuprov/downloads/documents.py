"""Fetches a key or the top of an index. These change, so the server is asked whether the cached one holds."""

import hashlib
import json
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from gpuprov.downloads.access import Route
from gpuprov.downloads.cache import Cache
from gpuprov.downloads.http import Http, NoAnswerError
from gpuprov.downloads.store import CHUNK_BYTES, UnavailableError

MAX_BYTES = 64 * 1024 * 1024

_VALIDATORS = {"ETag": "If-None-Match", "Last-Modified": "If-Modified-Since"}


@dataclass(frozen=True)
class Fetched:
    data: bytes
    unconfirmed: str = ""
    """Why the cached copy had to be taken without the server's word."""


def fetch_document(http: Http, cache: Cache, route: Route) -> Fetched:
    path = cache.path_of_document(route.url)
    with cache.claim(path):
        conditions, cached = _read(path)
        try:
            try:
                return Fetched(_ask(http, route, path, conditions, cached))
            except NoAnswerError:
                return Fetched(_ask(http, route, path, conditions, cached))
        except NoAnswerError as error:
            if cached is None:
                raise
            return Fetched(cached, error.message)


def _ask(http: Http, route: Route, path: Path, conditions: dict[str, str], cached: bytes | None) -> bytes:
    with http.get(route, conditions) as response:
        if response.status_code == 304 and cached is not None:
            path.touch()
            return cached
        data = bytearray()
        for chunk in response.iter_content(CHUNK_BYTES):
            data += chunk
            if len(data) > MAX_BYTES:
                raise UnavailableError(f"{route.url} is larger than the limit of {MAX_BYTES >> 20} MiB")
        conditions = {
            ask: response.headers[name] for name, ask in _VALIDATORS.items() if name in response.headers
        }
    path.write_bytes(json.dumps([hashlib.sha256(data).hexdigest(), conditions]).encode() + b"\n" + data)
    return bytes(data)


def _read(path: Path) -> tuple[dict[str, str], bytes | None]:
    """The file has a line of JSON, then the document. One that is damaged counts as absent."""
    with suppress(FileNotFoundError, ValueError, TypeError):
        head, _, data = path.read_bytes().partition(b"\n")
        digest, conditions = json.loads(head)
        if hashlib.sha256(data).hexdigest() == digest:
            return conditions, data
    return {}, None
