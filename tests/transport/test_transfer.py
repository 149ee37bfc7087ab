"""Files reach a host whole and as root's, with or without SFTP."""

import hashlib
import random

import pytest

from gpuprov.core.errors import HostError
from gpuprov.inventory.model import Host, Login
from tests.transport.site import eventually

pytestmark = pytest.mark.hosts

SFTP_SERVER = "/usr/lib/openssh/sftp-server"
DATA = random.Random(1).randbytes(2_500_000)


def uploads(site):
    return site.sh("find /tmp -maxdepth 1 -name 'gpuprov-upload*'")


def sftp_through(site, script):
    """A server whose SFTP is a script of the test's."""
    site.machine.write(f"{site.home}/sftp", f"#!/bin/sh\n{script}\n", mode=0o755)
    return site.sshd(f"Subsystem sftp {site.home}/sftp")


def check_put(site, shell):
    for data, path in ((DATA, f"/root/it's {site.user}"), (b"", f"/root/{site.user}")):
        shell.put(data, path, 0o640)
        seen = site.sh(f'stat -c "%U %a" "{path}"; sha256sum <"{path}"').split()
        assert seen == ["root", "640", hashlib.sha256(data).hexdigest(), "-"]
    assert uploads(site) == ""


def test_a_file_goes_by_sftp_through_a_private_directory(site):
    log = f"{site.home}/log"
    shell = site.open(site.host(sftp_through(site, f"exec {SFTP_SERVER} -e -l INFO 2>{log}")))
    check_put(site, shell)
    assert f"written {len(DATA)}" in site.machine.read(log)
    assert "mode 0700" in site.machine.read(log)
    assert shell.round_trips == 2


@pytest.mark.parametrize(
    "script",
    [f"echo Welcome; exec {SFTP_SERVER}", f"exec {SFTP_SERVER} -R", "exec cat >/dev/null", "exit 1"],
    ids=["noisy", "read-only", "silent", "failing"],
)
def test_the_channel_takes_over_from_a_broken_sftp(site, script):
    check_put(site, site.open(site.host(sftp_through(site, script)), timeout=3))


@pytest.mark.parametrize("option", ["MaxSessions 10", "MaxSessions 1"])
def test_a_host_without_sftp(site, option):
    site.sudoers(defaults="requiretty" if option.endswith("0") else "!requiretty")
    check_put(site, site.open(site.host(site.sshd(option))))


def test_through_openssh(site):
    check_put(site, site.open(site.host(None, "IdentityAgent=/no/such/agent")))


def test_on_this_machine(site, tmp_path):
    site.open(Host("here", Login("here", local=True))).put(DATA, str(tmp_path / "file"))
    assert (tmp_path / "file").read_bytes() == DATA


def test_an_upload_that_arrives_damaged_is_sent_again(site):
    shell = site.open(site.host(sftp_through(site, f"stdbuf -o0 tr Z Y | {SFTP_SERVER}")))
    shell.put(b"from A to Z", f"/root/{site.user}")
    assert site.machine.read(f"/root/{site.user}") == "from A to Z"
    assert shell.round_trips == 2


def test_a_full_disk_is_named_and_keeps_the_old_file(site):
    directory = f"/srv/{site.user}"
    site.sh(f"mkdir -p {directory}; mount -t tmpfs -o size=64k tmpfs {directory}; echo old >{directory}/file")
    with pytest.raises(HostError, match=f"cannot write {directory}/file: .*No space left"):
        site.open(site.host(site.sshd(f"Subsystem sftp {SFTP_SERVER}"))).put(DATA, f"{directory}/file")
    assert site.sh(f"cd {directory}; ls -A; cat file") == "file\nold\n"
    assert uploads(site) == ""


def test_an_upload_that_is_cut_off_is_removed(site):
    server = sftp_through(
        site,
        f"dd bs=1 count=50000 status=none | {SFTP_SERVER}\n"
        f"ls -d /tmp/gpuprov-upload* >{site.home}/seen\n"
        f"kill -9 $(pgrep -u {site.user} -x sshd)",
    )
    with pytest.raises(HostError) as caught:
        site.open(site.host(server)).put(DATA, f"/root/{site.user}")
    assert caught.value.code == "connection-lost"
    assert "upload" in site.machine.read(f"{site.home}/seen")
    eventually(lambda: uploads(site) == "")


def test_an_upload_that_root_cannot_see_is_removed(site):
    """As with a chroot, this SFTP server has a /tmp of its own."""
    own, log = f"{site.home}/tmp", f"{site.home}/log"
    site.sh(f"mkdir {own}")
    inside = f"mount --bind {own} /tmp && exec {SFTP_SERVER} -e -l INFO"
    shell = site.open(site.host(sftp_through(site, f"exec sudo unshare -m sh -c '{inside}' 2>{log}")))
    check_put(site, shell)
    assert f"written {len(DATA)}" in site.machine.read(log)
    assert site.sh(f"ls -A {own}") == ""


@pytest.mark.parametrize("way", ["fabric", "terminal", "openssh"])
def test_a_stream_reaches_its_script_whole_and_none_of_it_becomes_a_command(site, way):
    site.sudoers(defaults="requiretty,use_pty" if way == "terminal" else "!use_pty")
    host = site.host(None, "IdentityAgent=/no/such/agent") if way == "openssh" else site.host()
    shell, trap = site.open(host), f"\ntouch {site.home}/ran\n".encode()
    data = DATA + trap

    whole = shell.feed("sha256sum", [DATA, trap + trap], len(data))
    unread = shell.feed("echo no; false", [data], len(data))

    assert (whole.status, whole.output.split()[0]) == (0, hashlib.sha256(data).hexdigest())
    assert (unread.status, unread.output) == (1, "no\n")
    assert shell.run("echo on").output == "on\n" and not site.machine.exists(f"{site.home}/ran")


def test_a_shell_whose_reader_is_killed_ends_rather_than_run_the_stream(site):
    shell, trap = site.open(), f"\ntouch {site.home}/ran\n".encode() * 1000

    def chunks():
        yield trap
        site.machine.wait_until("pgrep -x dd")
        site.sh("kill -9 $(pgrep -x dd)")
        yield trap

    with pytest.raises(HostError):
        shell.feed("cat >/dev/null", chunks(), 2 * len(trap), silence=20)
    assert not site.machine.exists(f"{site.home}/ran")
