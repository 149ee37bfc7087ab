"""One log for each host of each run, on the controller."""

import shutil
import tempfile
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote, unquote, urlsplit

from gpuprov.core.redact import printable
from gpuprov.core.settings import Settings
from gpuprov.core.state import state_directory

KEPT_RUNS = 100


def new_run_directory(command: str) -> Path | None:
    """The directory for this run's logs; None if it cannot be made. The run then goes on without logs."""
    try:
        root = state_directory() / "logs"
        root.mkdir(parents=True, exist_ok=True)
        for old in sorted(root.glob("[0-9]*T*-*"))[: 1 - KEPT_RUNS]:
            shutil.rmtree(old, ignore_errors=True)
        return Path(tempfile.mkdtemp(prefix=time.strftime(f"%Y%m%dT%H%M%S-{command}-"), dir=root))
    except (OSError, RuntimeError):
        return None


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
        self.scrub = scrub

    def write(self, text: str) -> None:
        if self._path and text:
            with suppress(OSError), self._path.open("ab", buffering=0) as file:
                file.write(f"{time.strftime('%T')} {self.scrub(text).rstrip()}\n".encode())
