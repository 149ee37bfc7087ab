"""The bytes to and from one command, wherever it runs."""

import re
from typing import Protocol


class Stream(Protocol):
    def send(self, data: bytes) -> None:
        """Write all of `data`. Raises OSError once the stream has ended."""

    def receive(self, timeout: float | None) -> bytes:
        """The next output, or nothing at its end. Raises TimeoutError."""

    def error_output(self) -> bytes:
        """What has arrived on standard error, where that is kept apart."""

    def close(self) -> None:
        """End the command's input, and any `send` or `receive` that is waiting."""


class Launcher(Protocol):
    def __call__(self, command: str, *, terminal: bool) -> Stream: ...


def last_words(output: bytes | bytearray | str) -> str:
    """The end of another program's output, as one line that is safe to show on a terminal."""
    text = output if isinstance(output, str) else output[-2000:].decode(errors="replace")
    lines = (re.sub(r"[\x00-\x1f\x7f-\x9f]+", " ", line).strip() for line in text.splitlines())
    return " ".join([line for line in lines if line][-3:])[-400:]
