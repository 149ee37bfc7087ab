"""Finds, in a package manager's log, the lines that say what really went wrong."""

import re
from collections.abc import Sequence
from pathlib import PurePosixPath

from gpuprov.core.errors import HostError
from gpuprov.core.frames import Frames

_COMPILER = re.compile(
    r"\.[ch]:[0-9]+(:[0-9]+)?: (fatal )?error|\b(g?cc|ld|modpost)\S*: (fatal )?error|^ERROR: modpost"
)
_UNPROVIDED = re.compile("nothing provides")
_DEPENDENCY = re.compile(r"(Depends|Conflicts|Breaks): |conflicts with|requires .*, but")
_SIGNATURE = re.compile(r"GPG error|NO_PUBKEY|EXPKEYSIG|BADSIG")
_FETCH = re.compile(r"Failed to fetch|Curl error|Status code|checksum doesn't match")
_ERROR = re.compile(
    r"^E: |^Err:|(?<![\w/.-])(error|failed|fatal|cannot|no space left|not found)(?![\w/.-])", re.I
)
# How dpkg and rpm name the package that failed, and how they begin their work on one.
_CULPRIT = re.compile(
    r"dpkg: error processing (?:package|archive) (\S+)|%\w+\((\S+)\) scriptlet failed"
    r"|^Error in \w+ scriptlet in rpm package (\S+)"
)
_HEADING = re.compile(
    r"(Setting up|Preparing to unpack|Unpacking|Removing|Purging|Processing) .* \.\.\.$|Running scriptlet:"
)
_EXIT_STATUS = re.compile(r"subprocess .*(returned error exit status|was killed)")
_ROUTINE = re.compile(
    r"\s*(== |Setting up|Unpacking|Preparing|Selecting|Removing|Purging|Processing"
    r"|\(Reading|Running|Installing|Verifying|$)"
)
_SHOWN = 4


def failure_in(frames: Frames, log: str = "") -> HostError:
    """The error that a failed request reported, or an account of one that ended without saying why."""
    failures = frames.rows("failed", 2)
    code, message = failures[0] if failures else ("step-failed", "the host's script stopped")
    lines = frames.texts("log") or frames.texts("noise")
    # Only the last step failed. The change recovered from any error that the log has before it.
    lines = lines[max((at for at, line in enumerate(lines) if line.startswith("== ")), default=0) :]
    cause = first_error(lines, frames.texts("build-log"))
    return HostError(
        code, f"{message}{f': {cause}' if cause else ''}{f' (full log on the host: {log})' if log else ''}"
    )


def first_error(log: Sequence[str], build_log: Sequence[str] = ()) -> str:
    """`build_log` has the errors in the make.log files that the log names."""
    lines = [" ".join(line.split()) for line in log]
    for index, line in enumerate(lines):
        if culprit := _CULPRIT.search(line):
            name = PurePosixPath(culprit[culprit.lastindex or 0]).name
            return f"{name}: {_cause_in_package(lines, index, build_log)}"
    for pattern in (_UNPROVIDED, _DEPENDENCY):
        if found := list(dict.fromkeys(line.lstrip("- ") for line in lines if pattern.search(line))):
            return "; ".join(found[:_SHOWN])
    return _first_match([*lines, *build_log], _COMPILER, _SIGNATURE, _FETCH, _ERROR) or _last_words(lines)


def _cause_in_package(lines: Sequence[str], index: int, build_log: Sequence[str]) -> str:
    """`index` is the line that names the package. What other packages printed is not the cause."""
    start = max((at for at in range(index) if _HEADING.match(lines[at])), default=-1) + 1
    printed, reason = lines[start:index], "".join(lines[index + 1 : index + 2])
    if lines[index].startswith("dpkg") and not _EXIT_STATUS.search(reason):
        return "; ".join([reason, *(line for line in printed if " depends on " in line)][:_SHOWN])
    if any("/make.log" in line for line in printed):
        # A change that an earlier release began has the build's log at the end of its own.
        found = _first_match([*build_log, *lines[index:]], _COMPILER) or _first_match(build_log, _ERROR)
        if found:
            return found
    # A script ends at its fatal error, and may have printed harmless ones before.
    return _last_words([*filter(_ERROR.search, printed)] or printed) or reason or lines[index]


def _first_match(lines: Sequence[str], *patterns: re.Pattern[str]) -> str:
    for pattern in patterns:
        for index, line in enumerate(lines):
            if pattern.search(line):
                return (
                    " ".join(lines[index : index + 2])
                    if line.endswith(":") or line.startswith("Err:")
                    else line
                )
    return ""


def _last_words(lines: Sequence[str]) -> str:
    return next((line for line in reversed(lines) if not _ROUTINE.match(line)), "")
