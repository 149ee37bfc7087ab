"""The outcome of one check on one host."""

from dataclasses import dataclass
from typing import Literal

HIDDEN = "a cgroup hides"
"""The start of the detail of a check that was skipped because a cgroup hides the GPU's device."""


@dataclass(frozen=True)
class Check:
    name: str
    result: Literal["passed", "failed", "skipped"]
    detail: str = ""
