"""Runs scripts in a shell at the far end of a stream, and tells their output from everything else."""

import secrets
import shlex
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from queue import SimpleQueue

from gpuprov.core.errors import InputError, UnreachableError
from gpuprov.transport.attempt import interrupted
from gpuprov.transport.bootstrap import LEAVE, STAGING, SURVIVE_SIGNALS
from gpuprov.transport.shell import Completed
from gpuprov.transport.stream import Stream
from gpuprov.transport.transfer import Transfer, Upload

MAX_OUTPUT = 64 * 1024 * 1024
_EXIT_TRAP_SECONDS = 2
_RERUN = "Check the host and the network, then run the command again."


class FramedShell:
    """The `Shell` of both SSH and local hosts. `token` is the one in the bootstrap command."""

    def __init__(
        self, stream: Stream, login_user: str, token: str, release: Callable[[], None], upload: Upload | None
    ) -> None:
        self.login_user = login_user
        self.round_trips = 0
        self._stream = stream
        self._end_mark = f"{token}:ended".encode()
        self._transfer = Transfer(self.run, upload, f"{STAGING}.{token}")
        self._release = release
        self._pending = [SURVIVE_SIGNALS]
        self._busy = threading.Lock()
        self._closed = False
        self._outbox: SimpleQueue[bytes] = SimpleQueue()
        threading.Thread(target=self._send_all, name="gpuprov-send", daemon=True).start()

    def define(self, script: str) -> None:
        # `command` keeps a syntax error from ending the shell; a `set -e` left on would end it later.
        self._pending.append(f"command eval {_quote(script)} </dev/null; set +e")

    def run(
        self, script: str, *, silence: float = 120, on_line: Callable[[str], None] | None = None
    ) -> Completed:
        command = f"(eval {_quote(script)}) </dev/null"
        with self._busy:
            if self._closed:
                raise interrupted()
            try:
                return self._exchange(command, silence, on_line)
            except BaseException:
                self.abandon()
                raise

    def put(self, data: bytes, path: str, mode: int = 0o600) -> None:
        self._transfer.put(data, path, mode)

    def close(self) -> None:
        if self._busy.acquire(blocking=False):
            try:
                if not self._closed:
                    self._await_exit()
            finally:
                self._closed = True
                self._busy.release()
        self.abandon()

    def abandon(self) -> None:
        """Hang up without waiting."""
        self._closed = True
        self._outbox.put(b"")
        self._release()

    def _exchange(self, command: str, silence: float, on_line: Callable[[str], None] | None) -> Completed:
        token = secrets.token_hex(16)
        definitions, self._pending = self._pending, []
        # The marks are put together by printf, so no trace or echo of the request holds them.
        # The braces make the shell read all of the request before it runs any: a cut link runs nothing.
        request = [
            f"{{ printf '%s:begin\\n' {token}",
            *definitions,
            command,
            f"printf '%s:end %d\\n' {token} $?; }}\n",
        ]
        self.round_trips += 1
        self._post("\n".join(request))
        reply = _Reply(token, on_line)
        while True:
            if (completed := reply.feed(self._receive(silence))) is not None:
                return completed

    def _post(self, text: str) -> None:
        self._outbox.put(text.encode(errors="surrogateescape"))

    def _send_all(self) -> None:
        """In a thread of its own, because a host that has stopped reading must still time out."""
        with suppress(OSError):  # The reader reports the broken link.
            for data in iter(self._outbox.get, b""):
                self._stream.send(data)

    def _receive(self, silence: float) -> bytes:
        try:
            data = self._stream.receive(silence)
        except TimeoutError:
            message = f"the host printed nothing for {silence:g} s"
            raise UnreachableError("connection-lost", message, _RERUN) from None
        if data:
            return data
        if self._closed:
            raise interrupted()
        raise UnreachableError("connection-lost", "the connection dropped, or the root shell ended", _RERUN)

    def _await_exit(self) -> None:
        """Give the EXIT trap a moment, so that the host is tidy when `close` returns."""
        self._post(f"{LEAVE}\n")
        deadline = time.monotonic() + _EXIT_TRAP_SECONDS
        seen = b""
        with suppress(TimeoutError):
            while self._end_mark not in seen and (left := deadline - time.monotonic()) > 0:
                if not (data := self._stream.receive(left)):
                    return
                seen = seen[-len(self._end_mark) :] + data


class _Reply:
    """Collects what lies between one request's marks, looking at each byte once."""

    def __init__(self, token: str, on_line: Callable[[str], None] | None) -> None:
        self._begin = f"{token}:begin\n".encode()
        self._end = f"{token}:end ".encode()
        self._on_line = on_line
        self._begun = False
        self._unfinished_line = bytearray()
        self._output: list[bytes] = []
        self._size = 0

    def feed(self, data: bytes) -> Completed | None:
        self._size += len(data)
        if self._size > MAX_OUTPUT:
            message = f"a command printed more than the limit of {MAX_OUTPUT >> 20} MiB"
            raise UnreachableError("connection-lost", message, "Send that command's output to a file.")
        head, newline, tail = data.rpartition(b"\n")
        if not newline:
            self._unfinished_line += data
            return None
        lines = bytes(self._unfinished_line) + head + newline
        self._unfinished_line = bytearray(tail)
        if not self._begun:
            _, begin, lines = lines.partition(self._begin)
            self._begun = bool(begin)
        output, end, status = lines.partition(self._end)
        self._keep(output)
        return Completed(int(status.split(b"\n")[0]), b"".join(self._output)) if end else None

    def _keep(self, data: bytes) -> None:
        self._output.append(data)
        if self._on_line and data:
            for line in data.decode(errors="replace").removesuffix("\n").split("\n"):
                self._on_line(line)


def _quote(script: str) -> str:
    if "\0" in script:
        raise InputError("a command for the host holds a NUL character, which a shell cannot take")
    return shlex.quote(script)
