"""The options of a run, such as batches and timeouts. What each host should have is in Settings."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass

from gpuprov.core.errors import InputError
from gpuprov.core.settings import flag_of

_UNITS = {"": 1, "s": 1, "m": 60, "h": 3600, "d": 86400}


@dataclass(frozen=True, kw_only=True)
class Options:
    check: bool = False
    """Only plan."""
    download_only: bool = False
    verify: bool = True
    update: bool = False
    compute: bool = False
    repeat: int = 10
    wait: int = 0
    """Seconds to wait for jobs to end."""
    timeout: int = 30
    """Seconds of silence after which a connection attempt or a download has failed."""
    lock_timeout: int = 900
    reboot_timeout: int = 900
    forks: int = 50
    max_downloads: int = 0
    """Hosts that download at once. 0 is no limit."""
    cache_limit: int = 20 * 10**9
    """The bytes that a run leaves in the controller's cache."""
    serial: str = ""
    canary: int = 0
    max_fail: str = ""
    before_change: str = ""
    after_change: str = ""
    """Commands for the controller. They are no Settings, so that no inventory can set them."""
    tags: str | Sequence[str] = ()
    skip_tags: str | Sequence[str] = ()

    def __post_init__(self) -> None:
        at_least = {"forks": 1, "timeout": 1, "repeat": 1, "canary": 0, "max_downloads": 0, "cache_limit": 0}
        for name, least in at_least.items():
            if getattr(self, name) < least:
                raise InputError(f"must be at least {least}", flag_of(name))


def parse_duration(text: str, where: str = "") -> int:
    """Seconds, from `90`, `90s`, `10m` or `1h30m`."""
    compact = text.strip().lower()
    if not re.fullmatch(r"([0-9]{1,6}[smhd])*[0-9]{1,6}[smhd]?", compact):
        raise InputError(f"{text!r} is not a duration such as 90s, 10m or 1h30m", where)
    return sum(int(count) * _UNITS[unit] for count, unit in re.findall(r"([0-9]+)([smhd]?)", compact))


def parse_size(text: str, where: str = "") -> int:
    """Bytes, from `500MB`, `20G` or `1.5 TB`."""
    match = re.fullmatch(r"([0-9]{1,9}(?:\.[0-9]{1,3})?) ?([kmgt])b?|0", text.strip().lower())
    if not match:
        raise InputError(f"{text!r} is not a size such as 500MB or 20GB", where)
    return round(float(match[1]) * 1000 ** (1 + "kmgt".index(match[2]))) if match[1] else 0


def parse_share(text: str, total: int, where: str) -> int:
    """A number of hosts, from `4` or `25%`."""
    match = re.fullmatch(r"([0-9]{1,6})(%?)", str(text).strip())
    if not match or (match[2] and int(match[1]) > 100):
        raise InputError(f"{text!r} is not a number of hosts such as 4 or 25%", where)
    return math.floor(total * int(match[1]) / 100) if match[2] else int(match[1])
