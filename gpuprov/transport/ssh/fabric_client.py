"""A connection that Fabric opens, after gpuprov has checked the host key."""

import io
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import PurePosixPath
from typing import Any

import fabric
import paramiko
from paramiko.ssh_exception import IncompatiblePeer

from gpuprov.core.errors import UnreachableError
from gpuprov.transport.attempt import Attempt
from gpuprov.transport.ssh.auth import LoginStrategy, ReconnectError
from gpuprov.transport.ssh.client import OpenSshNeededError
from gpuprov.transport.ssh.config import ssh_program
from gpuprov.transport.ssh.credentials import Credentials
from gpuprov.transport.ssh.endpoint import Endpoint, algorithms_error
from gpuprov.transport.ssh.host_keys import HostKeyPolicy, KnownHosts
from gpuprov.transport.ssh.keyring import Keyring, agent_keys
from gpuprov.transport.ssh.protocol import Transport
from gpuprov.transport.ssh.route import Hop
from gpuprov.transport.ssh.sockets import CHECK_THE_HOST, Socket, in_background
from gpuprov.transport.stream import last_words

_BROKEN = (paramiko.SSHException, EOFError, OSError)


class _Connection(fabric.Connection):  # type: ignore[misc]
    def open(self) -> None:
        """Only once. Fabric would silently reopen a lost connection, on the socket that has failed."""
        if self.transport is None:
            super().open()


class FabricClient:
    def __init__(self, attempt: Attempt, endpoint: Endpoint, connection: fabric.Connection) -> None:
        self._attempt = attempt
        self._endpoint = endpoint
        self._connection = connection
        self._transport: paramiko.Transport = connection.transport

    def is_active(self) -> bool:
        return self._transport.is_active()

    def launch(self, command: str, *, terminal: bool) -> "_ChannelStream":
        """On a bare channel: Fabric's `run` sends input a character at a time, and rereads all its output."""
        try:
            channel = self._transport.open_session()
            if terminal:
                channel.get_pty("dumb")
            # A command that ends at once can close the channel first; its output then tells why.
            with suppress(paramiko.SSHException):
                channel.exec_command(command)
        except _BROKEN as error:
            endpoint = self._endpoint
            if not self.is_active():
                message = f"{endpoint} closed the connection after the login"
                raise UnreachableError("connection-lost", message, CHECK_THE_HOST) from error
            if terminal:
                message = "sudo requires a terminal, and sshd gives none"
                remedy = "Turn off requiretty in sudoers, or allow one with PermitTTY and in authorized_keys."
                raise UnreachableError("sudo-failed", message, remedy) from error
            message = f"{endpoint} allows {endpoint.user} no session"
            raise UnreachableError("auth-failed", message, "Check MaxSessions in its sshd_config.") from error
        return _ChannelStream(channel)

    def forward(self, attempt: Attempt, target: Endpoint) -> Socket:
        attempt.expect(f"{self._endpoint.alias} to connect to {target}", target.connect_timeout)
        try:
            address = (target.hostname, target.port)
            channel = _ChannelSocket(self._transport.open_channel("direct-tcpip", address, ("127.0.0.1", 0)))
        except _BROKEN as error:
            reason = last_words(getattr(error, "text", str(error))) or "the connection to it ended"
            message = f"the bastion {self._endpoint.alias} cannot connect to {target}: {reason}"
            remedy = f"{CHECK_THE_HOST} The bastion must allow TCP forwarding."
            raise UnreachableError("unreachable", message, remedy) from error
        attempt.own(channel.close)
        return Socket(channel)

    def upload(self, data: bytes, path: str, collect: Callable[[], bool]) -> bool:
        directory = str(PurePosixPath(path).parent)

        def make_directory(_: Attempt) -> None:
            sftp = self._connection.sftp()
            self._attempt.own(partial(in_background, sftp.close, *_BROKEN))
            sftp.mkdir(directory, 0o700)

        def put(watchdog: Attempt) -> None:
            self._connection.put(_WatchedReader(data, watchdog), path)

        def remove(_: Attempt) -> None:
            with suppress(FileNotFoundError):
                self._connection.sftp().remove(path)
            self._connection.sftp().rmdir(directory)

        if not self._try_sftp(make_directory):
            return False
        if self._try_sftp(put) and collect():
            return True
        self._try_sftp(remove)  # SFTP may have a /tmp of its own, which root's shell does not see.
        return False

    def _try_sftp(self, work: Callable[[Attempt], None]) -> bool:
        """Fabric's transfers have no timeout, and a login script that prints or waits can stall SFTP."""
        watchdog = Attempt(self._attempt.timeout, lambda _: None)
        self._attempt.own(watchdog.close)
        watchdog.expect("SFTP")
        try:
            watchdog.run(partial(work, watchdog))
        except Exception:  # paramiko meets a garbled reply with errors of many kinds.
            return False
        return True


class _WatchedReader(io.BytesIO):
    """Each read is progress, so a slow upload does not time out."""

    def __init__(self, data: bytes, watchdog: Attempt) -> None:
        super().__init__(data)
        self._watchdog = watchdog

    def read(self, size: int | None = -1) -> bytes:
        self._watchdog.check()
        self._watchdog.expect("SFTP")
        return super().read(size)


