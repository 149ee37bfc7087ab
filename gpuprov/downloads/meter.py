"""A download's progress in words: bytes, rate and time left."""

import time
from collections.abc import Callable, Sequence

from gpuprov.core.sizes import human_size
from gpuprov.downloads.store import Blob

TICK_SECONDS = 1.0


class Meter:
    def __init__(self, announce: Callable[[str], None], total: int, done: int = 0, what: str = "") -> None:
        """`done` bytes were there before, and do not count for the rate. `total` is 0 if unknown."""
        self._announce, self._total, self._first = announce, total, done
        self._what = f"downloading {what}".strip()
        self._started = self._shown = time.monotonic()

    def show(self, done: int) -> None:
        now = time.monotonic()
        if now - self._shown < TICK_SECONDS * 0.9:
            return
        self._shown = now
        rate = max(0, done - self._first) / (now - self._started)
        if not self._total:
            self._announce(f"{self._what} {human_size(done)}, {human_size(rate)}/s")
            return
        done = min(done, self._total)
        left = f", {_duration((self._total - done) / rate)} left" if rate else ""
        amount = f"{human_size(done)} of {human_size(self._total)}, {human_size(rate)}/s{left}"
        self._announce(f"{self._what} {amount}: {min(99, 100 * done // self._total)}%")

    def summary(self) -> str:
        seconds, count = max(time.monotonic() - self._started, 0.01), max(0, self._total - self._first)
        if not count:
            return "already downloaded"
        return f"downloaded {human_size(count)} in {_duration(seconds)}, {human_size(count / seconds)}/s"


def await_blobs(announce: Callable[[str], None], blobs: Sequence[Blob], what: str = "") -> None:
    def arrived() -> int:
        return sum(blob.arrived() for blob in blobs)

    meter = Meter(announce, sum(blob.file.size for blob in blobs), arrived(), what)
    for blob in blobs:
        while not blob.wait(TICK_SECONDS):
            meter.show(arrived())
        meter.show(arrived())


def _duration(seconds: float) -> str:
    minutes, seconds = divmod(round(seconds), 60)
    hours, minutes = divmod(minutes, 60)
    return f"{hours}:{minutes:02}:{seconds:02}" if hours else f"{minutes}:{seconds:02}"
