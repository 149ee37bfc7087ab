"""One file on its way into the cache. It resumes, and can be read while it arrives."""

import os
import threading
from concurrent.futures import Executor, wait
from contextlib import suppress
from typing import IO

from gpuprov.core.errors import UnreachableError
from gpuprov.downloads.access import Route
from gpuprov.downloads.cache import Cache
from gpuprov.downloads.http import Http, NoAnswerError
from gpuprov.downloads.store import Blob, RemoteFile, UnavailableError, hash_file

_FRUITLESS_TRIES = 2
# What has arrived of a chunk is lost when the link breaks, and a slow link takes long to fill one.
_CHUNK_BYTES = 64 * 1024


class Download(Blob):
    def __init__(
        self, file: RemoteFile, route: Route, http: Http, cache: Cache, pool: Executor, ended: threading.Event
    ) -> None:
        super().__init__(file)
        self._route, self._http, self._cache, self._ended = route, http, cache, ended
        self._path = cache.path_of(file)
        self._part = self._path.with_suffix(".part")
        self._future = pool.submit(self._run)

    def open(self) -> IO[bytes]:
        if not self._future.done():
            with suppress(FileNotFoundError):
                return self._part.open("rb")
        return self._path.open("rb")

    def arrived(self) -> int:
        try:
            return (self._path if self._future.done() else self._part).stat().st_size
        except FileNotFoundError:
            return 0

    def wait(self, seconds: float) -> bool:
        if self._ended.is_set():
            raise _interrupted()
        if not wait([self._future], seconds).done:
            return False
        self._future.result()
        return True

    def _run(self) -> None:
        with self._cache.claim(self._path):
            if self._path.exists() and self._is_intact(self._path.open("rb")):
                self._path.touch()
                return
            self._path.unlink(missing_ok=True)
            # What an earlier run left may be damaged, and only a checksum would show that.
            if self.file.checksum and self._part.exists() and self._complete():
                return
            self._part.unlink(missing_ok=True)
            if not self._complete():
                raise UnavailableError(f"{self._route.url} does not have the checksum that its index gives")

    def _complete(self) -> bool:
        """Fetches what the partial file lacks. False if it then is not the right file."""
        with self._part.open("ab") as part:
            fruitless = 0
            while not self.file.size or part.tell() < self.file.size:
                before = part.tell()
                try:
                    self._append(part)
                    break
                except NoAnswerError:
                    fruitless = 0 if part.tell() > before else fruitless + 1
                    if fruitless == _FRUITLESS_TRIES:
                        raise
            os.fsync(part.fileno())
        if not self._is_intact(self._part.open("rb")):
            self._part.unlink()
            return False
        self._part.rename(self._path)
        return True

    def _append(self, part: IO[bytes]) -> None:
        if self._ended.is_set():
            raise _interrupted()
        headers = {"Accept-Encoding": "identity"} | (
            {"Range": f"bytes={part.tell()}-"} if part.tell() else {}
        )
        with self._http.get(self._route, headers) as response:
            if response.status_code == 416:
                return
            # A server that cannot resume starts again. Hosts may have read the beginning, so that stays.
            known = 0 if response.status_code == 206 else part.tell()
            for chunk in response.raw.stream(_CHUNK_BYTES, decode_content=False):
                if self._ended.is_set():
                    raise _interrupted()
                part.write(chunk[known:])
                part.flush()
                known = max(0, known - len(chunk))
                if part.tell() > self.file.size > 0:
                    return

    def _is_intact(self, content: IO[bytes]) -> bool:
        checksum = self.file.checksum
        with content:
            return not checksum or hash_file(content, checksum.partition(":")[0]) == checksum


def _interrupted() -> UnreachableError:
    return UnreachableError("interrupted", "the run was interrupted")
