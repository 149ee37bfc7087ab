import subprocess
import tempfile
from pathlib import Path

import pytest

from tests.transport.relay import Relay
from tests.transport.site import PASSWORD, Site, eventually


@pytest.fixture(scope="module")
def machine(module_lab):
    host = module_lab.host("ubuntu20.04")
    host.run("chpasswd -c SHA512", stdin=f"{host.user}:{PASSWORD}\n")
    # PAM would otherwise take two seconds to refuse a password.
    host.run("sed -i 's/pam_unix.so/& nodelay/' /etc/pam.d/common-auth")
    return host


@pytest.fixture
def site(machine, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.delenv("SSH_AUTH_SOCK", raising=False)
    monkeypatch.delenv("KRB5CCNAME", raising=False)
    site = Site(machine, tmp_path)
    yield site
    site.close()


@pytest.fixture
def sockets():
    """A directory for Unix sockets: pytest's own is too long for a socket's name."""
    with tempfile.TemporaryDirectory() as directory:
        yield Path(directory)


@pytest.fixture
def add_to_agent(sockets, monkeypatch):
    sock = sockets / "agent"
    with subprocess.Popen(["ssh-agent", "-D", "-a", sock], stdout=subprocess.DEVNULL) as agent:
        eventually(sock.exists)
        monkeypatch.setenv("SSH_AUTH_SOCK", str(sock))
        yield lambda *keys: subprocess.run(["ssh-add", *keys], check=True, capture_output=True)
        agent.terminate()


@pytest.fixture
def relay():
    relays = []
    yield lambda port: relays.append(Relay(port)) or relays[-1]
    for each in relays:
        each.close()
