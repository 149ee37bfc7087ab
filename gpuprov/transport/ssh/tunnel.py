"""A connection's way through a bastion."""

import paramiko

from gpuprov.core.errors import UnreachableError
from gpuprov.transport.attempt import Attempt
from gpuprov.transport.ssh.carriers import CHECK_THE_HOST, Carrier, in_background
from gpuprov.transport.ssh.endpoint import Endpoint
from gpuprov.transport.stream import last_words


def tunnel(attempt: Attempt, endpoint: Endpoint, bastion: Endpoint, transport: paramiko.Transport) -> Carrier:
    attempt.expect(f"{bastion.alias} to connect to {endpoint}", endpoint.connect_timeout)
    try:
        channel = transport.open_channel("direct-tcpip", (endpoint.hostname, endpoint.port), ("127.0.0.1", 0))
    except (paramiko.SSHException, EOFError, OSError) as error:
        reason = last_words(getattr(error, "text", str(error))) or "the connection to it ended"
        remedy = f"{CHECK_THE_HOST} The bastion must allow TCP forwarding."
        message = f"the bastion {bastion.alias} cannot connect to {endpoint}: {reason}"
        raise UnreachableError("unreachable", message, remedy) from error
    sock = _Tunnel(channel)
    attempt.own(sock.close)
    return Carrier(sock)


class _Tunnel:
    """A channel that closes at once even when its bastion has stopped reading."""

    def __init__(self, channel: paramiko.Channel) -> None:
        self._channel = channel
        self._closed = False
        self.send, self.recv, self.settimeout = channel.send, channel.recv, channel.settimeout

    def close(self) -> None:
        if not self._closed:
            self._closed = True
            in_background(self._channel.close, EOFError, paramiko.SSHException)
