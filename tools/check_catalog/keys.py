"""Signing keys and signatures, as GnuPG reads them."""

import subprocess
import tempfile
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta, timezone
from itertools import pairwise
from pathlib import Path

from tools.check_catalog.difference import Difference

# OpenPGP's numbers for the classes of signature on a user id, and for the hash.
_CERTIFICATIONS = ("10", "11", "12", "13")
_SHA1 = "2"


@dataclass(frozen=True)
class KeyFile:
    url: str
    content: bytes
    expiries: dict[str, datetime | None]
    """By the fingerprint of each primary key."""
    ids: tuple[bytes, ...]
    """Of subkeys too, as a signature spells them."""
    bound_with_sha1: bool
    """Whether a primary key has signed its user ids with nothing better."""

    def differences(self, trusted: Collection[str], notice: timedelta) -> Iterator[Difference]:
        now = datetime.now(timezone.utc)
        for fingerprint, expiry in self.expiries.items():
            if fingerprint not in trusted:
                yield Difference("key-untrusted", self.url, f"holds {fingerprint}, not {next(iter(trusted))}")
            elif expiry and expiry <= now:
                yield Difference("key-expired", self.url, f"expired on {expiry:%Y-%m-%d}")
            elif expiry and expiry <= now + notice:
                yield Difference("key-expiring", self.url, f"expires on {expiry:%Y-%m-%d}")

    def verify(self, url: str, signed: bytes, detached: bytes = b"") -> str:
        """The text that this key has signed."""
        with tempfile.TemporaryDirectory() as home:
            keyring, signature = Path(home, "keyring.gpg"), Path(home, "signature")
            keyring.write_bytes(_gpg(home, self.content, "--dearmor") or self.content)
            signature.write_bytes(detached)
            what = [str(signature), "-"] if detached else ["--output", "-"]
            command = ["gpgv", "--homedir", home, "--keyring", str(keyring), *what]
            result = subprocess.run(command, input=signed, capture_output=True, check=False)
        if result.returncode:
            raise Difference("bad-signature", url, f"is not signed by {self.url}")
        return (signed if detached else result.stdout).decode(errors="replace")


def read_key_file(url: str, content: bytes) -> KeyFile:
    with tempfile.TemporaryDirectory() as home:
        listing = _gpg(home, content, "--with-colons", "--with-sig-list", "--show-keys").decode(
            errors="replace"
        )
    rows = [line.split(":") for line in listing.splitlines()]
    expiries = {
        after[9]: datetime.fromtimestamp(int(row[6]), timezone.utc) if row[6] else None
        for row, after in pairwise(rows)
        if row[0] == "pub"
    }
    if not expiries:
        raise Difference("key-untrusted", url, "is not an OpenPGP public key")
    ids = tuple(bytes.fromhex(row[4]) for row in rows if row[0] in ("pub", "sub"))
    own = [row for row in rows if row[0] == "sig" and row[10][:2] in _CERTIFICATIONS]
    is_weak = any({row[15] for row in own if each.endswith(row[4])} == {_SHA1} for each in expiries)
    return KeyFile(url, content, expiries, ids, is_weak)


def _gpg(home: str, content: bytes, *arguments: str) -> bytes:
    command = ["gpg", "--homedir", home, "--batch", "--no-autostart", *arguments]
    return subprocess.run(command, input=content, capture_output=True, check=False).stdout
