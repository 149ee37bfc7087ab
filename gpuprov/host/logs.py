"""One log for each host of each run, on the controller."""

import shutil
import tempfile
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote, unquote, urlsplit

from gpuprov.core.redact import printable, without_credentials
from gpuprov.core.settings import Settings
from gpuprov.core.state import state_directory

KEPT_RUNS = 100
"""Of each kind: runs that changed a host, those that could have and did not, and those that only read."""

_CHANGING = ("apply", "remove", "rollback", "adopt")
_NO_CHANGE = ".no-change"


def new_run_directory(command: str) -> Path | None:
    """The directory for this run's logs; None if it cannot be made. The run then goes on without logs."""
    try:
        root = state_directory() / "logs"
        root.mkdir(parents=True, exist_ok=True)
        run = Path(tempfile.mkdtemp(prefix=time.strftime(f"%Y%m%dT%H%M%S-{command}-"), dir=root))
        if command in _CHANGING:
            (run / _NO_CHANGE).touch()
        _drop_old_runs(run)
        return run
    except (OSError, RuntimeError):
        return None


def _drop_old_runs(run: Path) -> None:
    """Makes room for `run` among those of its own kind."""
    kind = _kind(run)
    others = sorted(each for each in run.parent.glob("[0-9]*T*-*") if each != run and _kind(each) == kind)
    for old in others[: 1 - KEPT_RUNS]:
        shutil.rmtree(old, ignore_errors=True)


def _kind(run: Path) -> str:
    if run.name.split("-")[1] not in _CHANGING:
        return "read"
    return "unchanged" if (run / _NO_CHANGE).exists() else "changed"


def scrubber(settings: Settings, passwords: Iterable[str]) -> Callable[[str], str]:
    """Makes text safe to show, even where a program has printed a password outside its URL."""
    urls = [value for value in vars(settings).values() if isinstance(value, str) and "://" in value]
    in_urls = [urlsplit(url).password or "" for url in urls]
    # A short password also occurs inside ordinary words, where masking it would reveal it.
    secrets = sorted({s for s in (*passwords, *in_urls, *map(unquote, in_urls)) if len(s) >= 8}, key=len)

    def scrub(text: str) -> str:
        for secret in reversed(secrets):
            text = text.replace(f":{secret}@", "@").replace(secret, "***")
        return printable(text)

    return scrub


class HostLog:
    def __init__(self, directory: Path | None, name: str, scrub: Callable[[str], str]) -> None:
        self._path = directory and directory / f"{quote(name, safe='')[:200]}.log"
        self._scrub = scrub
        self._hidden: list[str] = []

    def scrub(self, text: str) -> str:
        text = self._scrub(text)
        for url in self._hidden:
            text = text.replace(url, "***")
        return text

    def hide(self, urls: Iterable[str]) -> None:
        """Keeps these URLs out of the output and the log, also where they begin a longer one."""
        bare = {without_credentials(url).partition(":")[2].lstrip("/") for url in urls}
        self._hidden = sorted({*self._hidden, *filter(None, bare)}, key=len, reverse=True)

    def note_change(self) -> None:
        """From now on, only the logs of other changes can push this run's out."""
        if self._path:
            with suppress(OSError):
                (self._path.parent / _NO_CHANGE).unlink()
                _drop_old_runs(self._path.parent)

    def write(self, text: str) -> None:
        if self._path and text:
            with suppress(OSError), self._path.open("ab", buffering=0) as file:
                file.write(f"{time.strftime('%T')} {self.scrub(text).rstrip()}\n".encode())
