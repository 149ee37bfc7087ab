"""Verdicts on how well a release or a driver meets the constraints."""

from dataclasses import dataclass

from gpuprov.catalog.rows import Level
from gpuprov.core.findings import Finding, blocker, warning


@dataclass(frozen=True)
class Verdict:
    subject: str
    """gpu, os, driver, cudnn, framework or python."""
    level: Level
    text: str
    evidence: str = ""
    code: str = ""
    """The finding that it gives rise to, if any."""
    remedy: str = ""

    def finding(self, alternative: str = "") -> Finding:
        message = f"{self.text} ({self.evidence})." if "#" in self.evidence else f"{self.text}."
        if self.level is Level.BROKEN:
            return blocker(self.code, message, self.remedy or alternative)
        return warning(self.code, message, self.remedy or None)


@dataclass(frozen=True)
class DriverChoice:
    mode: str = ""
    """As Driver.mode; empty when no driver role is to run."""
    version: str = ""
    """For NVIDIA's driver: the branch, or a longer version where one was asked for or is kept."""
    open: bool = False
    verdicts: tuple[Verdict, ...] = ()
