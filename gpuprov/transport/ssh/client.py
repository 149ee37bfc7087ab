"""A connection that has logged in. Fabric makes most of them, and the system's `ssh` the rest."""

from collections.abc import Callable
from typing import Protocol

from gpuprov.transport.attempt import Attempt
from gpuprov.transport.ssh.endpoint import Endpoint
from gpuprov.transport.ssh.sockets import Socket
from gpuprov.transport.stream import Stream


class Client(Protocol):
    def is_active(self) -> bool: ...

    def launch(self, command: str, *, terminal: bool) -> Stream:
        """Run `command` in a new session."""

    def forward(self, attempt: Attempt, target: Endpoint) -> Socket:
        """Act as a bastion: connect from this server to `target`."""

    def upload(self, data: bytes, path: str, collect: Callable[[], bool]) -> bool:
        """See `transfer.Upload`."""


class OpenSshNeededError(Exception):
    """paramiko did not get in, and the system's `ssh` has a way that paramiko lacks."""
