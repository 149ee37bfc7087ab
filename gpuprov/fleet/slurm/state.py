"""What scontrol and squeue print. Their JSON is no use: it differs by release, and older ones have none."""

import math
import re
from dataclasses import dataclass

PREFIX = "gpuprov: "
"""The prefix of the reason of every drain that gpuprov sets."""

SQUEUE_FORMAT = "%i|%u|%L"

_NAMED_AT_MOST = 4


@dataclass(frozen=True)
class Node:
    states: frozenset[str]
    reason: str = ""
    partitions: tuple[str, ...] = ()
    gpus: int = 0

    @property
    def is_ours(self) -> bool:
        return self.reason.startswith(PREFIX)

    @property
    def is_foreign(self) -> bool:
        """Whether someone else took the node out of service. Slurm's own "Not responding" does not count."""
        is_only_silent = self.reason == "Not responding" and "DRAIN" not in self.states
        return not self.is_ours and not is_only_silent and bool(self.states & {"DRAIN", "DOWN", "FAIL"})

    @property
    def is_occupied(self) -> bool:
        """COMPLETING lasts through a job's epilog."""
        return bool(self.states & {"ALLOCATED", "MIXED", "COMPLETING"})

    @property
    def is_in_service(self) -> bool:
        return not self.states & {"DRAIN", "DOWN", "FAIL", "NOT_RESPONDING", "INVALID_REG", "UNKNOWN"}


@dataclass(frozen=True)
class Job:
    id: str
    user: str
    seconds_left: float

    def __str__(self) -> str:
        return f"{self.id} ({self.user}, {_time_left(self.seconds_left)})"


def parse_node(text: str) -> Node | None:
    def field(pattern: str) -> str:
        return match[1] if (match := re.search(rf"^\s+{pattern}", text, re.M)) else ""

    if not (state := field(r"State=(\S+)")):
        return None
    # Older releases mark a silent node with a star, in the place of the flag.
    states = {*re.findall("[A-Z_]+", state), *(["NOT_RESPONDING"] if "*" in state else [])}
    gres = re.sub(r"\([^)]*\)", "", field(r"Gres=(\S+)")).split(",")
    return Node(
        frozenset(states),
        reason=field(r"Reason=(.*?)(?: \[[^][]*@[^][]*\])?$"),
        partitions=tuple(filter(None, field(r"Partitions=(\S+)").split(","))),
        gpus=sum(int(match[1]) for each in gres if (match := re.fullmatch("gpu:(?:.*:)?([0-9]+)", each))),
    )


def parse_jobs(text: str) -> list[Job]:
    """The job that ends last comes first."""
    rows = (line.strip().split("|") for line in text.splitlines())
    jobs = [Job(row[0], row[1], _seconds(row[2])) for row in rows if len(row) == 3]
    return sorted(jobs, key=lambda job: -job.seconds_left)


def describe(jobs: list[Job]) -> str:
    more = f" and {len(jobs) - _NAMED_AT_MOST} more" if len(jobs) > _NAMED_AT_MOST else ""
    return ", ".join(map(str, jobs[:_NAMED_AT_MOST])) + more if jobs else "one that is completing"


def _seconds(text: str) -> float:
    if not (match := re.fullmatch("(?:(?:([0-9]+)-)?([0-9]+):)?([0-9]+):([0-9]+)", text)):
        # INVALID stands for a job that is past its limit.
        return 0 if text == "INVALID" else math.inf
    days, hours, minutes, seconds = (int(part or 0) for part in match.groups())
    return ((days * 24 + hours) * 60 + minutes) * 60 + seconds


def _time_left(seconds: float) -> str:
    """Rounded, because each change of this text prints a line of progress."""
    if seconds == math.inf:
        return "no time limit"
    minutes = math.ceil(seconds / 60)
    if minutes > 120:
        return f"up to {math.ceil(minutes / 60)}h left"
    return f"up to {minutes if minutes <= 10 else math.ceil(minutes / 10) * 10}m left"
