"""Ranges of versions, written `3.7..4.5`, `6.0..`, `..5.7` or `8.1`."""

import re
from dataclasses import dataclass
from functools import lru_cache

from gpuprov.core.versions import version_key

numbers = lru_cache(maxsize=4096)(version_key)

_END = r"(?:[0-9]+(?:[.-][0-9]+)*)?"


@dataclass(frozen=True)
class Span:
    """Both ends are included, as is every version that begins with `last`: `..5.7` holds 5.7.1."""

    first: str = ""
    last: str = ""

    @classmethod
    def parse(cls, text: str) -> "Span":
        if not text or not re.fullmatch(rf"{_END}(\.\.{_END})?", text):
            raise ValueError(f"{text!r} is not a range such as 5.7, 5.7..6.4 or 6.0..")
        first, dots, last = text.partition("..")
        return cls(first, last if dots else first)

    def __contains__(self, version: str) -> bool:
        return not self.starts_after(version) and not self.ends_before(version)

    def starts_after(self, version: str) -> bool:
        """A short version stands for all that begin with it, so 7.6.5.. does not start after 7."""
        key = numbers(version)
        return key < numbers(self.first)[: len(key)]

    def ends_before(self, version: str) -> bool:
        last = numbers(self.last)
        return numbers(version)[: len(last)] > last

    def __str__(self) -> str:
        if self.first and self.last:
            return self.first if self.first == self.last else f"{self.first} to {self.last}"
        return f"{self.first} or later" if self.first else f"up to {self.last}" if self.last else "any"


def begins_with(version: str, leading: str) -> bool:
    """Compares whole numbers: 8.0.5.39 begins with 8.0, and 8.10 does not. Empty `leading` always matches."""
    key = numbers(leading)
    return numbers(version)[: len(key)] == key


def leading(version: str, count: int) -> str:
    return ".".join(str(number) for number in numbers(version)[:count])


def without_epoch(version: str) -> str:
    return version.rpartition(":")[2]


def upstream(version: str) -> str:
    """A version without its epoch, up to the first dash. packages/versions.py cuts at the last one."""
    return without_epoch(version).partition("-")[0]
