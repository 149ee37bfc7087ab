"""Throwaway signing keys, made by gpg."""

import contextlib
import functools
import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path

from tests.lab.cache import cached, digest, run

VENDORS = ("amd", "nvidia-apt", "nvidia-rpm", "nvidia-ml", "amd-new")
NAMES = (*VENDORS, "os", "stranger")


@dataclass(frozen=True)
class Key:
    fingerprint: str
    armored: bytes
    binary: bytes
    expired: bytes  # the same key, armored, as it was before its owner renewed it


@contextlib.contextmanager
def _gnupg_home():
    with tempfile.TemporaryDirectory(prefix="lab-gpg-", ignore_cleanup_errors=True) as home:
        try:
            yield Path(home)
        finally:
            run("gpgconf", "--homedir", home, "--kill", "gpg-agent")


def gpg(home, *arguments, **options):
    return run("gpg", "--homedir", home, "--batch", "--yes", "--passphrase", "", *arguments, **options)


def _generate(target):
    with _gnupg_home() as home:
        for name in NAMES:
            owner = f"gpuprov lab stand-in ({name})"
            in_2016 = ("--faked-system-time", "20160801T000000!")
            gpg(home, *in_2016, "--quick-generate-key", owner, "rsa2048", "sign", "2021-08-01")
            listing = gpg(home, "--with-colons", "--list-keys", f"={owner}").decode().splitlines()
            fingerprint = next(line.split(":")[9] for line in listing if line.startswith("fpr:"))
            if name == "amd":
                gpg(home, *in_2016, "--quick-add-key", fingerprint, "rsa2048", "encr", "never")
            if name == "amd-new":  # as on AMD's newer servers, it is the subkey that signs
                gpg(home, *in_2016, "--quick-add-key", fingerprint, "rsa2048", "sign", "never")
            (target / f"{name}.expired").write_bytes(gpg(home, "--armor", "--export", fingerprint))
            in_2021 = ("--faked-system-time", "20210701T000000!")
            gpg(home, *in_2021, "--quick-set-expire", fingerprint, "2060-01-01" if name == "amd" else "never")
            (target / f"{name}.fingerprint").write_text(fingerprint)
            (target / f"{name}.asc").write_bytes(gpg(home, "--armor", "--export", fingerprint))
            (target / f"{name}.gpg").write_bytes(gpg(home, "--export", fingerprint))
        (target / "both.asc").write_bytes(gpg(home, "--armor", "--export", "(amd)", "(stranger)"))
        shutil.copytree(home, target / "home", ignore=shutil.ignore_patterns("S.*"))


@functools.cache
def _directory():
    return cached("keys", digest(NAMES), _generate)


@functools.cache
def key(name):
    """One of NAMES."""
    fingerprint, *exports = (
        (_directory() / f"{name}.{suffix}").read_bytes()
        for suffix in ("fingerprint", "asc", "gpg", "expired")
    )
    return Key(fingerprint.decode(), *exports)


def two_keys():
    """One armored block that holds the AMD stand-in's key and the stranger's."""
    return (_directory() / "both.asc").read_bytes()


@contextlib.contextmanager
def signing_home():
    """A private GnuPG home with all the secret keys."""
    with _gnupg_home() as home:
        shutil.copytree(_directory() / "home", home, dirs_exist_ok=True)
        yield home


def bound_with_sha1(name):
    """The key, armored, with a self-signature like that of NVIDIA's 3bf863cc."""
    fingerprint = key(name).fingerprint
    with signing_home() as home:
        weakly = ("--faked-system-time", "20220401T000000!", "--cert-digest-algo", "SHA1")
        gpg(home, *weakly, "--quick-set-expire", fingerprint, "never")
        return gpg(home, "--armor", "--export", fingerprint)
