"""A client for ssh-agent. paramiko's cannot follow IdentityAgent, and drops the certificate from a key."""

import os
import socket
from dataclasses import dataclass

from paramiko import Message

from gpuprov.transport.ssh import blobs
from gpuprov.transport.ssh.endpoint import Endpoint

_LIST, _LISTED, _SIGN, _SIGNED = b"\x0b", b"\x0c", b"\x0d", b"\x0e"
_SIGNATURE_FLAGS = {"rsa-sha2-256": 2, "rsa-sha2-512": 4}
_MAX_REPLY = 256 * 1024


def agent_for(endpoint: Endpoint) -> "Agent | None":
    setting = endpoint.option("identityagent", "SSH_AUTH_SOCK")
    if setting == "SSH_AUTH_SOCK" or (setting.startswith("$") and "{" not in setting):
        setting = os.environ.get(setting.removeprefix("$"), "")
    return Agent(str(endpoint.path(setting))) if setting else None


@dataclass(frozen=True)
class Agent:
    """An agent that is gone or refuses counts as one without the key."""

    path: str

    def keys(self) -> list[bytes]:
        reply = self._ask(_LIST)
        if reply.get_byte() != _LISTED:
            return []
        count = min(reply.get_int(), 2048)
        keys_and_comments = [reply.get_binary() for _ in range(2 * count)]
        return keys_and_comments[::2]

    def sign(self, key: bytes, data: bytes, algorithm: str) -> bytes | None:
        flags = _SIGNATURE_FLAGS.get(algorithm, 0).to_bytes(4, "big")
        reply = self._ask(_SIGN + blobs.strings(key, data) + flags)
        return reply.get_binary() if reply.get_byte() == _SIGNED else None

    def _ask(self, request: bytes) -> Message:
        try:
            with socket.socket(socket.AF_UNIX) as connection:
                connection.connect(self.path)
                connection.sendall(blobs.strings(request))
                with connection.makefile("rb") as replies:
                    length = int.from_bytes(replies.read(4), "big")
                    return Message(replies.read(min(length, _MAX_REPLY)))
        except OSError:
            return Message()
