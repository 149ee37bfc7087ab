"""Hosts that do not answer, interruptions, and what a run leaves behind."""

import os
import socket
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import invoke.config
import pytest

from gpuprov.inventory.model import Host, Login
from tests.transport.site import Person, Server, eventually, failure, free_port

pytestmark = pytest.mark.hosts


@pytest.fixture
def mute():
    """Accepts connections and says nothing."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        yield listener


def at(listener):
    return Server(listener.getsockname()[1], "", {})


def test_closed_port_and_unknown_name(site):
    assert "refused" in failure("unreachable", site.open, site.host(Server(free_port(), "", {}))).message
    assert "cannot resolve" in failure("unreachable", site.open, Host("x", Login("a..b"))).message


def test_a_silent_host_or_bastion_costs_one_timeout(site, mute):
    error = failure("unreachable", site.open, site.host(at(mute), "ConnectTimeout=1"))
    assert "timed out after 1 s" in error.message
    mute.accept()[0].close()
    connector, host = site.connector(timeout=1), site.host(None, f"ProxyJump=127.0.0.1:{at(mute).port}")
    for _ in range(3):
        assert "bastion" in failure("unreachable", connector.open, host).message
    mute.accept()[0].close()
    mute.setblocking(False)
    with pytest.raises(BlockingIOError):
        mute.accept()


def test_connections_that_open_at_once_do_not_disturb_each_other(site, monkeypatch):
    # Fabric's configuration is empty while it is being merged, which this draws out.
    merge = invoke.config.merge_dicts
    monkeypatch.setattr(invoke.config, "merge_dicts", lambda *dicts: time.sleep(0.001) or merge(*dicts))

    with ThreadPoolExecutor(8) as pool:
        shells = list(pool.map(site.connector().open, [site.host()] * 16))

    assert {shell.run("id -u").output for shell in shells} == {"0\n"}


def test_close_unblocks_every_waiting_thread(site, mute):
    answer, lines = threading.Event(), []
    person = Person(answer.wait)
    connector = site.connector(timeout=600, prompter=person)
    shell, stranger = connector.open(site.host()), site.sshd(known=False)
    with ThreadPoolExecutor(3) as pool:
        waiting = [
            pool.submit(shell.run, "echo; sleep 600", on_line=lines.append),
            pool.submit(connector.open, site.host(at(mute))),
            pool.submit(connector.open, site.host(stranger)),
        ]
        with mute.accept()[0]:
            eventually(lambda: lines and person.asked)
            connector.close()
            for future in waiting:
                failure("connection-lost", future.result, 10)
    answer.set()
    failure("connection-lost", connector.open, site.host())


def test_nothing_is_left_open(site):
    def resources():
        return {*os.listdir("/proc/self/fd"), *threading.enumerate()}  # noqa: PTH208

    hosts = [
        site.host(),
        site.host(None, f"ProxyJump=root@127.0.0.1:{site.server.port}"),
        Host("h", Login("h", local=True)),
    ]
    before, connector = resources(), site.connector()
    for host in hosts:
        connector.open(host).run("true")
    failure("auth-failed", connector.open, site.host(user="nobody-at-all"))
    connector.close()
    eventually(lambda: resources() <= before)


def test_local_shells_import_no_ssh_library_and_paramiko_is_quiet(site, mute):
    program = f"""
import sys
from gpuprov.core.errors import UnreachableError
from gpuprov.inventory.model import Host, Login
from gpuprov.transport.connect import Connector
print(Connector().open(Host("h", Login("h", local=True))).login_user)
print({{"paramiko", "cryptography"}} & set(sys.modules))
try:
    Connector().open(Host("h", Login("127.0.0.1", {at(mute).port})))
except UnreachableError as error:
    print(error)
"""
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with subprocess.Popen(
        [sys.executable, "-c", program], env=os.environ | {"SUDO_USER": "ada"}, **options
    ) as child:
        with mute.accept()[0] as connection:
            connection.sendall(b"HTTP/1.1 400 Bad Request\r\n\r\n")
        assert child.stdout.read().splitlines() == [
            "ada",
            "set()",
            f"127.0.0.1 port {at(mute).port} closed the connection without an SSH greeting",
        ]
