"""What templates/compute/run.sh printed, and what it means."""

import signal
from collections import Counter
from dataclasses import dataclass, field

from gpuprov.transport.shell import Completed
from gpuprov.verify.check import Check

_MARK = "@@compute "
_FAULTS = {"nan": "NaN", "inf": "inf", "wrong": "wrong values"}
_SIGNALS = {str(128 + number): number.name for number in signal.Signals}


@dataclass
class Execution:
    """One process. `status` is its exit status, `hang`, `abandoned`, or empty when its end was not seen."""

    results: list[tuple[str, str]] = field(default_factory=list)
    log: list[str] = field(default_factory=list)
    status: str = ""

    def reported(self, kind: str) -> list[str]:
        return [text for found, text in self.results if found == kind]

    def trouble(self, limit: int) -> str:
        """Why it did not reach its end; empty when it did."""
        if self.status == "0" and (self.reported("done") or self.reported("skip")):
            return ""
        reasons = {
            "hang": f"hung: no result for {limit} s",
            "abandoned": "not run, because this GPU hung in an earlier check",
            "": "was cut short",
            **{status: f"crashed with {name}" for status, name in _SIGNALS.items()},
        }
        reason = "; ".join(self.reported("error")) or reasons.get(self.status)
        reason = reason or f"ended early with status {self.status}"
        return f"{reason} ({' / '.join(self.log)})" if self.log else reason


@dataclass
class Transcript:
    executions: list[Execution] = field(default_factory=list)
    variables: list[str] = field(default_factory=list)
    error: str = ""
    """Why nothing was executed."""


def read_transcript(completed: Completed) -> Transcript:
    transcript = Transcript()
    current = Execution()
    other = []
    for line in completed.output.split("\n"):
        kind, _, text = line.removeprefix(_MARK).strip().partition(" ")
        if not line.startswith(_MARK):
            other += [line.strip()] if line.strip() else []
        elif kind == "error":
            transcript.error = text
        elif kind == "variable":
            transcript.variables.append(text)
        elif kind == "begin":
            current = Execution()
            transcript.executions.append(current)
        elif kind == "result":
            word, _, rest = text.partition(" ")
            current.results.append((word, rest))
        elif kind == "log":
            current.log.append(text)
        elif kind == "end":
            current.status = text
    if not transcript.executions and not transcript.error:
        said = f": {' / '.join(other[-3:])[-600:]}" if other else ""
        transcript.error = f"the login shell ended with status {completed.status} before any work{said}"
    return transcript


def judge(name: str, gpu: int, execution: Execution, *, repeat: int, limit: int) -> Check:
    """A check passes only if its process exited 0 and every requested run gave the right answer."""
    runs = [text.partition(" ") for text in execution.reported("run")]
    verdicts = Counter(verdict for verdict, _, _ in runs)
    wrong = len(runs) - verdicts["right"]
    problems = []
    if wrong:
        kinds = ", ".join(f"{verdicts[kind]} {word}" for kind, word in _FAULTS.items() if verdicts[kind])
        number, example = next((at, run[2]) for at, run in enumerate(runs, 1) if run[0] != "right")
        problems.append(f"wrong in {wrong} of {_runs(len(runs))} ({kinds}); in run {number}, {example}")
    if trouble := execution.trouble(limit):
        problems.append(f"after {len(runs)} of {_runs(repeat)}, {trouble}" if runs else trouble)
    elif not runs and execution.reported("skip"):
        return Check(name, "skipped", f"GPU {gpu}: {execution.reported('skip')[0]}")
    elif len(runs) != repeat:
        problems.append(f"reported {len(runs)} of {_runs(repeat)}")
    if problems:
        return Check(name, "failed", f"GPU {gpu}: {'; '.join(problems)}")
    return Check(name, "passed", f"GPU {gpu}: right in {repeat} of {_runs(repeat)}")


def _runs(count: int) -> str:
    return "1 run" if count == 1 else f"{count} runs"
