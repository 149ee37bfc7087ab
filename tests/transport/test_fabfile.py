"""The API with a fabfile's connections, and with the command line's login options."""

import subprocess
import sys
from pathlib import Path

import fabric
import invoke
import paramiko
import pytest

from gpuprov import api
from tests.transport.site import PASSWORD, new_key

pytestmark = pytest.mark.hosts


@pytest.fixture(autouse=True)
def own_directory(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    monkeypatch.chdir(tmp_path)


def connection(site, server=None, **options):
    return fabric.Connection("127.0.0.1", site.user, (server or site.server).port, **options)


def outcome(hosts, **arguments):
    """`ok`, or the code of what kept gpuprov from the one host."""
    (host,) = api.status(hosts, **arguments).hosts.values()
    return host.findings[0].code if host.status == "unreachable" else host.status


def test_a_closed_connection_is_checked_and_stays_closed(site):
    server = site.sshd(known=False)
    theirs = connection(site, server)
    assert outcome(theirs) == "host-key-unknown"
    assert site.user not in site.log(server)
    site.know(f"{server.name} {server.key}")
    assert outcome(theirs) == "ok"
    assert not theirs.is_connected


def test_connect_kwargs_and_the_sudo_password(site):
    server, key = site.sshd("PasswordAuthentication yes"), site.ssh / "locked"
    site.authorize(new_key(key, "ed25519", "open sesame"))
    assert outcome(connection(site, server)) == "auth-failed"
    assert outcome(connection(site, server, connect_kwargs={"key_filename": "typo"})) == "auth-failed"
    for login in (
        {"password": PASSWORD},
        {"key_filename": str(key), "passphrase": "open sesame"},
        {"pkey": paramiko.Ed25519Key(filename=str(key), password="open sesame"), "timeout": 20},
    ):
        assert outcome(connection(site, server, connect_kwargs=login)) == "ok"

    site.sudoers("ALL=(ALL) ALL", "timestamp_timeout=0")
    config = fabric.Config({"sudo": {"password": PASSWORD}, "connect_kwargs": {"password": PASSWORD}})
    assert outcome(connection(site, server, connect_kwargs=login)) == "sudo-failed"
    assert outcome(connection(site, server, connect_kwargs=login), become_password=PASSWORD) == "ok"
    assert outcome(connection(site, server, config=config), become_password="the connection's wins") == "ok"


def test_an_open_connection_is_used_and_left_open(site):
    server = site.sshd(known=False)
    with connection(site, server) as theirs:
        theirs.open()
        site.authorize()
        assert outcome(theirs) == "ok"
        assert theirs.run("id -un", hide=True, in_stream=False).stdout == f"{site.user}\n"
        assert site.log(server).count("Connection from") == 1
        site.know(f"{server.name} {new_key(site.ssh / 'old')}")
        assert outcome(theirs) == "host-key-changed"


def test_a_group_shares_its_gateway_and_the_gateway_is_checked(site):
    gate, servers = site.sshd(known=False), [site.server, site.sshd()]
    site.config(
        f"Host gate\n HostName 127.0.0.1\n Port {gate.port}\n User {site.user}",
        "Host gpu\n HostName 127.0.0.1\n ProxyJump gate",
    )
    names = [f"gpu:{server.port}" for server in servers]
    group = fabric.ThreadingGroup(*names, user=site.user)
    assert outcome(group, limit="all[0]") == "host-key-unknown"
    site.know(f"{gate.name} {gate.key}")

    report = api.status(group)

    assert {name: host.status for name, host in report.hosts.items()} == dict.fromkeys(names, "ok")
    assert site.log(gate).count("Accepted publickey") == 1


def test_an_open_gateway_and_a_command_as_gateway(site):
    gate = site.sshd()
    with connection(site, gate) as gateway:
        gateway.open()
        assert outcome(connection(site, gateway=gateway)) == "ok"
        assert gateway.is_connected
    files = f"-F /dev/null -i {site.ssh}/id_ed25519 -oUserKnownHostsFile={site.known_hosts}"
    assert outcome(connection(site, gateway=f"ssh {files} -W %h:%p -p {gate.port} root@127.0.0.1")) == "ok"
    assert site.log(gate).count("Accepted publickey") == 2


@pytest.mark.remedy("auth-failed")
def test_the_command_lines_login_options(site, tmp_path):
    key = (site.ssh / "id_ed25519").rename(tmp_path / "key")
    site.sudoers("ALL=(ALL) ALL")
    (tmp_path / "vault").write_text("open sesame\n")
    encrypt = [
        Path(sys.executable).with_name("ansible-vault"),
        "encrypt_string",
        "--vault-password-file=vault",
    ]
    secret = subprocess.run([*encrypt, PASSWORD], input="", capture_output=True, text=True, check=True).stdout
    variables = f"   ansible_port: {site.server.port}\n   ansible_become_password: {secret}"
    (tmp_path / "lab.yml").write_text(f"all:\n hosts:\n  127.0.0.1:\n{variables}")
    with pytest.raises(api.InputError, match="encrypted"):
        api.status("lab.yml", user=site.user, private_key=key)
    assert outcome("lab.yml", user=site.user, vault_password_file="vault") == "auth-failed"
    assert outcome("lab.yml", user=site.user, private_key=key, vault_password_file=tmp_path / "vault") == "ok"
    assert f"Accepted publickey for {site.user}" in site.log(site.server)


def test_bad_input_is_refused_before_any_connection(site):
    one = connection(site)
    for cause, hosts, arguments in (
        ("no connections", fabric.SerialGroup(), {}),
        ("mixture", [one, "lab.yml"], {}),
        ("not a Context", invoke.Context(), {}),
        ("given twice", [one, one], {}),
        ("user: is only for an inventory", one, {"user": "root"}),
        ("matches no host", one, {"limit": "!all"}),
    ):
        with pytest.raises(api.InputError, match=cause):
            api.status(hosts, **arguments)
    assert "Connection from" not in site.log(site.server)


def test_an_open_connection_outlives_a_change_with_a_reboot(lab, monkeypatch):
    monkeypatch.setenv("HOME", str(lab.home))
    host = lab.host("ubuntu20.04", gpus=["v100"])
    mirror = {"nvidia_mirror": lab.mirror.nvidia, "trusted_keys": lab.trusted_keys}
    login = {"key_filename": str(lab.ssh_key)}
    with fabric.Connection(host.address, host.user, host.port, connect_kwargs=login) as theirs:
        theirs.open()

        report = api.apply(theirs, cuda="11.4", reboot=True, **mirror)

        assert (report.exit_code, host.boots) == (0, 2), report.to_json()
        theirs.put(str(lab.known_hosts), "/tmp/still-works")
    assert host.exists("/tmp/still-works")
