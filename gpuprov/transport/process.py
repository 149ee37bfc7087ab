"""A stream to a command on this machine."""

import os
import select
import shlex
import subprocess
import threading
from contextlib import suppress
from typing import IO


class ProcessStream:
    """A command in a session of its own, as under sshd: its hangups cannot reach gpuprov or the terminal."""

    def __init__(self, command: str, *, terminal: bool = False, errors: IO[bytes] | None = None) -> None:
        """Standard error joins the output, unless `errors` takes it."""
        self._process: subprocess.Popen[bytes] | None = None
        if terminal:
            self._output, their_input = os.openpty()
            self._input, their_output = os.dup(self._output), os.dup(their_input)
            # A session's first process gets a controlling terminal by opening one.
            command = f"exec <>{shlex.quote(os.ttyname(their_input))}; {command}"
        else:
            their_input, self._input = os.pipe()
            self._output, their_output = os.pipe()
        os.set_blocking(self._input, False)
        self._closing, self._announce_closing = os.pipe()
        self._reading, self._writing, self._once = threading.Lock(), threading.Lock(), threading.Lock()
        try:
            self._process = subprocess.Popen(
                ["/bin/sh", "-c", command],
                stdin=their_input,
                stdout=their_output,
                stderr=errors or their_output,
                cwd="/",
                start_new_session=True,
            )
        except OSError:
            self.close()
            raise
        finally:
            os.close(their_input)
            os.close(their_output)
        threading.Thread(target=self._process.wait, name="gpuprov-reap", daemon=True).start()

    def send(self, data: bytes) -> None:
        rest = memoryview(data)
        with self._writing:
            while rest:
                if not self._wait(self._input, select.POLLOUT, None):
                    raise BrokenPipeError
                with suppress(BlockingIOError):
                    rest = rest[os.write(self._input, rest) :]

    def receive(self, timeout: float | None) -> bytes:
        # A terminal reports its end as an error.
        with self._reading:
            if self._wait(self._output, select.POLLIN, timeout):
                with suppress(OSError):
                    return os.read(self._output, 1 << 16)
        return b""

    def error_output(self) -> bytes:
        return b""

    def close(self) -> None:
        if self._once.acquire(blocking=False):
            os.close(self._announce_closing)
            with self._reading, self._writing:
                for descriptor in (self._input, self._output, self._closing):
                    os.close(descriptor)

    def _wait(self, descriptor: int, event: int, timeout: float | None) -> bool:
        """False when the stream was closed instead."""
        if self._once.locked():
            return False
        poll = select.poll()
        poll.register(descriptor, event)
        poll.register(self._closing, select.POLLIN)
        if not poll.poll(None if timeout is None else timeout * 1000):
            raise TimeoutError
        return not self._once.locked()
