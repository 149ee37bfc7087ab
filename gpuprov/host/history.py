"""A host's changes, read from the directories that they left."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

from gpuprov.core.errors import HostError, InputError
from gpuprov.facts.model import Facts, Package, PinnedSet
from gpuprov.facts.records import parse_record
from gpuprov.host.session import Session
from gpuprov.packages.lockfile import HostLock, parse_locks
from gpuprov.packages.solution import Solution, parse_solution
from gpuprov.vendors.installed import installed_stack

_TIME = re.compile(r"(\d{4})(\d\d)(\d\d)T(\d\d)(\d\d)(\d\d)Z-.*")

Kept = Mapping[str, list[str]]
"""The lines of one change's frames, by their kind."""


@dataclass(frozen=True)
class PastChange:
    id: str
    time: str
    """By the host's clock, in UTC."""
    user: str | None
    controller: str | None
    command: str | None
    """These three are None for the changes of a gpuprov that did not record them."""
    old: Mapping[str, str]
    new: Mapping[str, str]
    """What the change was to leave, whatever its outcome."""
    outcome: str
    before: HostLock | None = field(default=None, repr=False)

    def to_json(self) -> dict[str, Any]:
        who = {name: getattr(self, name) for name in ("id", "time", "user", "controller", "command")}
        return {**who, "from": dict(self.old), "to": dict(self.new), "outcome": self.outcome}


def id_prefix(text: str) -> str:
    """The beginning of an id, from that or from a date or time as `history --json` writes it."""
    time, zone, rest = text.partition("Z")
    prefix = re.sub("[-:]", "", time) + zone + rest
    if not re.fullmatch(r"[0-9]{8}(T[0-9]{0,6}(Z(-[A-Za-z0-9]{0,4})?)?)?", prefix):
        raise InputError(f"{text!r} is not an id from `history`, or a date such as 2026-03-01", "--to")
    return prefix


def read_history(session: Session) -> list[PastChange]:
    changes: dict[str, dict[str, list[str]]] = {}
    kept: dict[str, list[str]] = defaultdict(list)
    for kind, text in session.ask_runtime("gp_report_history"):
        if kind == "past":
            kept = changes[text] = defaultdict(list)
        else:
            kept[kind].append(text)
    return [_past_change(session, name, each) for name, each in changes.items()]


def _past_change(session: Session, name: str, kept: Kept) -> PastChange:
    about: dict[str, str] = {}
    before, old, new = None, {}, {}
    # A power cut may have garbled any file. The change is listed all the same.
    with suppress(ValueError, TypeError):
        about = dict(json.loads("".join(kept["about"])))
    with suppress(InputError, ValueError):
        (before,) = parse_locks("\n".join(kept["before.yml"]), name).values()
    with suppress(HostError, ValueError):
        old, new = (_versions(session, facts) for facts in _before_and_after(session.facts, before, kept))
    time = _TIME.sub(r"\1-\2-\3T\4:\5:\6Z", name)
    who = about.get("user"), about.get("controller"), about.get("command")
    return PastChange(name, time, *who, old, new, _outcome(session.facts, kept), before)


def _before_and_after(now: Facts, before: HostLock | None, kept: Kept) -> tuple[Facts, Facts]:
    """Partial facts from the change's records: enough to name the stack before and after it."""
    solution = parse_solution(kept["plan"], kept["unpacking"])
    old = _records(kept["old-record"])
    new = old | _records(kept["new-record"])
    for name, record in new.items():
        arrived = {package: one.version for package, one in solution.unpacking.get(name, {}).items()}
        stays = old[name].unpacked if name in old and record.tree else {}
        new[name] = replace(record, unpacked=arrived or stays)
    locked = [exact for name, exact in before.packages.items() if name not in old] if before else []
    had = {name: version for exact in locked for name, version in exact.items()}
    members = (row for record in new.values() for row in record.packages.items())
    had |= {name: version for name, version in members if name not in solution.arriving}
    # A release that was there before it was pinned did not arrive with this change.
    there = {name: record for name, record in new.items() if _was_there(record, solution)}
    old = {name: record for name, record in there.items() if not before or name not in before.packages} | old
    has = {name: version for name, version in had.items() if name not in solution.leaving}

    def facts(versions: Mapping[str, str], sets: Mapping[str, PinnedSet]) -> Facts:
        pinned = (row for record in sets.values() for row in record.packages.items())
        packages = {name: Package(name, version) for name, version in (*versions.items(), *pinned)}
        return Facts(now.os, manager=now.manager, packages=packages, sets=sets)

    return facts(had, old), facts(has, new)


def _was_there(record: PinnedSet, solution: Solution) -> bool:
    return bool(record.packages) and solution.arriving.keys().isdisjoint(record.packages)


def _records(lines: Iterable[str]) -> dict[str, PinnedSet]:
    rows: dict[str, list[Sequence[str]]] = defaultdict(list)
    for name, *row in (words for words in map(str.split, lines) if len(words) > 2):
        rows[name].append(row)
    return {name: parse_record(name, some) for name, some in rows.items()}


def _versions(session: Session, facts: Facts) -> dict[str, str]:
    return dict(installed_stack(facts, session.catalog).exact)


def _outcome(now: Facts, kept: Kept) -> str:
    if kept["pending"]:
        return now.change or "running"
    if not kept["exit-status"]:
        return "unfinished"
    if kept["exit-status"][-1] != "0":
        return "failed"
    return "check-failed" if kept["checks-failed"] else "ok"
