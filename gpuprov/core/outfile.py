"""Writes a file for the user whole or not at all."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from gpuprov.core.errors import InputError


def check_writable(path: Path) -> None:
    if path.is_dir():
        raise InputError("is a directory", str(path))
    if not os.access(path if path.exists() else path.parent, os.W_OK):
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
        draft = real.with_name(f".{real.name}.{os.getpid()}")
        try:
            with draft.open("wb") as file:
                yield file
            mode = (real if real.exists() else draft).stat().st_mode & 0o777
            draft.chmod(mode | (mode & 0o444) >> 2 if executable else mode)
            draft.replace(real)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"cannot be written: {error.strerror}", str(path)) from error
