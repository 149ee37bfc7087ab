"""Writes a file for the user whole or not at all."""

import os
import secrets
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from gpuprov.core.errors import InputError


def check_writable(path: Path) -> None:
    if path.is_dir():
        raise InputError("is a directory", str(path))
    # A file is replaced by another from its directory. A device or a pipe is written to.
    needed = [path] if path.exists() else []
    needed += [path.resolve().parent] if path.is_file() or not needed else []
    if not all(os.access(each, os.W_OK) for each in needed):
        raise InputError("cannot be written: its directory is missing, or permission is denied", str(path))


def check_not_input(path: Path, inputs: Iterable[str | Path | None], flag: str) -> None:
    """Refuses to overwrite an input file, or any file in an input directory."""
    places = (path, *path.resolve().parents) if path.is_file() else ()
    for name in filter(None, inputs):
        # pathlib raises on an unknown ~user, and on a host list too long for a file name.
        source = os.path.expanduser(name)  # noqa: PTH111
        exists = os.path.exists(source)  # noqa: PTH110
        if Path(source) == path or (exists and any(place.samefile(source) for place in places)):
            raise InputError(f"would replace {path}, which is an input of this command; name another", flag)


def write_text(path: Path, text: str, *, executable: bool = False) -> None:
    write_bytes(path, text.encode(), executable=executable)


def write_bytes(path: Path, data: bytes, *, executable: bool = False) -> None:
    with replacing(path, executable=executable) as file:
        file.write(data)


@contextmanager
def replacing(path: Path, *, executable: bool = False) -> Iterator[IO[bytes]]:
    """What is written takes the path's place once the block has ended well."""
    check_writable(path)
    try:
        if path.exists() and not path.is_file():
            with path.open("wb") as file:
                yield file
            return
        real = path.resolve()
        # Under another suffix, so that a reader of *.prom does not take it for a second file.
        draft = real.with_name(f".{real.name}.{secrets.token_hex(4)}")
        try:
            with draft.open("xb") as file:
                _inherit(file.fileno(), real, executable=executable)
                yield file
                # Or a power cut could leave the name on an empty file.
                file.flush()
                os.fsync(file.fileno())
            draft.replace(real)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"cannot be written: {error.strerror}", str(path)) from error


def _inherit(draft: int, old: Path, *, executable: bool) -> None:
    """Whoever could read the old file can read the new one, as far as this user may arrange that."""
    like = old.stat() if old.exists() else os.fstat(draft)
    for owner, group in ((-1, like.st_gid), (like.st_uid, -1)):
        with suppress(OSError):
            os.fchown(draft, owner, group)
    mode = like.st_mode & 0o777
    os.fchmod(draft, mode | (mode & 0o444) >> 2 if executable else mode)
