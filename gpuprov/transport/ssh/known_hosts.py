"""OpenSSH's known_hosts files. paramiko's reader fails on markers and misses wildcards."""

import base64
import hmac
import os
import re
import secrets
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from gpuprov.transport.ssh.endpoint import config_error


@dataclass(frozen=True)
class Entry:
    marker: str
    """Empty, `@revoked` or `@cert-authority`."""
    key: bytes
    file: Path
    line: int


def matches(name: str, patterns: list[str]) -> bool:
    """OpenSSH's pattern lists: `*` and `?`, and `!` to rule out."""
    hits = [pattern for pattern in patterns if _matches_one(name, pattern.removeprefix("!"))]
    return bool(hits) and not any(pattern.startswith("!") for pattern in hits)


def _matches_one(name: str, pattern: str) -> bool:
    return bool(re.fullmatch(re.escape(pattern).replace(r"\*", ".*").replace(r"\?", "."), name))


class KnownHostsFile:
    """Read once; `record` keeps the file and this copy in step."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._named: dict[str, list[Entry]] = {}
        self._patterned: list[tuple[list[str], Entry]] = []
        self._hashed: list[tuple[bytes, bytes, Entry]] = []
        self._lines = 0
        try:
            data = path.read_bytes()
        except (FileNotFoundError, NotADirectoryError):
            data = b""
        except OSError as error:  # To go on would turn a changed key into an unknown one.
            message = f"cannot read {path}: {error.strerror}"
            raise config_error(message, "Make the file readable.") from error
        for line in data.splitlines():
            self._add(line.decode("utf-8-sig", errors="replace"))

    def lookup(self, name: str) -> list[Entry]:
        encoded = name.encode()
        return [
            *self._named.get(name, ()),
            *(entry for patterns, entry in self._patterned if matches(name, patterns)),
            *(entry for salt, digest, entry in self._hashed if hmac.digest(salt, encoded, "sha1") == digest),
        ]

    def record(self, name: str, kind: str, key: bytes, *, hashed: bool) -> None:
        if self._path == Path(os.devnull):
            return
        if hashed:
            salt = secrets.token_bytes(20)
            name = f"|1|{_base64(salt)}|{_base64(hmac.digest(salt, name.encode(), 'sha1'))}"
        line = f"{name} {kind} {_base64(key)}\n"
        self._add(line)
        # As with OpenSSH, a file that cannot be written does not stop the login.
        with suppress(OSError):
            self._path.parent.mkdir(mode=0o700, exist_ok=True)
            with self._path.open("a+b") as file:
                file.seek(max(file.tell() - 1, 0))
                separator = b"" if file.read(1) in (b"", b"\n") else b"\n"
                file.write(separator + line.encode())

    def _add(self, line: str) -> None:
        self._lines += 1
        fields = line.split()
        marker = fields.pop(0) if fields and fields[0].startswith("@") else ""
        if len(fields) < 3 or fields[0].startswith("#"):
            return
        with suppress(ValueError):  # OpenSSH also passes over lines that it cannot read.
            entry = Entry(marker, base64.b64decode(fields[2], validate=True), self._path, self._lines)
            names = fields[0]
            if names.startswith("|1|"):
                salt, digest = map(base64.b64decode, names[3:].split("|"))
                self._hashed.append((salt, digest, entry))
            elif re.search(r"[*?!]", names):
                self._patterned.append((names.lower().split(","), entry))
            else:
                for name in names.lower().split(","):
                    self._named.setdefault(name, []).append(entry)


def _base64(data: bytes) -> str:
    return base64.b64encode(data).decode()
