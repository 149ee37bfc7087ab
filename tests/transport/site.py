"""One test's own account, sshd servers and ~/.ssh, on a lab host that the tests share."""

import itertools
import re
import shlex
import socket
import subprocess
import time
from dataclasses import dataclass

import pytest

from gpuprov.core.errors import UnreachableError
from gpuprov.inventory.model import Host, Login
from gpuprov.transport.connect import Connector

PASSWORD = "pä$$ 'w\"ord\\"
_numbers = itertools.count(3000)


def keygen(*words):
    return subprocess.run(
        ["ssh-keygen", "-q", *map(str, words)], check=True, capture_output=True, text=True
    ).stdout


def new_key(path, kind="ed25519", passphrase="", *flags):
    """Returns the public key's line."""
    size = ["-b", "2048"] if kind == "rsa" else []
    keygen("-t", kind, *size, "-a", "1", "-N", passphrase, "-C", "", "-f", path, *flags)
    return path.with_name(f"{path.name}.pub").read_text().strip()


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as sock:
        return sock.getsockname()[1]


def eventually(condition):
    deadline = time.monotonic() + 20
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)


def failure(code, action, *arguments, **options):
    with pytest.raises(UnreachableError) as caught:
        action(*arguments, **options)
    assert caught.value.code == code, caught.value.message
    assert caught.value.remedy
    return caught.value


class Person:
    """A prompter that gives its answers in order."""

    def __init__(self, *answers):
        self.answers = list(answers)
        self.asked = []

    def confirm(self, question):
        self.asked.append(question)
        answer = self.answers.pop(0)
        return answer() if callable(answer) else answer

    secret = confirm


@dataclass
class Server:
    port: int
    directory: str
    keys: dict

    @property
    def name(self):
        return f"[127.0.0.1]:{self.port}"

    @property
    def key(self):
        return self.keys["ed25519"]


class Site:
    def __init__(self, machine, home):
        self.machine = machine
        self.ssh = home / ".ssh"
        self.ssh.mkdir()
        self.known_hosts = self.ssh / "known_hosts"
        self._connectors = []
        self._servers = []
        self._default_server = None
        uid = next(_numbers)
        self.user = f"user{uid}"
        self.home = f"/home/{self.user}"
        self.sh(
            f"echo {self.user}:x:{uid}:100::{self.home}:/bin/sh >>/etc/passwd\n"
            f"sed -i '/^{machine.user}:/{{p;s//{self.user}:/}}' /etc/shadow\n"
            f"install -d -o {uid} {self.home}\n"
            + _writing(f"{self.home}/keys", new_key(self.ssh / "id_ed25519"))
            + _writing(f"/etc/sudoers.d/{self.user}", f"{self.user} ALL=(ALL) NOPASSWD: ALL")
        )

    def sh(self, script):
        """Run as root on the host, without the product."""
        return self.machine.run(script).stdout

    def write(self, path, text):
        self.sh(_writing(path, text))

    def authorize(self, *lines):
        self.write(f"{self.home}/keys", "\n".join(lines))

    def sudoers(self, rule="ALL=(ALL) NOPASSWD: ALL", defaults="!lecture"):
        self.write(f"/etc/sudoers.d/{self.user}", f"Defaults:{self.user} {defaults}\n{self.user} {rule}")

    def login_shell(self, path):
        self.sh(f"sed -i '/^{self.user}:/s|/bin/sh$|{path}|' /etc/passwd")

    def config(self, *lines):
        (self.ssh / "config").write_text("\n".join(lines) + "\n")

    def know(self, *lines):
        with self.known_hosts.open("a") as file:
            file.writelines(f"{line}\n" for line in lines)

    def sshd(self, *options, known=True, kinds=("ed25519",), certify=None, debug=False):
        """Start a server. `certify` gets the path of each host key, to sign it."""
        port = free_port()
        server = Server(port, f"{self.home}-sshd{port}", {})
        script, config = f"mkdir {server.directory}\numask 077\n", list(options)
        for kind in kinds:
            key, remote = self.ssh.parent / f"host{port}{kind}", f"{server.directory}/{kind}"
            server.keys[kind] = new_key(key, kind)
            script += _writing(remote, key.read_text())
            config.append(f"HostKey {remote}")
            if certify:
                certify(f"{key}.pub")
                script += _writing(f"{remote}-cert.pub", key.with_name(f"{key.name}-cert.pub").read_text())
                config.append(f"HostCertificate {remote}-cert.pub")
        config += [
            f"ListenAddress 127.0.0.1:{port}",
            f"PidFile {server.directory}/pid",
            f"AuthorizedKeysFile {self.home}/keys",
            "StrictModes no",
            "UsePAM yes",
            "PasswordAuthentication no",
            "ChallengeResponseAuthentication no",
            "LogLevel DEBUG1" if debug else "LogLevel VERBOSE",
        ]
        self.sh(
            script
            + _writing(f"{server.directory}/config", "\n".join(config))
            + f"umask 022; cd {server.directory}; /usr/sbin/sshd -f $PWD/config -E $PWD/log </dev/null\n"
            "for i in $(seq 2000); do [ -s pid ] && exit; sleep 0.005; done; cat log; exit 1"
        )
        self._servers.append(server)
        if known:
            self.know(f"{server.name} {server.key}")
        return server

    @property
    def server(self):
        self._default_server = self._default_server or self.sshd()
        return self._default_server

    def log(self, server):
        return self.sh(f"cat {server.directory}/log")

    def clients(self, server):
        """The SSH software behind each connection to a server that was started with `debug`."""
        return re.findall(r"software version (paramiko|OpenSSH)", self.log(server))

    def host(self, server=None, *options, **login):
        """`options` are ssh_config lines, given as -o."""
        words = tuple(word for option in options for word in ("-o", option))
        defaults = {"user": self.user, "ssh_args": words}
        return Host("gpu01", Login("127.0.0.1", (server or self.server).port, **defaults | login))

    def connector(self, **options):
        self._connectors.append(Connector(**options))
        return self._connectors[-1]

    def open(self, host=None, **options):
        return self.connector(**options).open(host or self.host())

    def reaches(self, host=None, **options):
        return self.open(host, **options).run("id -u").output == "0\n"

    def close(self):
        for connector in self._connectors:
            connector.close()
        self.sh("".join(f"kill $(cat {server.directory}/pid)\n" for server in self._servers) + "true")


def _writing(path, text):
    return f"printf '%s\\n' {shlex.quote(text)} >{path}\n"
