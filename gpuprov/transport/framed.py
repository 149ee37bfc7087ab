"""Runs scripts in a shell at the far end of a stream, and tells their output from everything else."""

import secrets
import shlex
import threading
import time
from collections.abc import Callable, Iterable, Iterator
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
# Whatever the script leaves unread is drained. If even that fails, the shell ends rather than run the data.
_FEED = """{{ gp_fed=$({{
{{ dd bs=1M count={size:d} iflag=count_bytes,fullblock status=none && echo drained >&4; }} |
{{ (eval {script}) >&5 2>&5 4>&- && echo succeeded >&4; cat >/dev/null; }}; }} 4>&1); }} 5>&1
case $gp_fed in *drained*) ;; *) exit ;; esac
case $gp_fed in *succeeded*) ;; *) false ;; esac"""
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
        self._outbox: SimpleQueue[Iterable[bytes] | None] = SimpleQueue()
        self._bytes_sent = 0
        threading.Thread(target=self._send_all, name="gpuprov-send", daemon=True).start()

    def define(self, script: str) -> None:
        # `command` keeps a syntax error from ending the shell; a `set -e` left on would end it later.
        self._pending.append(f"command eval {_quote(script)} </dev/null; set +e")

    def run(
        self, script: str, *, silence: float = 120, on_line: Callable[[str], None] | None = None
    ) -> Completed:
        return self._request(f"(eval {_quote(script)}) </dev/null", silence, on_line)

    def feed(self, script: str, chunks: Iterable[bytes], size: int, *, silence: float = 120) -> Completed:
        return self._request(
            _FEED.format(size=size, script=_quote(script)), silence, None, _at_most(chunks, size)
        )

    def _request(
        self, command: str, silence: float, on_line: Callable[[str], None] | None, data: Iterable[bytes] = ()
    ) -> Completed:
        with self._busy:
            if self._closed:
                raise interrupted()
            try:
                return self._exchange(command, silence, on_line, data)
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
        self._outbox.put(None)
        self._release()

    def _exchange(
        self, command: str, silence: float, on_line: Callable[[str], None] | None, data: Iterable[bytes]
    ) -> Completed:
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
        reply, is_feeding = _Reply(token, on_line), False
        while True:
            if (completed := reply.feed(self._receive(silence, is_feeding))) is not None:
                return completed
            # The data waits for the begin mark. Sent earlier, the shell could read it as part of the request.
            if data and reply.has_begun and not is_feeding:
                self._outbox.put(data)
                is_feeding = True

    def _post(self, text: str) -> None:
        self._outbox.put([text.encode(errors="surrogateescape")])

    def _send_all(self) -> None:
        """In a thread of its own, because a host that has stopped reading must still time out."""
        with suppress(OSError):  # The reader reports the broken link.
            while (chunks := self._outbox.get()) is not None:
                for chunk in chunks:
                    self._stream.send(chunk)
                    self._bytes_sent += len(chunk)

    def _receive(self, silence: float, is_feeding: bool) -> bytes:
        while True:
            sent = self._bytes_sent
            try:
                data = self._stream.receive(silence)
                break
            except TimeoutError:
                if self._bytes_sent == sent or not is_feeding:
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
        self.has_begun = False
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
        if not self.has_begun:
            _, begin, lines = lines.partition(self._begin)
            self.has_begun = bool(begin)
        output, end, status = lines.partition(self._end)
        self._keep(output)
        return Completed(int(status.split(b"\n")[0]), b"".join(self._output)) if end else None

    def _keep(self, data: bytes) -> None:
        self._output.append(data)
        if self._on_line and data:
            for line in data.decode(errors="replace").removesuffix("\n").split("\n"):
                self._on_line(line)


def _at_most(chunks: Iterable[bytes], size: int) -> Iterator[bytes]:
    """A byte too many would reach the root shell as a command."""
    for chunk in chunks:
        yield chunk[:size]
        size = max(0, size - len(chunk))


def _quote(script: str) -> str:
    if "\0" in script:
        raise InputError("a command for the host holds a NUL character, which a shell cannot take")
    return shlex.quote(script)
