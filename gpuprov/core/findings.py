"""A finding: something about a host or a request that its owner should know."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from typing import Literal

from gpuprov.core.codes import usual_remedy
from gpuprov.core.errors import HostError


@dataclass(frozen=True)
class Finding:
    code: str
    severity: Literal["blocker", "warning"]
    message: str
    remedy: str = ""

    @property
    def blocks(self) -> bool:
        return self.severity == "blocker"


def blocker(code: str, message: str, remedy: str | None = None) -> Finding:
    """Without a remedy, it gets the one that findings.yml gives for the code. So does a warning."""
    return Finding(code, "blocker", message, usual_remedy(code) if remedy is None else remedy)


def warning(code: str, message: str, remedy: str | None = None) -> Finding:
    return Finding(code, "warning", message, usual_remedy(code) if remedy is None else remedy)


def finding_of(error: HostError) -> Finding:
    return blocker(error.code, error.message, error.remedy or None)


def overridden(findings: Iterable[Finding], allowed: Collection[str]) -> list[Finding]:
    return [
        replace(finding, severity="warning", remedy="Allowed by request.")
        if finding.blocks and finding.code in allowed
        else finding
        for finding in findings
    ]