class _ChannelSocket:
    """A channel whose `close` returns at once, even when the server has stopped reading."""

    def __init__(self, channel: paramiko.Channel) -> None:
        self._channel = channel

    def close(self) -> None:
        if not self._channel.closed:
            in_background(self._channel.close, *_BROKEN)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._channel, name)


class _ChannelStream(_ChannelSocket):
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

    def error_output(self) -> bytes:
        return self._channel.recv_stderr(1 << 20) if self._channel.recv_stderr_ready() else b""


def borrow(attempt: Attempt, hop: Hop, known: KnownHosts) -> FabricClient:
    """Use the open connection of a fabfile. It stays open, and keeps no SFTP session of ours."""
    theirs, connection = hop.connection, _new_connection(hop)
    connection.client, connection.transport = theirs.client, theirs.transport
    HostKeyPolicy(attempt, known, hop.endpoint, None).adopt(theirs.transport.host_key)
    return FabricClient(attempt, hop.endpoint, connection)


def connect(
    attempt: Attempt,
    hop: Hop,
    dial: Callable[[], Socket],
    credentials: Credentials,
    known: KnownHosts,
    keyring: Keyring,
) -> FabricClient:
    """Raises OpenSshNeededError where `ssh` can do more. A fabfile's connection logs in Fabric's way."""
    if hop.connection is not None:
        return _open(attempt, hop, dial, credentials, known, dict(hop.connection.connect_kwargs))
    attempt.expect("ssh-agent and the key files")
    with agent_keys(hop.endpoint) as in_agent:
        strategy = LoginStrategy(attempt, credentials, keyring, in_agent)
        return _open(attempt, hop, dial, credentials, known, {"auth_strategy": strategy})


def _open(
    attempt: Attempt,
    hop: Hop,
    dial: Callable[[], Socket],
    credentials: Credentials,
    known: KnownHosts,
    connect_kwargs: dict[str, Any],
) -> FabricClient:
    endpoint, retries_after_prompts = hop.endpoint, 2
    while True:
        policy = HostKeyPolicy(attempt, known, endpoint, credentials.questions)
        socket = Socket(connect_kwargs["sock"]) if connect_kwargs.get("sock") else dial()
        connection, pauses = _new_connection(hop), attempt.pauses
        connection.client.set_missing_host_key_policy(policy)  # It holds no keys, so every one is "missing".
        connection.connect_kwargs = connect_kwargs | {
            "sock": socket.sock,
            "transport_factory": partial(_new_transport, endpoint, policy),
        }
        attempt.own(connection.client.close)
        attempt.expect(f"{endpoint} to answer as an SSH server", endpoint.connect_timeout)
        try:
            connection.open()
            return FabricClient(attempt, endpoint, connection)
        except ReconnectError:
            continue
        except OpenSshNeededError:
            connection.client.close()
            raise
        except IncompatiblePeer as error:
            socket.sock.close()
            if hop.connection is None and ssh_program():
                raise OpenSshNeededError from error
            raise algorithms_error(endpoint, last_words(str(error))) from error
        except (*_BROKEN, ValueError) as error:
            # sshd hangs up after LoginGraceTime, which a person at a prompt can outlast.
            if attempt.pauses == pauses or not retries_after_prompts:
                raise _explain(error, credentials, connection.client.get_transport(), socket) from error
            retries_after_prompts -= 1


def _new_connection(hop: Hop) -> _Connection:
    endpoint = hop.endpoint
    # A lazy Config reads neither fabric.yml nor ssh_config: `ssh -G` has given the options.
    # Each connection has its own, because a Connection writes to it, and that is not thread-safe.
    connection = _Connection(endpoint.hostname, endpoint.user, endpoint.port, fabric.Config(lazy=True))
    if hop.connection is not None:
        connection.config, connection.ssh_config = hop.connection.config, hop.connection.ssh_config
    return connection


def _new_transport(endpoint: Endpoint, policy: HostKeyPolicy, sock: Any, **options: Any) -> Transport:
    return Transport(sock, endpoint, policy.order, options.get("disabled_algorithms"))


def _explain(
    error: Exception, credentials: Credentials, transport: Transport | None, socket: Socket
) -> UnreachableError:
    endpoint, words = credentials.endpoint, last_words(str(error))
    if transport is None:
        return UnreachableError("unreachable", f"cannot connect to {endpoint}: {words}", CHECK_THE_HOST)
    if transport.is_active() or "too many" in transport.disconnect_reason.lower():
        return credentials.failure(last_words(transport.disconnect_reason) or words)
    reason = last_words(transport.disconnect_reason) or socket.why_closed()
    if not transport.remote_version:
        what = "closed the connection without an SSH greeting"
    else:
        what = f"broke off the {'login' if transport.initial_kex_done else 'key exchange'}"
        reason = reason or words
    return UnreachableError(
        "unreachable", f"{endpoint} {what}{': ' if reason else ''}{reason}", CHECK_THE_HOST
    )
