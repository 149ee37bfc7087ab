"""What became of each host. `to_json` is the stable form."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from gpuprov.core.findings import Finding
from gpuprov.facts.model import Facts
from gpuprov.packages.lockfile import HostLock, dump_locks
from gpuprov.vendors.installed import InstalledStack
from gpuprov.verify.check import Check

if TYPE_CHECKING:
    from gpuprov.bundle.request import Description
    from gpuprov.host.history import PastChange

Status = Literal["ok", "changed", "pending", "skipped", "refused", "failed", "unreachable"]


@dataclass(frozen=True)
class PackageChange:
    name: str
    old: str | None
    new: str | None
    download_bytes: int = 0
    installed_bytes: int = 0


@dataclass(frozen=True)
class Change:
    role: str
    step: str
    diff: str


@dataclass
class HostResult:
    name: str
    status: Status = "ok"
    reboot_required: bool = False
    stack: Mapping[str, str] = field(default_factory=dict)
    packages: list[PackageChange] = field(default_factory=list)
    changes: list[Change] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    checks: list[Check] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    out_of_service: float | None = None
    """For a node that was drained and resumed, the seconds from the end of its last job to its resume."""
    versions: Mapping[str, str] = field(default_factory=dict)
    """What was installed when the host was last looked at. `stack` is what was asked for."""
    change: str = ""
    """The id of the change that this run made, as `history` has it."""
    history: "list[PastChange] | None" = None
    variables: Mapping[str, Any] | None = None
    """Set by `adopt`."""
    facts: Facts | None = field(default=None, repr=False)
    installed: InstalledStack | None = field(default=None, repr=False)
    """Set by `status`."""
    lock: HostLock | None = field(default=None, repr=False)
    """Set by `lock`."""
    description: "Description | None" = field(default=None, repr=False)
    """Set by `bundle`."""

    @property
    def blocked(self) -> bool:
        return any(finding.blocks for finding in self.findings)

    @property
    def failed(self) -> bool:
        return self.status in ("refused", "failed", "unreachable")

    def to_json(self) -> dict[str, Any]:
        document: dict[str, Any] = {
            "status": self.status,
            "reboot_required": self.reboot_required,
            "stack": dict(self.stack),
            "installed": dict(self.versions),
            "packages": [
                {
                    "name": package.name,
                    "from": package.old,
                    "to": package.new,
                    "download_bytes": package.download_bytes,
                    "installed_bytes": package.installed_bytes,
                }
                for package in self.packages
            ],
            "changes": [asdict(change) for change in self.changes],
            "findings": [asdict(finding) for finding in self.findings],
            "checks": [asdict(check) for check in self.checks],
            "notes": self.notes,
        }
        if self.out_of_service is not None:
            document["out_of_service_seconds"] = round(self.out_of_service, 1)
        if self.history is not None:
            document["history"] = [each.to_json() for each in self.history]
        if self.variables is not None:
            document["variables"] = dict(self.variables)
        if self.installed and self.facts:
            document |= {
                "os": self.installed.os,
                "kernel": self.facts.kernel,
                "gpus": [asdict(gpu) for gpu in self.installed.gpus],
                "pinned": self.installed.pinned,
                "first_boot": self.facts.first_boot_result,
            }
        return document


@dataclass(frozen=True)
class Written:
    """A request or a bundle."""

    path: Path
    size: int
    expires: datetime | None = None


@dataclass(frozen=True)
class Report:
    hosts: Mapping[str, HostResult]
    logs: Path | None = None
    interrupted: bool = False
    written: Written | None = None

    @property
    def exit_code(self) -> int:
        results = self.hosts.values()
        if self.interrupted:
            return 130
        if any(finding.code == "role-error" for result in results for finding in result.findings):
            return 2
        return int(any(result.failed for result in results) or all(r.status == "skipped" for r in results))

    def lock_text(self) -> str:
        """Empty unless every host answered: a partial lock must not replace a whole one."""
        locks = {name: result.lock for name, result in self.hosts.items() if result.lock}
        return dump_locks(locks) if self.exit_code == 0 and locks else ""

    def to_json(self) -> dict[str, Any]:
        document: dict[str, Any] = {"hosts": {name: result.to_json() for name, result in self.hosts.items()}}
        if written := self.written:
            expires = written.expires and written.expires.isoformat()
            document["written"] = {"path": str(written.path), "bytes": written.size, "expires": expires}
        return document
