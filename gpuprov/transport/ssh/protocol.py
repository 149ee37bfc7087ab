"""paramiko's Transport, with the configured algorithms and a way to ask whether a server wants a key."""

import logging
import re
import threading
from collections.abc import Callable, Mapping, Sequence
from queue import SimpleQueue
from typing import Any, NoReturn

import paramiko
from paramiko import Message
from paramiko.auth_handler import AuthOnlyHandler
from paramiko.common import (
    MSG_DISCONNECT,
    MSG_IGNORE,
    MSG_USERAUTH_FAILURE,
    MSG_USERAUTH_PK_OK,
    cMSG_SERVICE_REQUEST,
    cMSG_USERAUTH_REQUEST,
)
from paramiko.packet import Packetizer
from paramiko.ssh_exception import IncompatiblePeer

from gpuprov.transport.ssh import blobs
from gpuprov.transport.ssh.endpoint import Endpoint

# Without a handler, logging prints paramiko's tracebacks on stderr.
logging.getLogger("paramiko").addHandler(logging.NullHandler())


class _LoginPacketizer(Packetizer):
    """Picks out two messages that paramiko does not pass on: a disconnect's reason, and a query's reply."""

    def __init__(self, sock: Any) -> None:
        super().__init__(sock)
        self.disconnect_reason = ""
        self._querying = False
        self._replies: SimpleQueue[int] = SimpleQueue()

    def query(self, request: Message) -> bool:
        self._querying = True
        self.send_message(request)
        if (reply := self._replies.get()) == MSG_DISCONNECT:
            raise EOFError
        return reply == MSG_USERAUTH_PK_OK

    def read_message(self) -> tuple[int, Message]:
        kind, message = super().read_message()
        if kind == MSG_DISCONNECT:
            after_code = Message(message.asbytes()[4:])
            self.disconnect_reason = after_code.get_binary().decode(errors="replace")
        elif self._querying and kind in (MSG_USERAUTH_PK_OK, MSG_USERAUTH_FAILURE):
            self._querying = False
            self._replies.put(kind)
            return MSG_IGNORE, message
        return kind, message

    def start_handshake(self, timeout: float) -> None:
        """Starts no timer thread, since the Attempt enforces the timeout."""

    def close(self) -> None:
        super().close()
        self._replies.put(MSG_DISCONNECT)


class _AuthHandler(AuthOnlyHandler):
    def send_auth_request(
        self, username: str, method: str, finish_message: Callable[[Message], None] | None = None
    ) -> list[str]:
        """paramiko's own fails for the method `none`, and misses a reply that comes quickly."""
        self.username, self.auth_method, self.auth_event = username, method, threading.Event()
        request = _login_request(username, method)
        if finish_message:
            finish_message(request)
        self.transport.packetizer.send_message(request)
        return self.wait_for_response(self.auth_event)


class Transport(paramiko.ServiceRequestingTransport):
    """The plain Transport requests the login service before each try. Go's servers hang up at the second."""

    packetizer: _LoginPacketizer
    server_extensions: dict[str, bytes]

    def __init__(
        self,
        sock: Any,
        endpoint: Endpoint,
        order_host_keys: Callable[[list[str]], list[str]],
        disabled_algorithms: Mapping[str, Sequence[str]] | None,
    ) -> None:
        super().__init__(sock, disabled_algorithms=disabled_algorithms, packetizer_class=_LoginPacketizer)
        # The Attempt keeps the time, and shuts the socket to end a wait. paramiko's timeouts would cut a
        # prompt short, and wake each connection's thread ten times a second.
        sock.settimeout(None)
        self.auth_timeout = None  # type: ignore[assignment]
        options = self.get_security_options()
        options.kex = _allowed(endpoint, "kexalgorithms", options.kex)
        options.digests = _allowed(endpoint, "macs", options.digests)
        # GCM first: with other ciphers, paramiko compares each packet's MAC byte by byte in Python.
        ciphers = _allowed(endpoint, "ciphers", options.ciphers)
        options.ciphers = sorted(ciphers, key=lambda name: "-gcm" not in name)
        self._host_key_types = order_host_keys(
            _allowed(endpoint, "hostkeyalgorithms", super().preferred_keys)
        )

    def ensure_session(self) -> None:
        """paramiko's own polls for the server's reply, and never stops if the connection ends first."""
        if not self.is_active():
            raise paramiko.SSHException("the connection has ended")
        if self.auth_handler is None:
            self.auth_handler = _AuthHandler(self)
            request = Message()
            request.add_byte(cMSG_SERVICE_REQUEST)
            request.add_string("ssh-userauth")
            self.packetizer.send_message(request)

    def auth_interactive_dumb(self, *args: Any, **kwargs: Any) -> NoReturn:
        """Fabric's own login would read a second factor from standard input, and the API asks nothing."""
        raise paramiko.AuthenticationException("it wants a second factor, so open the connection first")

    @property
    def preferred_keys(self) -> tuple[str, ...]:
        """paramiko's own list always has certificates last, and a server shows the first type that it has."""
        return tuple(self._host_key_types)

    @property
    def disconnect_reason(self) -> str:
        return self.packetizer.disconnect_reason

    @property
    def takes_rsa_certificates(self) -> bool:
        """paramiko offers them as rsa-sha2-*-cert, a name that OpenSSH knows from 7.8."""
        return not re.search(r"OpenSSH_7\.[0-7]", self.remote_version)

    def wants_key(self, user: str, blob: bytes) -> bool:
        """Offer a key without a signature (RFC 4252, section 7). It must follow another login request.

        `auth_publickey` signs first, which would ask for every passphrase and every touch of a token.
        """
        listed = self.server_extensions.get("server-sig-algs", b"rsa-sha2-512")
        rsa = "rsa-sha2-512" if b"rsa-sha2-512" in listed else "rsa-sha2-256"
        request = _login_request(user, "publickey")
        request.add(False, blobs.kind_of(blob).replace("ssh-rsa", rsa), blob)
        return self.packetizer.query(request)


def _login_request(user: str, method: str) -> Message:
    request = Message()
    request.add_byte(cMSG_USERAUTH_REQUEST)
    request.add(user, "ssh-connection", method)
    return request


def _allowed(endpoint: Endpoint, keyword: str, supported: Sequence[str]) -> list[str]:
    configured = endpoint.option(keyword)
    # `ssh -G` applies a leading +, - or ^ itself, so one is left only where there is no `ssh`.
    if not configured or configured[0] in "+-^":
        return list(supported)
    if allowed := [name for name in configured.split(",") if name in supported]:
        return allowed
    raise IncompatiblePeer(f"paramiko has none of the configured {keyword}, only {', '.join(supported)}")
