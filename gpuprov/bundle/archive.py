"""A bundle's tar file. It is read in place and never extracted, so no entry can write outside it."""

import io
import tarfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from gpuprov.bundle import formats
from gpuprov.bundle.manifest import KIND, MANIFEST, SUMS, Manifest
from gpuprov.core.errors import InputError
from gpuprov.core.outfile import replacing
from gpuprov.core.textfile import MAX_BYTES, decode
from gpuprov.core.wording import first_few
from gpuprov.downloads.store import CHUNK_BYTES, Blob, Document, hash_file


def write_bundle(path: Path, manifest: Manifest, contents: Mapping[str, Blob]) -> None:
    """`contents` has a blob for each path of the manifest."""
    text = formats.dump(KIND, manifest).encode()
    sums = {MANIFEST: _sha256(io.BytesIO(text))} | {entry.path: entry.sha256 for entry in manifest.files}
    listing = "".join(f"{digest}  {name}\n" for name, digest in sums.items()).encode()
    members = {MANIFEST: Document(MANIFEST, text), SUMS: Document(SUMS, listing), **contents}
    with replacing(path) as file, tarfile.open(fileobj=file, mode="w|", bufsize=CHUNK_BYTES) as archive:
        for name, blob in members.items():
            member = tarfile.TarInfo(name)
            member.size, member.mtime = blob.arrived(), int(manifest.created.timestamp())
            with blob.open() as content:
                archive.addfile(member, content)


class Archive:
    def __init__(self, path: Path) -> None:
        """Reads the whole archive, and raises InputError unless every file matches the manifest."""
        self.path = path
        self._members: dict[str, tarfile.TarInfo] = {}
        try:
            self._list()
            self.manifest = self._read_manifest()
            self._check_files()
        except OSError as error:
            raise InputError(f"cannot be read: {error.strerror}", str(path)) from error

    @contextmanager
    def open(self, name: str) -> Iterator[IO[bytes]]:
        """Opens the tar file anew for each reader, so that threads can read at once."""
        with tarfile.open(self.path, "r:") as archive:
            content = archive.extractfile(self._members[name])
            assert content
            yield content

    def _refuse(self, message: str) -> InputError:
        return InputError(f"{message}. Copy the bundle again, or make a new one", str(self.path))

    def _list(self) -> None:
        size = self.path.stat().st_size
        try:
            with tarfile.open(self.path, "r:") as archive:
                for member in archive:
                    name = member.name.removeprefix("./")
                    if name.startswith("/") or ".." in name.split("/"):
                        raise self._refuse(f"the entry {name!r} leads out of the bundle")
                    if member.isdir():
                        continue
                    if not member.isfile() or name in self._members:
                        raise self._refuse(f"the entry {name!r} is not a plain file, or is there twice")
                    if member.offset_data + member.size > size:
                        raise self._refuse(f"it is cut short in {name}")
                    self._members[name] = member
        except tarfile.TarError as error:
            # An archive that is truncated between two entries is reported by the check against the manifest.
            if not self._members:
                message = (
                    "is not a plain tar file. If it was compressed, decompress it first. "
                    "If it is a request, `gpuprov bundle --from` makes its bundle"
                )
                raise InputError(message, str(self.path)) from error

    def _text(self, name: str) -> str:
        if name not in self._members:
            raise InputError(
                f"is not a gpuprov bundle, or an incomplete one: it has no {name}", str(self.path)
            )
        if self._members[name].size > MAX_BYTES:
            raise self._refuse(f"its {name} is larger than the limit of {MAX_BYTES >> 20} MiB")
        with self.open(name) as content:
            return decode(content.read(), f"{self.path}: {name}")

    def _read_manifest(self) -> Manifest:
        where = f"{self.path}: {MANIFEST}"
        manifest = formats.parse(KIND, Manifest, self._text(MANIFEST), where)
        with self.open(MANIFEST) as content:
            if f"{_sha256(content)}  {MANIFEST}" not in self._text(SUMS).splitlines():
                raise self._refuse(f"{MANIFEST} does not have the checksum in {SUMS}")
        for order in manifest.hosts.values():
            order.check(where)
        return manifest

    def _check_files(self) -> None:
        entries = self.manifest.files
        listed = {entry.path for entry in entries}
        wheels = {path for paths in self.manifest.wheels.values() for path in paths}
        if lacking := sorted(listed - self._members.keys() | wheels - listed):
            raise self._refuse(f"it lacks {first_few(lacking, 3, ', ')}")
        if strays := sorted(self._members.keys() - listed - {MANIFEST, SUMS}):
            raise self._refuse(f"it has {first_few(strays, 3, ', ')}, which its manifest does not list")
        for path, size, digest in dict.fromkeys((entry.path, entry.size, entry.sha256) for entry in entries):
            with self.open(path) as content:
                if self._members[path].size != size or _sha256(content) != digest:
                    raise self._refuse(f"{path} is damaged or altered")


def _sha256(content: IO[bytes]) -> str:
    return hash_file(content).removeprefix("sha256:")
