"""Hosts share an answer of `ssh -G` only where the real ssh would give each of them that answer."""

import random
import subprocess
import sys

import pytest

from gpuprov.core.errors import UnreachableError
from gpuprov.transport.ssh.alike import Endpoints
from gpuprov.transport.ssh.config import Destination, resolve

NAMES = ["gpu01", "gpu02", "gpu11", "GPU03", "cpu1", "cpu2", "gate", "10.0.0.1", "10.0.0.2", "10.1"]
BLOCKS = [
    "Host *",
    "Host gpu*",
    "host=gpu?1",
    "Host gpu* !gpu02",
    "Host GPU*",
    "Host cpu1 gate",
    "Host 10.0.0.*",
]
BLOCKS += ["Host\tgpu0?\r", "Match all", "Match final all"]
SETTINGS = ["User ada", "User bob", "Port 2200", "HostName gpu01", "HostName 10.9.9.9", "HostName CPU1", ""]
SETTINGS += ["ProxyJump gate.lab", "ProxyCommand nc %h %p", "IdentityFile ~/.ssh/%h", "# Host gpu01"]
TRAPS = ['Host "gpu02"', '"Host" cpu2', "Host gpu0[12]", "Match host gpu02", "Match originalhost cpu*"]
TRAPS += [
    "Match exec 'test %p = 23'",
    "HostName %h.lab",
    "UserKnownHostsFile /k/%h-%p",
    "IdentityAgent /a/%n",
]
FLAGS = [("-o", "Port=7"), ("-o", "HostName=gpu01"), ("-o", "IdentityAgent=/%h"), ("-q", "")]


@pytest.fixture
def calls(monkeypatch):
    seen, run = [], subprocess.run
    monkeypatch.setattr(
        subprocess, "run", lambda command, **options: seen.append(command) or run(command, **options)
    )
    return seen


def outcome(find, destination):
    try:
        endpoint = find(destination)
    except UnreachableError as error:
        return error.message
    return endpoint.alias, endpoint.options


def blocks(chance):
    return [
        line
        for _ in range(chance.randint(0, 2))
        for line in (chance.choice(BLOCKS), *chance.sample(SETTINGS, 2))
    ]


def test_generated_configurations_give_what_ssh_gives(tmp_path, calls):
    chance, spared = random.Random(7), 0
    for trap in [*TRAPS, *FLAGS, *[""] * 12]:
        (tmp_path / "more").write_text("\n".join([*blocks(chance), ""]))
        opening = ["Host *", trap, "User eve"] if trap in TRAPS else []
        lines = [*opening, *blocks(chance), f"Include {tmp_path}/more"]
        (tmp_path / "config").write_text("\n".join([*lines, ""]))
        flags, endpoints = (("-F", str(tmp_path / "config")), *[trap] * (trap in FLAGS)), Endpoints(30)
        ports = chance.choice([[()], [(("-p", "22"),), (("-p", "23"),)]])
        for name in chance.sample(NAMES, len(NAMES)):
            destination = Destination(name, (*chance.choice(ports), *flags))
            calls.clear()
            shared = outcome(endpoints.of, destination)
            spared += not calls
            assert shared == outcome(lambda one: resolve(one, 30), destination), (lines, destination)
    assert spared > 20


def test_an_ordinary_configuration_is_read_once_for_each_kind_of_host(tmp_path, calls):
    config = tmp_path / "config"
    config.write_text(
        "Host gpu*\n User ada\n ProxyCommand nc %h %p\nHost *\n ControlPath ~/.ssh/%C\nMatch final all\n"
    )
    endpoints = Endpoints(30)

    found = [
        endpoints.of(Destination(f"{kind}{number}", (("-p", str(number)), ("-F", str(config)))))
        for number in range(1, 51)
        for kind in ("gpu", "cpu")
    ]

    assert len(calls) == 2
    assert [(each.hostname, each.port, each.user == "ada") for each in found[-2:]] == [
        ("gpu50", 50, True),
        ("cpu50", 50, False),
    ]


def test_a_rejected_configuration_is_quoted_without_debugging_lines(tmp_path):
    (tmp_path / "config").write_text("Port none\n")

    message = outcome(Endpoints(30).of, Destination("gpu01", (("-F", str(tmp_path / "config")),)))

    assert "line 1" in message
    assert "debug1" not in message
    assert "OpenSSL" not in message


def test_paramiko_loads_without_invoke_and_can_still_use_it():
    pytest.importorskip("invoke", reason="paramiko 3 does not bring it")
    program = """
import sys
from gpuprov.transport.connect import Connector
Connector().network()
print("invoke" in sys.modules)
import paramiko
print(paramiko.SSHConfig.from_text("Match exec true\\n User ada").lookup("gpu01")["user"])
"""
    said = subprocess.check_output([sys.executable, "-c", program], text=True, stdin=subprocess.DEVNULL)
    assert said.split() == ["False", "ada"]


@pytest.mark.parametrize(
    ("written", "first", "second"), [("gpu01", "gpu01", "gpu02"), ("10.0.0.01", "10.0.0.1", "10.0.0.2")]
)
def test_a_host_name_that_is_also_the_first_alias_holds_for_the_others(tmp_path, written, first, second):
    (tmp_path / "config").write_text(f"HostName {written}\n")
    flags, endpoints = (("-F", str(tmp_path / "config")),), Endpoints(30)

    assert [endpoints.of(Destination(name, flags)).hostname for name in (first, second)] == [first, first]
