"""The runtime's reading of OpenPGP keys, held against gpg's."""

import shutil
import subprocess
import time

import pytest

from gpuprov.catalog.load import load_catalog
from gpuprov.core.runtime import call, library
from tests.catalog.prepare import nvidia_key

pytestmark = pytest.mark.skipif(not shutil.which("gpg"), reason="gpg is not installed")


@pytest.fixture(scope="module")
def gpg(tmp_path_factory):
    home = tmp_path_factory.mktemp("gpg")

    def run(*arguments):
        command = ["gpg", "--homedir", home, "--batch", "--yes", "--passphrase", "", *arguments]
        return subprocess.run(command, capture_output=True, check=True).stdout

    yield run
    subprocess.run(["gpgconf", "--homedir", home, "--kill", "all"], check=True)


def make(gpg, name, algorithm="ed25519", expires="never"):
    gpg("--faked-system-time", "20160801T000000!", "--quick-generate-key", name, algorithm, "sign", expires)
    listing = gpg("--with-colons", "--list-keys", name).decode()
    return next(line.split(":")[9] for line in listing.splitlines() if line.startswith("fpr"))


def judge(tmp_path, content, *trusted, before=""):
    (tmp_path / "key").write_bytes(content)
    script = (
        before
        + library("", frozenset({"gp_judge_key"}))
        + call("gp_judge_key", tmp_path / "key", ",".join(trusted).lower())
    )
    done = subprocess.run(["sh", "-c", script], capture_output=True, text=True, check=False)
    assert (done.returncode == 0) == (done.stdout == "ok\n")
    return done.stdout.strip()


@pytest.mark.parametrize("algorithm", ["ed25519", "rsa2048"])
def test_a_key_is_known_by_its_fingerprint_however_it_is_saved(gpg, tmp_path, algorithm):
    fingerprint = make(gpg, f"plain {algorithm}", algorithm)
    gpg("--quick-add-key", fingerprint, "cv25519", "encr", "1d")
    armored = gpg("--armor", "--comment", "Version: 1", "--export", fingerprint)

    for content in (gpg("--export", fingerprint), armored, b"Our key:\r\n" + armored.replace(b"\n", b"\r\n")):
        assert judge(tmp_path, content, fingerprint) == "ok"
        assert judge(tmp_path, content, "0" * 32 + fingerprint[-8:]) == f"untrusted {fingerprint.lower()}"


def test_every_key_in_a_file_must_be_trusted(gpg, tmp_path):
    ours, theirs = make(gpg, "ours"), make(gpg, "theirs")
    both = gpg("--armor", "--export", ours) + gpg("--armor", "--export", theirs)

    assert judge(tmp_path, both, ours) == f"untrusted {theirs.lower()}"
    assert judge(tmp_path, both, ours, theirs) == "ok"


def test_expiry_is_the_newest_self_signatures(gpg, tmp_path):
    fingerprint, friend = make(gpg, "lapsed", expires="20210801T120000"), make(gpg, "friend")
    gpg("--faked-system-time", "20200101T000000!", "--default-key", friend, "--quick-sign-key", fingerprint)
    assert judge(tmp_path, gpg("--export", fingerprint), fingerprint) == "expired 2021-08-01"
    # The controller's clock only ever spares a look at the host's.
    tomorrow = f"GP_TOMORROW={time.time() + 86400:.0f}\n"
    assert judge(tmp_path, gpg("--export", fingerprint), fingerprint, before=tomorrow) == "expired 2021-08-01"

    gpg("--quick-set-expire", fingerprint, "2y")
    for clock in ("", tomorrow, "GP_TOMORROW=9999999999\n"):
        assert judge(tmp_path, gpg("--export", fingerprint), fingerprint, before=clock) == "ok"


def test_what_is_not_wholly_a_public_key_is_unreadable(gpg, tmp_path):
    fingerprint = make(gpg, "broken")
    packets = gpg("--export", fingerprint)

    for content in (b"", b"<html>", packets[:-1], packets + b"x", gpg("--export-secret-keys", fingerprint)):
        assert judge(tmp_path, content, fingerprint) == "unreadable"


@pytest.mark.hosts
def test_nvidias_real_key_has_the_catalogs_fingerprint(tmp_path):
    keys = load_catalog().keys
    ours, another = keys["nvidia-apt"].fingerprint, keys["nvidia-dnf"].fingerprint

    assert judge(tmp_path, nvidia_key(), ours) == "ok"
    assert judge(tmp_path, nvidia_key(), another) == f"untrusted {ours.lower()}"
