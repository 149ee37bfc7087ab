"""A ProxyCommand that answers as an SSH server, so that a container needs neither sshd nor Python.

    python -m tools.check_live.ssh_bridge podman exec --interactive NAME /bin/sh -c

It appends the command of each session to its arguments, and runs that. It listens nowhere: its one peer is
the gpuprov that started it, which hands it a socket as its standard input. So it asks for no login.
"""

import socket
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from threading import Thread
from typing import IO

import paramiko
from paramiko.common import AUTH_SUCCESSFUL, OPEN_SUCCEEDED

_CHUNK_BYTES = 1 << 16


class _Server(paramiko.ServerInterface):
    def __init__(self, shell: Sequence[str]) -> None:
        self._shell = shell

    def check_auth_none(self, username: str) -> int:
        return AUTH_SUCCESSFUL

    def check_channel_request(self, kind: str, chanid: int) -> int:
        return OPEN_SUCCEEDED if kind == "session" else super().check_channel_request(kind, chanid)

    def check_channel_exec_request(self, channel: paramiko.Channel, command: bytes) -> bool:
        Thread(target=_run, args=([*self._shell, command.decode()], channel), daemon=True).start()
        return True


def _run(command: Sequence[str], channel: paramiko.Channel) -> None:
    with channel, suppress(OSError, EOFError):
        process = subprocess.Popen(
            command, bufsize=0, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
        )
        assert process.stdin and process.stdout
        Thread(target=_feed, args=(channel, process.stdin), daemon=True).start()
        for data in iter(partial(process.stdout.read, _CHUNK_BYTES), b""):
            channel.sendall(data)
        channel.send_exit_status(process.wait() % 256)


def _feed(channel: paramiko.Channel, pipe: IO[bytes]) -> None:
    with suppress(OSError), pipe:
        for data in iter(partial(channel.recv, _CHUNK_BYTES), b""):
            pipe.write(data)


def serve(shell: Sequence[str]) -> None:
    transport = paramiko.Transport(socket.socket(fileno=sys.stdin.fileno()))
    transport.add_server_key(paramiko.ECDSAKey.generate())
    transport.start_server(server=_Server(shell))
    transport.join()


if __name__ == "__main__":
    serve(sys.argv[1:])
