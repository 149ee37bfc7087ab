"""The one interface behind which the network and a bundle look alike."""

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
        """Whether there is simply no such file, so that it is worth asking for another."""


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
    elsewhere: tuple[str, ...] = field(default=(), compare=False)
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
        """Whether it is whole, after at most so long. Raises HostError once it never will be."""
        return True

    def checksum(self) -> str:
        """The index's, if that gave one."""
        if self.file.checksum:
            return self.file.checksum
        with self.open() as content:
            return hash_file(content)


class Document(Blob):
    """A small file that does change, such as a key or an InRelease."""

    def __init__(self, url: str, data: bytes, location: str = "") -> None:
        super().__init__(RemoteFile(url, size=len(data)))
        self.location = location or url
        """What its relative links start from."""
        self.data = data

    @property
    def text(self) -> str:
        return self.data.decode(errors="replace")

    def open(self) -> IO[bytes]:
        return io.BytesIO(self.data)


Await = Callable[[Sequence[Blob]], None]
"""Returns when all are whole, and shows their progress until then."""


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
        """It is the task's key in a manifest. One version can have another build on each page of links."""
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
        """All that pip needs for the request, whole."""
