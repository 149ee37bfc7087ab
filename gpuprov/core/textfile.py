"""Reads a user's text file however their editor saved it."""

import logging
from pathlib import Path

from bs4 import UnicodeDammit

from gpuprov.core.errors import InputError

MAX_BYTES = 32 * 1024 * 1024

# It takes an empty file for one that it could not decode, and says so on standard error.
logging.getLogger("bs4.dammit").disabled = True


def read_text(path: Path) -> str:
    """The file's text, with `\\n` line ends."""
    return decode(read_bytes(path), str(path))


def read_bytes(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror}", str(path)) from error
    if len(data) > MAX_BYTES:
        raise InputError(f"is larger than the limit of {MAX_BYTES >> 20} MiB", str(path))
    return data


def decode(data: bytes, where: str) -> str:
    """The encodings are tried in a fixed order, because statistical detectors misread short files."""
    text = UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""
    if "\0" in text:
        raise InputError("is not a text file. If it is UTF-16, it needs a byte-order mark", where)
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    # Files that were joined keep their byte-order marks, and DOS tools end a file with Ctrl-Z.
    return text.replace("\n\ufeff", "\n").lstrip("\ufeff").removesuffix("\x1a")
