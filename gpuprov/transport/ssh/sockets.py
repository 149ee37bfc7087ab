"""The socket under an SSH connection: TCP, or a command's input and output."""

import os
import signal
import socket
import subprocess
import tempfile
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

from gpuprov.core.errors import UnreachableError
from gpuprov.transport.attempt import Attempt
from gpuprov.transport.ssh.endpoint import Endpoint, config_error
from gpuprov.transport.stream import last_words

CHECK_THE_HOST = "Check the address and port, and that the host is up and runs sshd."
_FAMILIES = {"inet": socket.AF_INET, "inet6": socket.AF_INET6}
_KEEPALIVE_SECONDS = 30


@dataclass(frozen=True)
class Socket:
    sock: Any
    """A socket, or as much of one as paramiko uses."""
    why_closed: Callable[[], str] = str


def tcp(attempt: Attempt, endpoint: Endpoint) -> Socket:
    attempt.expect(f"the address of {endpoint.hostname}")
    family = _FAMILIES.get(endpoint.option("addressfamily"), socket.AF_UNSPEC)
    try:
        addresses = socket.getaddrinfo(endpoint.hostname, endpoint.port, family, socket.SOCK_STREAM)
    except (OSError, UnicodeError) as error:
        message = f"cannot resolve {endpoint.hostname}: {getattr(error, 'strerror', error)}"
        raise UnreachableError("unreachable", message, "Check the spelling, or set ansible_host.") from error
    attempt.expect(f"a connection to {endpoint}", endpoint.connect_timeout)
    # The addresses share one timeout, so that a dead IPv6 route does not hide a working IPv4 one.
    share = (endpoint.connect_timeout or attempt.timeout) / len(addresses)
    reason = ""
    for family, kind, protocol, _, address in addresses:
        try:
            sock = socket.socket(family, kind, protocol)
            attempt.own(partial(_shut, sock))
            sock.settimeout(share)
            if source := endpoint.option("bindaddress"):
                sock.bind((source, 0))
            sock.connect(address)
            sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            sock.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
            if hasattr(socket, "TCP_KEEPIDLE"):  # Firewalls drop a connection that idles between batches.
                sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_KEEPIDLE, _KEEPALIVE_SECONDS)
        except OSError as error:
            reason = error.strerror or "timed out"
        else:
            return Socket(sock)
    raise UnreachableError("unreachable", f"cannot connect to {endpoint}: {reason}", CHECK_THE_HOST)


def proxy_command(attempt: Attempt, endpoint: Endpoint) -> Socket:
    if endpoint.enabled("proxyusefdpass"):
        raise config_error("ProxyUseFdpass needs the `ssh` program", "Install the OpenSSH client.")
    return command(attempt, endpoint.expand(endpoint.option("proxycommand")), "its ProxyCommand")


def command(attempt: Attempt, command: str, name: str) -> Socket:
    """paramiko's ProxyCommand uses no shell, and never notices that its command has ended."""
    ours, theirs = socket.socketpair()
    with theirs:
        attempt.own(partial(_shut, ours))
        errors = tempfile.TemporaryFile()  # noqa: SIM115 (the attempt closes it)
        attempt.own(errors.close)
        # A new session has no terminal, so the commands of many hosts cannot all prompt at once.
        process = subprocess.Popen(
            ["/bin/sh", "-c", f"exec {command}"],
            stdin=theirs.fileno(),
            stdout=theirs.fileno(),
            stderr=errors,
            start_new_session=True,
        )
    attempt.own(partial(_hang_up, process))

    def why_closed() -> str:
        attempt.check()
        errors.seek(0)
        words = last_words(errors.read())
        return f"{name} says: {words}" if words else f"{name} ended"

    return Socket(ours, why_closed)


def in_background(closer: Callable[[], object], *harmless: type[Exception]) -> None:
    def close() -> None:
        with suppress(OSError, *harmless):
            closer()

    threading.Thread(target=close, name="gpuprov-close", daemon=True).start()


def _shut(sock: socket.socket) -> None:
    with sock, suppress(OSError):
        sock.shutdown(socket.SHUT_RDWR)  # Unlike close, this wakes the threads that wait on it.


def _hang_up(process: "subprocess.Popen[bytes]") -> None:
    with suppress(OSError):
        os.killpg(process.pid, signal.SIGHUP)
    in_background(process.wait)
