"""paramiko's transport, adjusted. This is the only module that leans on paramiko's internals."""

import logging
import queue
import socket
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, ClassVar

import paramiko
from paramiko import Message
from paramiko.common import (
    MSG_IGNORE,
    MSG_SERVICE_ACCEPT,
    MSG_USERAUTH_BANNER,
    MSG_USERAUTH_FAILURE,
    MSG_USERAUTH_PK_OK,
    MSG_USERAUTH_SUCCESS,
)

from gpuprov.transport.ssh.endpoint import Endpoint, config_error

# Without a handler, logging prints paramiko's tracebacks on stderr.
logging.getLogger("paramiko").addHandler(logging.NullHandler())

_Base: Any = paramiko.Transport
_CURVE25519 = "curve25519-sha256"
_REPLIES = (
    MSG_SERVICE_ACCEPT,
    MSG_USERAUTH_BANNER,
    MSG_USERAUTH_FAILURE,
    MSG_USERAUTH_PK_OK,
    MSG_USERAUTH_SUCCESS,
)


class _Inbox:
    """Takes the place of paramiko's login handler, and passes the server's replies to the calling thread."""

    def __init__(self) -> None:
        self.replies: queue.SimpleQueue[tuple[int, Message] | None] = queue.SimpleQueue()
        self.banner = ""
        self._authenticated = False
        self._handler_table = {number: partial(self._deliver, number) for number in _REPLIES}

    def _deliver(self, number: int, message: Message) -> None:
        self._authenticated |= number == MSG_USERAUTH_SUCCESS
        if number == MSG_USERAUTH_BANNER:
            self.banner = message.get_binary().decode(errors="replace")
        elif number != MSG_SERVICE_ACCEPT:
            self.replies.put((number, message))

    def is_authenticated(self) -> bool:
        return self._authenticated

    def abort(self) -> None:
        self.replies.put(None)


class _ReadAhead:
    """paramiko reads each packet in pieces, and every read hands the interpreter to another thread."""

    def __init__(self, sock: socket.socket) -> None:
        self._sock = sock
        self._unread = memoryview(b"")

    def recv(self, size: int) -> bytes:
        self._unread = self._unread or memoryview(self._sock.recv(1 << 16))
        piece, self._unread = self._unread[:size], self._unread[size:]
        return bytes(piece)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._sock, name)


class Wire(_Base):  # type: ignore[misc]
    # paramiko wakes ten times a second to see whether it was closed; here closing wakes it.
    _active_check_timeout = None
    # paramiko knows this exchange only by its older name.
    _kex_info: ClassVar[dict[str, Any]] = {
        **_Base._kex_info,
        _CURVE25519: _Base._kex_info[f"{_CURVE25519}@libssh.org"],
    }

    def __init__(
        self, sock: socket.socket, endpoint: Endpoint, order_host_keys: Callable[[list[str]], list[str]]
    ) -> None:
        super().__init__(_ReadAhead(sock))
        # That would start a thread to keep the time, which the caller does.
        self.packetizer.start_handshake = lambda timeout: None
        self.shown_key = b""
        self.parting_words = ""
        self.auth_handler = self._inbox = _Inbox()
        self._host_key_order = order_host_keys(
            _allowed(endpoint, "hostkeyalgorithms", super().preferred_keys)
        )
        self._preferred_kex = _allowed(endpoint, "kexalgorithms", (_CURVE25519, *_Base._preferred_kex))
        # With the others, paramiko compares each packet's MAC byte by byte in Python.
        ciphers = _allowed(endpoint, "ciphers", _Base._preferred_ciphers)
        self._preferred_ciphers = sorted(ciphers, key=lambda name: "-gcm" not in name)
        self._preferred_macs = _allowed(endpoint, "macs", _Base._preferred_macs)

    @property
    def preferred_keys(self) -> tuple[str, ...]:
        return tuple(self._host_key_order)

    @property
    def login_banner(self) -> str:
        return self._inbox.banner

    def post(self, number: int, body: bytes) -> None:
        self._send_user_message(Message(bytes([number]) + body))

    def reply(self) -> tuple[int, Message]:
        """The server's next login message. Raises EOFError once the connection has ended."""
        if (reply := self._inbox.replies.get()) is None:
            raise EOFError
        return reply

    def run(self) -> None:
        try:
            super().run()
        finally:
            self._inbox.abort()

    def _verify_key(self, host_key: bytes, sig: bytes) -> None:
        super()._verify_key(host_key, sig)
        if self.shown_key not in (b"", host_key):
            raise paramiko.SSHException("the host key changed during the connection")
        self.shown_key = host_key  # Whole: paramiko's parsed key loses the certificate.

    def _parse_global_request(self, m: Message) -> None:
        super()._parse_global_request(m)
        # sshd announces its keys after a login, and holds its next packet until that one is acknowledged.
        # Any packet carries the acknowledgement, which the kernel would delay by 40 ms.
        self._send_message(Message(bytes([MSG_IGNORE]) + bytes(4)))

    def _parse_disconnect(self, m: Message) -> None:
        m.get_int()
        self.parting_words = m.get_binary().decode(errors="replace")


def _allowed(endpoint: Endpoint, keyword: str, supported: Sequence[str]) -> list[str]:
    configured = endpoint.option(keyword)
    if not configured or configured[0] in "+-^":  # Edits reach us only where there is no `ssh` to apply them.
        return list(supported)
    if allowed := [name for name in configured.split(",") if name in supported]:
        return allowed
    raise config_error(
        f"gpuprov supports none of the configured {keyword}: {configured}",
        f"Allow one of these for the host: {', '.join(supported)}.",
    )
