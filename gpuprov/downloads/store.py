"""Store, the interface that the network and a bundle both implement, and the types that it uses."""

import hashlib
import io
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from posixpath import basename
from typing import IO, Protocol
from urllib.parse import unquote, urlsplit

from gpuprov.core.errors import HostError

CHUNK_BYTES = 256 * 1024

_CHECKSUM = re.compile(r"sha1:[0-9a-f]{40}|sha256:[0-9a-f]{64}|sha512:[0-9a-f]{128}")


class UnavailableError(HostError):
    """A file cannot be had."""

    def __init__(self, message: str, *, is_missing: bool = False, code: str = "mirror-failed") -> None:
        super().__init__(code, message)
        self.is_missing = is_missing
        """Whether the file does not exist, as opposed to a failure. A caller may then try another name."""


def checksum_of(algorithm: str, digest: str) -> str:
    """As `sha256:HEX`. Empty for an algorithm that is too weak or unknown."""
    # createrepo has called SHA-1 "sha".
    text = f"{'sha1' if algorithm == 'sha' else algorithm}:{digest}".lower()
    return text if _CHECKSUM.fullmatch(text) else ""


def hash_file(file: IO[bytes], algorithm: str = "sha256") -> str:
    digest = hashlib.new(algorithm)
    while chunk := file.read(CHUNK_BYTES):
        digest.update(chunk)
    return f"{algorithm}:{digest.hexdigest()}"


@dataclass(frozen=True)
class RemoteFile:
    """A file that never changes under its URL."""

    url: str
    checksum: str = ""
    size: int = 0
    """As its index gives it, or 0."""
    mirror_urls: tuple[str, ...] = field(default=(), compare=False)
    """Its URLs on further mirrors."""

    @property
    def name(self) -> str:
        return basename(unquote(urlsplit(self.url).path).rstrip("/"))


class Blob(ABC):
    """A file's content on the controller, which may still be arriving."""

    def __init__(self, file: RemoteFile) -> None:
        self.file = file

    @abstractmethod
    def open(self) -> AbstractContextManager[IO[bytes]]: ...

    def arrived(self) -> int:
        """The bytes that can be read by now."""
        return self.file.size

    def wait(self, seconds: float) -> bool:
        """Waits up to `seconds`. True once the file is complete. Raises HostError if it failed."""
        return True

    def checksum(self) -> str:
        """The index's checksum, or else the SHA-256 of the content."""
        if self.file.checksum:
            return self.file.checksum
        with self.open() as content:
            return hash_file(content)


class Document(Blob):
    """A small file that does change, such as a key or an InRelease."""

    def __init__(self, url: str, data: bytes, location: str = "") -> None:
        super().__init__(RemoteFile(url, size=len(data)))
        self.location = location or url
        """The base URL for its relative links."""
        self.data = data

    @property
    def text(self) -> str:
        return self.data.decode(errors="replace")

    def open(self) -> IO[bytes]:
        return io.BytesIO(self.data)


Await = Callable[[Sequence[Blob]], None]
"""Waits until the blobs are complete, and shows their progress meanwhile."""


@dataclass(frozen=True)
class WheelRequest:
    """One `venv` task, on one kind of host."""

    requirements: tuple[str, ...]
    python: str
    glibc: str
    index: str = ""
    """Empty for pip's own."""
    links: str = ""
    fallback: bool = False
    usual_index: str = ""
    """The one in the host's pip.conf, if any."""

    def __str__(self) -> str:
        """The task's key in a manifest. It names the sources, since each may have another build."""
        places = " ".join(filter(None, (self.index, self.links))) or "the usual index"
        return (
            f"{' '.join(self.requirements)} for Python {self.python} with glibc {self.glibc}, from {places}"
        )


class Store(Protocol):
    def document(self, url: str) -> Document:
        """Raises UnavailableError."""

    def file(self, file: RemoteFile, *, is_urgent: bool = False) -> Blob:
        """Returns at once. An urgent file does not queue behind the packages."""

    def wheels(self, request: WheelRequest, wait: Await) -> Sequence[Blob]:
        """Every file that pip needs for the request, fully downloaded."""
