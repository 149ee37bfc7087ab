"""ssh_config and ssh arguments decide where a connection goes."""

import pytest

from gpuprov.inventory.model import Host, Login
from tests.transport.site import failure

pytestmark = pytest.mark.hosts


def named(address, *ssh_args):
    return Host("gpu01", Login(address, ssh_args=ssh_args))


def test_include_and_match_in_the_config_under_home(site):
    site.config("Include conf.d/*", "Host *", "User nobody", "ProxyJump none")
    (site.ssh / "conf.d").mkdir()
    (site.ssh / "id_ed25519").rename(site.ssh / f"{site.user}@127.0.0.1")
    (site.ssh / "conf.d/lab").write_text(
        f"Host gpu*\n HostName 127.0.0.1\n IdentityFile %d/.ssh/%r@%h\nMatch exec false\n Port 1\n"
        f"Match originalhost gpu01 exec true\n Port {site.server.port}\n User {site.user}\n"
    )
    assert site.open(named("gpu01")).login_user == site.user
    assert "as root" in failure("auth-failed", site.open, named("root@gpu01")).message


def test_a_named_file_replaces_the_config_for_bastions_too(site):
    site.config("NoSuchKeyword yes")
    file = site.ssh / "vagrant"
    file.write_text(f"Host box\n ProxyJump gate\nHost *\n HostName 127.0.0.1\n Port {site.server.port}\n")
    assert site.reaches(named("box", "-C", "-o", "ControlMaster=auto", "-F", str(file)))
    assert "nosuchkeyword" in failure("ssh-config", site.open).message


def test_algorithms_are_the_configured_ones(site):
    server = site.sshd("Ciphers aes256-gcm@openssh.com", "KexAlgorithms curve25519-sha256")
    assert site.reaches(site.host(server))
    assert "cannot agree" in failure("ssh-config", site.open, site.host(server, "Ciphers=aes128-ctr")).message
    failure("ssh-config", site.open, site.host(server, "Ciphers=chacha20-poly1305@openssh.com"))


def test_without_an_ssh_program(site, monkeypatch):
    host = site.host(
        site.sshd(known=False), "StrictHostKeyChecking accept-new", f"ProxyJump=127.0.0.1:{site.server.port}"
    )
    with monkeypatch.context() as patch:
        patch.setenv("PATH", "/nowhere")
        assert site.reaches(host)
        site.config("Host *")
        assert "OpenSSH client" in failure("ssh-config", site.open, host).remedy


def test_bad_input_is_refused_before_any_connection(site):
    site.config("Host a", "ProxyJump b", "Host b", "ProxyJump a")
    for cause, host in {
        "loop": named("a"),
        "not a valid host": named("-oProxyCommand=true"),
        "not a valid host or user": named("$(true)@gpu01"),
        "not an option": named("gpu01", "-o", "ProxyCommand=nc", "%h"),
        "requires argument": named("gpu01", "-o"),
        "/no/such/file": named("gpu01", "-F", "/no/such/file"),
    }.items():
        assert cause in failure("ssh-config", site.open, host).message


def test_each_host_gets_its_own_options(site):
    servers = {"gpu01": site.server, "gpu02": site.sshd()}
    blocks = [f"Match originalhost {name}\n Port {server.port}" for name, server in servers.items()]
    site.config("HostName 127.0.0.1", f"User {site.user}", *blocks)
    connector = site.connector()
    for name in servers:
        connector.open(named(name))
    assert [site.log(server).count("Accepted publickey") for server in servers.values()] == [1, 1]


@pytest.mark.remedy("ssh-config")
def test_a_rejected_configuration_is_quoted_without_debugging_lines(site):
    site.config("Port none")
    message = failure("ssh-config", site.open, named("gpu01")).message
    assert "line 1" in message
    assert "debug1" not in message
    assert "OpenSSL" not in message

    site.config("Port 22")
    assert site.reaches(site.host())
