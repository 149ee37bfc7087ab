"""One download into the cache. It resumes after a break, and can be read while it is in progress."""

import os
from collections.abc import Sequence
from concurrent.futures import Executor, wait
from contextlib import suppress
from typing import IO

from gpuprov.downloads.access import Route
from gpuprov.downloads.cache import Cache
from gpuprov.downloads.http import Http
from gpuprov.downloads.store import Blob, RemoteFile, UnavailableError, hash_file

# Small, because a partial chunk is lost when the link breaks, and a slow link takes long to fill one.
_CHUNK_BYTES = 64 * 1024


class Download(Blob):
    def __init__(
        self, file: RemoteFile, routes: Sequence[Route], http: Http, cache: Cache, pool: Executor
    ) -> None:
        super().__init__(file)
        self._http, self._cache = http, cache
        self._path = cache.path_of(file)
        self._part = self._path.with_suffix(".part")
        self.future = pool.submit(self._run, routes)

    def open(self) -> IO[bytes]:
        if not self.future.done():
            with suppress(FileNotFoundError):
                return self._part.open("rb")
        return self._path.open("rb")

    def arrived(self) -> int:
        try:
            return (self._path if self.future.done() else self._part).stat().st_size
        except FileNotFoundError:
            return 0

    def wait(self, seconds: float) -> bool:
        self._http.pause()
        if not wait([self.future], seconds).done:
            return False
        self.future.result()
        return True

    def _run(self, routes: Sequence[Route]) -> None:
        with self._cache.claim(self._path, self._http.pause):
            if self._path.exists() and self._is_intact(self._path.open("rb")):
                self._path.touch()
                return
            self._path.unlink(missing_ok=True)
            failures = []
            for route in routes:
                try:
                    self._fetch(route)
                    return
                except UnavailableError as error:
                    failures.append(error)
            raise failures[0]

    def _fetch(self, route: Route) -> None:
        # A partial file from an earlier try may be damaged, so it is resumed only if there is a checksum.
        if self.file.checksum and self._part.exists() and self._complete(route):
            return
        self._part.unlink(missing_ok=True)
        if not self._complete(route):
            raise UnavailableError(f"{route.url} does not have the checksum that its index gives")

    def _complete(self, route: Route) -> bool:
        """Fetches the rest of the partial file. False if the result has the wrong checksum."""
        with self._part.open("ab") as part:
            self._http.retrying(lambda: self._append(route, part), self._http.timeout, part.tell)
            os.fsync(part.fileno())
        if not self._is_intact(self._part.open("rb")):
            self._part.unlink()
            return False
        self._part.rename(self._path)
        return True

    def _append(self, route: Route, part: IO[bytes]) -> None:
        if part.tell() >= self.file.size > 0:
            return
        rest = {"Range": f"bytes={part.tell()}-"} if part.tell() else {}
        with self._http.get(route, {"Accept-Encoding": "identity", **rest}) as response:
            if response.status_code == 416:
                return
            # If the server ignores Range, the known bytes are skipped: hosts may be reading the file.
            known = 0 if response.status_code == 206 else part.tell()
            for chunk in response.raw.stream(_CHUNK_BYTES, decode_content=False):
                self._http.pause()
                part.write(chunk[known:])
                part.flush()
                known = max(0, known - len(chunk))
                if part.tell() > self.file.size > 0:
                    return

    def _is_intact(self, content: IO[bytes]) -> bool:
        checksum = self.file.checksum
        with content:
            return not checksum or hash_file(content, checksum.partition(":")[0]) == checksum
