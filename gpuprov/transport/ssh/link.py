"""One checked and authenticated connection."""

from collections.abc import Callable
from contextlib import suppress

import paramiko
from paramiko.ssh_exception import IncompatiblePeer

from gpuprov.core.errors import UnreachableError
from gpuprov.transport.attempt import Attempt
from gpuprov.transport.ssh.carriers import CHECK_THE_HOST, Carrier
from gpuprov.transport.ssh.endpoint import Endpoint, config_error
from gpuprov.transport.ssh.trust import HostKeyCheck, KnownHosts
from gpuprov.transport.ssh.userauth import Authenticator, Credentials, TooManyTriesError
from gpuprov.transport.ssh.wire import Wire
from gpuprov.transport.stream import last_words

_BROKEN = (paramiko.SSHException, EOFError, OSError)


class Link:
    def __init__(self, endpoint: Endpoint, transport: paramiko.Transport) -> None:
        self.endpoint = endpoint
        self.user = endpoint.user
        self.transport = transport

    def launch(self, command: str, *, terminal: bool) -> "ChannelStream":
        try:
            channel = self.transport.open_session()
            if terminal:
                channel.get_pty("dumb")
            # A command that ends at once can close the channel first; its output then tells why.
            with suppress(paramiko.SSHException):
                channel.exec_command(command)
        except _BROKEN as error:
            if not self.transport.is_active():
                message = f"{self.endpoint} closed the connection after the login"
                raise UnreachableError("connection-lost", message, CHECK_THE_HOST) from error
            if terminal:
                message = "sudo requires a terminal, and sshd gives none"
                remedy = "Turn off requiretty in sudoers, or allow one with PermitTTY and in authorized_keys."
                raise UnreachableError("sudo-failed", message, remedy) from error
            message = f"{self.endpoint} allows {self.user} no session"
            raise UnreachableError("auth-failed", message, "Check MaxSessions in its sshd_config.") from error
        return ChannelStream(channel)


class ChannelStream:
    def __init__(self, channel: paramiko.Channel) -> None:
        self._channel = channel

    def send(self, data: bytes) -> None:
        try:
            self._channel.sendall(data)
        except (paramiko.SSHException, EOFError) as error:
            raise BrokenPipeError from error

    def receive(self, timeout: float | None) -> bytes:
        self._channel.settimeout(timeout)
        try:
            return self._channel.recv(1 << 20)
        except TimeoutError:
            raise
        except _BROKEN:
            return b""

    def complaints(self) -> bytes:
        return self._channel.recv_stderr(1 << 20) if self._channel.recv_stderr_ready() else b""

    def close(self) -> None:
        with suppress(*_BROKEN):
            self._channel.close()


def establish(
    attempt: Attempt,
    endpoint: Endpoint,
    dial: Callable[[], Carrier],
    known: KnownHosts,
    credentials: Credentials,
) -> Link:
    authenticator = Authenticator(attempt, endpoint, credentials)
    redials_for_waiting = 2
    while True:
        check = HostKeyCheck(known, endpoint, credentials.questions)
        carrier = dial()
        wire = Wire(carrier.sock, endpoint, check.order)
        attempt.own(wire.close)
        pauses = attempt.pauses
        try:
            return _handshake(attempt, endpoint, wire, check, authenticator)
        except TooManyTriesError:
            continue
        except (*_BROKEN, ValueError) as error:
            # sshd hangs up after LoginGraceTime, which a person at a prompt can outlast.
            if attempt.pauses == pauses or not redials_for_waiting:
                raise _explain(endpoint, wire, carrier, error) from error
            redials_for_waiting -= 1


def _handshake(
    attempt: Attempt, endpoint: Endpoint, wire: Wire, check: HostKeyCheck, authenticator: Authenticator
) -> Link:
    attempt.expect(f"{endpoint} to answer as an SSH server", endpoint.connect_timeout)
    wire.start_client()
    wire.get_remote_server_key()  # Raises where the exchange broke off at the last moment.
    check.verify(attempt, wire.shown_key)
    authenticator.authenticate(wire)
    return Link(endpoint, wire)


def _explain(endpoint: Endpoint, wire: Wire, carrier: Carrier, error: Exception) -> UnreachableError:
    if isinstance(error, IncompatiblePeer):
        remedy = "Allow a common algorithm in the host's sshd_config or in the SSH configuration."
        return config_error(f"cannot agree with {endpoint} on algorithms: {last_words(str(error))}", remedy)
    reason = last_words(wire.parting_words) or carrier.explain()
    if not wire.remote_version:
        what = "closed the connection without an SSH greeting"
    else:
        what = f"broke off the {'login' if wire.initial_kex_done else 'key exchange'}"
        reason = reason or last_words(str(error))
    return UnreachableError(
        "unreachable", f"{endpoint} {what}{': ' if reason else ''}{reason}", CHECK_THE_HOST
    )
