"""The controller's cache on disk. Several runs may share it."""

import fcntl
import hashlib
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from gpuprov.core.errors import GpuprovError, HostError
from gpuprov.downloads.store import RemoteFile


class Cache:
    """Each run holds a shared lock on it, and files are only deleted under an exclusive one."""

    def __init__(self) -> None:
        self.directory = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "gpuprov"
        self._files = self.directory / "files"
        self._lock: IO[bytes] | None = None

    def open(self) -> None:
        with self.writing():
            self.directory.mkdir(0o700, parents=True, exist_ok=True)
            self._files.mkdir(exist_ok=True)
            self._lock = (self.directory / "lock").open("ab")
            fcntl.flock(self._lock, fcntl.LOCK_SH)

    def close(self, limit: int) -> bool:
        """Deletes the least recently used files down to `limit` bytes. False if another run uses it."""
        if self._lock is None:
            return True
        with self._lock, self.writing():
            if not _try_exclusive_lock(self._lock):
                return False
            for path, status in sorted(self._entries(), key=lambda entry: -entry[1].st_mtime):
                limit -= status.st_size
                if limit < 0 or not status.st_size:
                    path.unlink()
        return True

    def clear(self) -> None:
        self.open()
        if not self.close(0):
            raise GpuprovError(f"another gpuprov run is using {self.directory}; clear it when that has ended")

    def size(self) -> int:
        return sum(status.st_size for _, status in self._entries())

    def path_of(self, file: RemoteFile) -> Path:
        """Named by checksum where there is one, so that all mirrors share one cached copy."""
        return self._files / (file.checksum.replace(":", "-") or f"url-{_digest(file.url)}")

    def path_of_document(self, url: str) -> Path:
        return self._files / f"document-{_digest(url)}"

    @contextmanager
    def claim(self, path: Path, pause: Callable[[float], None]) -> Iterator[None]:
        """Waits while another thread or run fetches this file."""
        with self.writing(), path.with_suffix(".lock").open("ab") as lock:
            while not _try_exclusive_lock(lock):
                pause(0.1)
            yield

    @contextmanager
    def writing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            message = f"the controller cannot use its cache {self.directory}: {error.strerror}"
            raise HostError("cache-failed", message) from error

    def _entries(self) -> Iterator[tuple[Path, os.stat_result]]:
        for path in self._files.glob("*"):
            with suppress(FileNotFoundError):
                yield path, path.stat()


def _try_exclusive_lock(file: IO[bytes]) -> bool:
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def _digest(url: str) -> str:
    return hashlib.sha256(url.encode(errors="surrogateescape")).hexdigest()
