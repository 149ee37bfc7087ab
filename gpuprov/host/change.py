"""The commit phase. Once started, a change finishes without the controller."""

import getpass
import json
import os
import socket
from collections.abc import Collection
from contextlib import suppress
from posixpath import basename

from gpuprov.core.errors import HostError
from gpuprov.core.findings import warning
from gpuprov.core.frames import Frames
from gpuprov.core.runtime import call
from gpuprov.host.failures import failure_in
from gpuprov.host.goal import Goal
from gpuprov.host.pick import put_files
from gpuprov.host.rehearsal import Rehearsal
from gpuprov.host.session import Session
from gpuprov.packages import lists
from gpuprov.packages.solution import parse_solution


class ChangeError(HostError):
    """A change failed after it had touched packages, and the stack is not usable."""


class BuildError(ChangeError):
    """It was a module's build that failed, as it would again with the same packages."""

    def __init__(self, error: HostError, packages: Collection[tuple[str, str]]) -> None:
        super().__init__(error.code, error.message)
        self.packages = frozenset(packages)
        """The names and versions that the change was to install."""


def commit(session: Session, rehearsal: Rehearsal, before: str, goal: Goal) -> set[int] | None:
    """The calls that changed something; None when the host moved after the rehearsal, and nothing began."""
    picked, program = rehearsal.picked, rehearsal.program
    files = lists.for_change(picked.rules, picked.facts, picked.picks, rehearsal.solution, rehearsal.records)
    files |= {"returning.yml": goal.recorded_as} if goal.recorded_as else {}
    about = {
        "user": os.environ.get("SUDO_USER") or _user(),
        "controller": socket.gethostname(),
        "command": goal.command,
    }
    files["orders/about"] = json.dumps(about) + "\n"
    lines = ["set -e", 'cd "$GP_WORK"', put_files(files), call("gp_lock_host", lock_owner())]
    lines += ["gp_await_package_lock"] if program.transaction.sets else []
    script = program.standalone(program.change(rehearsal.changing_sets))
    session.shell.put(script.encode(errors="surrogateescape"), f"{session.work_directory}/script")
    starter = session.with_runtime("\n".join([*lines, 'gp_start_change "$1"', "gp_follow"]))
    frames, _ = session.attempt(f"{call('set --', before)}\n{starter}")
    return None if "stale" in frames else _outcome(session, frames)


def rejoin(session: Session) -> None:
    """Sees an earlier run's change to its end."""
    session.phase("finishing an earlier change")
    frames, _ = session.attempt(session.with_runtime(f"set -e\n{call('gp_rejoin', lock_owner())}"))
    if "change" in frames or "failed" in frames:
        _outcome(session, frames)


def _outcome(session: Session, frames: Frames) -> set[int]:
    directory, log = (frames.rows("change", 2) or [["", ""]])[0]
    session.result.change = basename(directory)
    session.changing = bool(log) and "ended" not in frames
    leftovers: dict[str, list[str]] = {}
    for tree, file in frames.rows("leftover", 2):
        leftovers.setdefault(tree, []).append(file)
    for tree, files in leftovers.items():
        session.result.findings.append(warning("files-left", f"{tree} stays, with files such as {files[0]}"))
    if "finished" in frames and frames.texts("ended")[-1:] == ["0"]:
        return set(map(int, frames.texts("changed")))
    if log and "ended" not in frames and "failed" not in frames:
        raise HostError("change-unfinished", f"the change was killed on the host (log: {log})")
    error = failure_in(frames, log)
    if "touched" in frames and error.code in ("package-failed", "stack-failed"):
        if "build-log" in frames:
            plan = session.ask_runtime("gp_report_file", f"{directory}/plan").texts("line")
            arriving = parse_solution(plan).arriving
            raise BuildError(error, [(name, each.version) for name, each in arriving.items()])
        raise ChangeError(error.code, error.message)
    raise error


def lock_owner() -> str:
    return f"{_user()} on {socket.gethostname()}, pid {os.getpid()}"


def _user() -> str:
    with suppress(KeyError, OSError):
        return getpass.getuser()
    return "someone"
