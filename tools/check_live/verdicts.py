"""What became of a request, judged from gpuprov's JSON."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from gpuprov.core.errors import GpuprovError
from gpuprov.core.sizes import human_size

EXIT_CODES = {
    "passed": 0,
    "partial": 0,
    "expected": 0,
    "failed": 1,
    "unreachable": 3,
    "timeout": 4,
    "no-space": 5,
    "no-image": 6,
    "engine-failed": 7,
    "interrupted": 130,
}
# With one of these warnings, gpuprov went on without a repository.
_LEFT_OUT = ("source-failed", "repository-skipped")
# Every container gets the first two. A plan allows the last, since it installs nothing.
_ROUTINE = ("no-gpu", "gpu-use-unknown", "disk-space")

HostReport = Mapping[str, Any]


@dataclass(frozen=True)
class Row:
    request: str
    verdict: str
    detail: str
    system: str = ""
    """As the image names itself."""
    seconds: float = 0


class NotPassedError(GpuprovError):
    """Ends a request. `verdict` is a key of EXIT_CODES."""

    def __init__(self, verdict: str, detail: str) -> None:
        super().__init__(detail)
        self.verdict, self.detail = verdict, detail


def exit_code(rows: Iterable[Row]) -> int:
    """The lowest failure wins, so that trouble with the machine cannot hide a fault of gpuprov's."""
    codes = {EXIT_CODES[row.verdict] for row in rows} - {0}
    return EXIT_CODES["interrupted"] if EXIT_CODES["interrupted"] in codes else min(codes, default=0)


def judge(report: HostReport, *, applied: bool, may_lack: str = "") -> str:
    """The summary of a run that passed. Raises NotPassedError for any other."""
    blockers = [each for each in report["findings"] if each["severity"] == "blocker"]
    left_out = [each for each in report["findings"] if each["code"] in _LEFT_OUT]
    failed_checks = [each for each in report["checks"] if each["result"] == "failed"]
    codes = {each["code"] for each in blockers}
    if failed_checks:
        raise NotPassedError("failed", "; ".join(f"{c['name']}: {c['detail']}" for c in failed_checks))
    # A package that is missing while a repository is left out may well be in that repository.
    if "mirror-failed" in codes or (left_out and codes <= {"package-missing", "solver-failed"}):
        raise NotPassedError("unreachable", _quoted([*left_out, *blockers]))
    if blockers:
        raise NotPassedError(_verdict_of(report["status"], blockers, may_lack), _quoted(blockers))
    if report["status"] != ("changed" if applied else "pending") or not report["packages"]:
        said = "".join(f" {note}" for note in report["notes"])
        raise NotPassedError("failed", f"no package was to be installed (status {report['status']}).{said}")
    if applied and not any(each["result"] == "passed" for each in report["checks"]):
        raise NotPassedError("failed", "no check passed")
    return _summary(report)


def _verdict_of(status: str, blockers: Sequence[Mapping[str, str]], may_lack: str) -> str:
    if all(each["code"] == "disk-space" for each in blockers):
        return "no-space"
    if status == "refused" and may_lack and all(may_lack in each["message"] for each in blockers):
        return "expected"
    return "failed"


def _quoted(findings: Iterable[Mapping[str, str]]) -> str:
    return "; ".join(f"{each['code']}: {each['message']}" for each in findings)


def _summary(report: HostReport) -> str:
    packages = report["packages"]
    size = human_size(sum(each["download_bytes"] for each in packages))
    checks = Counter(each["result"] for each in report["checks"])
    warnings = dict.fromkeys(each["code"] for each in report["findings"] if each["code"] not in _ROUTINE)
    parts = [
        ", ".join(f"{name} {version}" for name, version in report["stack"].items()),
        f"{len(packages)} packages, {size}",
        checks and "checks: " + ", ".join(f"{count} {result}" for result, count in sorted(checks.items())),
        warnings and f"warnings: {', '.join(warnings)}",
    ]
    return "; ".join(part for part in parts if part)
