"""The outcome of one check on one host."""

from dataclasses import dataclass
from typing import Literal

HIDDEN = "a cgroup hides"
"""It begins the detail of a check that was skipped for that."""


@dataclass(frozen=True)
class Check:
    name: str
    result: Literal["passed", "failed", "skipped"]
    detail: str = ""
