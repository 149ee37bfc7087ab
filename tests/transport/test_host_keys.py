"""Which servers are trusted. Where the rule is OpenSSH's, `ssh` itself gives a second opinion."""

import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.transport.site import Person, failure, keygen, new_key

pytestmark = pytest.mark.hosts


def openssh_trusts(site, server):
    options = [f"-oUserKnownHostsFile={site.known_hosts}", "-oBatchMode=yes", "-oPubkeyAuthentication=no"]
    command = ["ssh", "-F/dev/null", *options, f"-p{server.port}", f"{site.user}@127.0.0.1"]
    return "Permission denied" in subprocess.run(command, capture_output=True, text=True).stderr


def test_known_hosts_lines(site):
    server = site.sshd(known=False)
    name, key, other = server.name, server.key, new_key(site.ssh / "other")
    cases = {
        f"# note\r\n\r\nbroken line !!\r\n  elsewhere,{name}\t{key} comment\r\n": None,
        f"{name} {other}\n{name} {key}": None,
        f"[127.0.?.*]:* {key}": None,
        f"127.0.0.1 {key}": None,
        f"127.0.0.1 {other}": "host-key-unknown",
        f"*,!{name},!127.0.0.1 {key}": "host-key-unknown",
        f"@cert-authority * {key}": "host-key-unknown",
        f"{name} {other}": "host-key-changed",
        f"{name} {new_key(site.ssh / 'ecdsa', 'ecdsa')}": "host-key-changed",
        f"{name} {key}\n@revoked * {key}": "host-key-changed",
    }
    for text, code in cases.items():
        site.known_hosts.write_text(f"{text}\n")
        assert openssh_trusts(site, server) == (code is None), text
        assert failure(code, site.open, site.host(server)) if code else site.reaches(site.host(server))


def test_hashed_lines(site):
    host = site.host()
    keygen("-H", "-f", site.known_hosts)
    assert "127.0.0.1" not in site.known_hosts.read_text()
    assert site.reaches(host)


@pytest.mark.remedy("host-key-changed")
def test_a_changed_key_stops_the_host_whatever_the_setting(site):
    server = site.sshd(known=False)
    site.know("# first line", f"{server.name} {new_key(site.ssh / 'old')}")
    host = site.host(server, "StrictHostKeyChecking=no")
    error = failure("host-key-changed", site.open, host, prompter=Person())
    assert f"{site.known_hosts}:2" in error.message
    assert site.user not in site.log(server)
    subprocess.run(error.remedy.partition("run: ")[2], shell=True, check=True, capture_output=True)
    assert site.reaches(host)


@pytest.mark.parametrize("hashed", ["yes", "no"])
def test_an_accepted_key_is_asked_about_once_and_recorded(site, hashed):
    server = site.sshd(known=False)
    site.known_hosts.write_text("# no final newline")
    person = Person(True)
    with ThreadPoolExecutor() as pool:
        list(
            pool.map(
                site.connector(prompter=person).open, [site.host(server, f"HashKnownHosts={hashed}")] * 3
            )
        )
    (question,) = person.asked
    assert question.startswith("The host key of gpu01 ([127.0.0.1]:")
    assert "SHA256:" in question.splitlines()[1]
    assert keygen("-lf", site.known_hosts).split()[1] in question
    _, line = site.known_hosts.read_text().splitlines()
    assert line.startswith("|1|" if hashed == "yes" else server.name)
    assert openssh_trusts(site, server)


@pytest.mark.remedy("host-key-unknown")
def test_an_unknown_key_is_refused_without_consent(site):
    server = site.sshd(known=False)
    assert "SHA256:" in failure("host-key-unknown", site.open, site.host(server)).message
    failure("host-key-unknown", site.open, site.host(server), prompter=Person(False))
    for option in ("StrictHostKeyChecking=yes", "BatchMode=yes"):
        failure("host-key-unknown", site.open, site.host(server, option), prompter=Person(True))
    assert site.reaches(site.host(server, "StrictHostKeyChecking=no", "UserKnownHostsFile=/dev/null"))
    assert not site.known_hosts.exists()


def test_an_answer_may_outlast_the_timeout_and_the_servers_patience(site, relay):
    link = relay(site.server.port)

    def dawdle():
        time.sleep(1.6)
        link.cut()
        return True

    assert site.reaches(site.host(link), prompter=Person(dawdle), timeout=1.5)


def test_a_known_key_of_a_less_preferred_type(site):
    server = site.sshd(known=False, kinds=("ed25519", "ecdsa", "rsa"))
    for kind in ("ecdsa", "rsa"):
        site.known_hosts.write_text(f"{server.name} {server.keys[kind]}\n")
        assert site.reaches(site.host(server))


def test_alias_and_other_files(site):
    server = site.sshd(known=False)
    file = site.ssh.parent / "my hosts"
    file.write_text(f"rack1 {server.key}\n")
    assert site.reaches(site.host(server, "HostKeyAlias=Rack1", f'UserKnownHostsFile=/nowhere "{file}"'))
    assert site.reaches(site.host(server, "HostKeyAlias=rack1", f'GlobalKnownHostsFile="{file}"'))


def test_revocation_files(site):
    listed, other = site.ssh / "listed", site.ssh / "other.pub"
    listed.write_text(f"{site.server.key}\n")
    new_key(site.ssh / "other")
    for source in (listed, other):
        keygen("-k", "-f", f"{source}.krl", source)
    for file in (listed, f"{listed}.krl"):
        failure("host-key-changed", site.open, site.host(None, f"RevokedHostKeys={file}"))
    for file in (other, f"{other}.krl"):
        assert site.reaches(site.host(None, f"RevokedHostKeys={file}"))


@pytest.mark.parametrize(
    ("kind", "signing", "fault"),
    [
        ("ed25519", "-n 127.0.0.1", None),
        ("rsa", "-n other,127.0.0.1", None),
        ("ed25519", "-n other", "does not name 127.0.0.1"),
        ("ed25519", "-n 127.0.0.1 -V 20200101:20200102", "has expired"),
        ("ed25519", "-n 127.0.0.1 -V +1d:+2d", "is not valid yet"),
        ("rsa", "-n 127.0.0.1 -t ssh-rsa", "SHA-1"),
    ],
)
def test_host_certificates(site, kind, signing, fault):
    authority = new_key(site.ssh / "ca", kind)

    def certify(key):
        keygen("-s", site.ssh / "ca", "-h", "-I", "host", *signing.split(), key)

    server = site.sshd(known=False, kinds=[kind], certify=certify)
    site.know(f"@cert-authority * {authority}")
    assert openssh_trusts(site, server) == (fault is None)
    if fault:
        assert fault in failure("host-key-unknown", site.open, site.host(server)).message
        return
    assert site.reaches(site.host(server))
    site.know(f"@revoked * {authority}")
    failure("host-key-changed", site.open, site.host(server))
    site.known_hosts.write_text(f"@cert-authority * {new_key(site.ssh / 'stranger')}\n")
    failure("host-key-unknown", site.open, site.host(server))
