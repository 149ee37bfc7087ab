"""What each host is doing, on standard error: a live view at a terminal, and plain lines elsewhere."""

import re
import sys
import threading
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from gpuprov.core.redact import printable
from gpuprov.host.result import HostResult
from gpuprov.inventory.ranges import fold_names

if TYPE_CHECKING:
    from rich.live import Live

_BRIEF = ("connecting", "testing", "confirming", "verifying", "changing")
_PLAIN_PROGRESS_SECONDS = 30
_METER = re.compile(r"^downloading .*(%|/s)$")


class Progress:
    def __init__(self, total: int, *, verbose: bool) -> None:
        """`total` is the number of hosts, or 0 where the work is not counted in hosts."""
        self._total, self._verbose = total, verbose
        self._lock = threading.Lock()
        self._phases: dict[str, str] = {}
        self._printed: dict[str, float] = {}
        self._ended: Counter[str] = Counter()
        self._started = time.monotonic()
        self._live: Live | None = None
        self._prompting = False

    @contextmanager
    def shown(self) -> Iterator[None]:
        if sys.stderr and sys.stderr.isatty():
            from gpuprov.cli.live_view import live_view  # A run in a pipe need not wait for rich to load.

            self._live = live_view(self.state)
        if self._live:
            self._live.start()
        over = threading.Event()
        if not self._live:
            threading.Thread(target=self._remind_until, args=(over,), daemon=True).start()
        try:
            yield
        finally:
            with self._lock:
                over.set()
            live, self._live = self._live, None
            if live:
                live.stop()

    @contextmanager
    def paused(self) -> Iterator[None]:
        if self._live:
            self._live.stop()
        self._prompting = True
        yield
        self._prompting = False
        if self._live:
            self._live.start()

    def on_phase(self, host: str, phase: str) -> None:
        now = time.monotonic()
        with self._lock:
            if phase == self._phases.get(host):
                return
            is_update = bool(_METER.search(phase) and _METER.search(self._phases.get(host, "")))
            self._phases[host] = phase
            too_soon = is_update and now - self._printed.get(host, 0) < _PLAIN_PROGRESS_SECONDS
            if sys.stderr and not self._live and not too_soon and (self._verbose or phase not in _BRIEF):
                self._printed[host] = now
                sys.stderr.write(printable(f"{host}: {phase}\n"))

    def _remind_until(self, over: threading.Event) -> None:
        while not over.wait(_PLAIN_PROGRESS_SECONDS):
            with self._lock:
                if sys.stderr and not over.is_set() and not self._prompting:
                    sys.stderr.write(printable(self.reminders()))

    def reminders(self) -> str:
        """Lines for the hosts that have been silent for long: a module build prints nothing for minutes."""
        now = time.monotonic()
        silent: dict[str, list[str]] = {}
        for host, phase in self._phases.items():
            if now - self._printed.get(host, self._started) >= _PLAIN_PROGRESS_SECONDS:
                silent.setdefault(phase, []).append(host)
        return "".join(
            f"{fold_names(hosts)}: {phase} (at {self._elapsed()})\n" for phase, hosts in silent.items()
        )

    def _elapsed(self) -> str:
        minutes, seconds = divmod(int(time.monotonic() - self._started), 60)
        return f"{minutes}:{seconds:02}"

    def on_result(self, result: HostResult) -> None:
        with self._lock:
            self._phases.pop(result.name, None)
            self._ended[result.status] += 1

    def state(self) -> tuple[dict[str, str], str]:
        with self._lock:
            phases, ended = dict(self._phases), dict(self._ended)
        counts = "".join(f", {count} {status}" for status, count in sorted(ended.items()))
        done = f"{sum(ended.values())} of {self._total} done{counts} " if self._total else ""
        return phases, f"{done}({self._elapsed()})"
