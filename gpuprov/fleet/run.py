"""Runs a job on one host, and turns whatever happens into its result."""

import threading
import traceback
from collections.abc import Callable
from dataclasses import field, replace
from pathlib import Path
from typing import Any, TypeVar

from gpuprov.core.errors import HostError, InputError, UnreachableError
from gpuprov.core.findings import Finding
from gpuprov.core.frozen import frozen
from gpuprov.fleet.codes import caution, finding_of, refusal
from gpuprov.fleet.logs import HostLog, scrubber
from gpuprov.fleet.options import Options
from gpuprov.fleet.result import HostResult
from gpuprov.fleet.targets import Target
from gpuprov.fleet.visit import Visit
from gpuprov.transport.connect import Connector

_REFUSALS = ("lock-mismatch", "no-rollback", "record-format", "key-untrusted")
_CARRIES_ON = "The change carries on there; run the same command again to see it to its end."

_Record = TypeVar("_Record", bound=Any)


@frozen
class Run:
    """What the hosts of one run share."""

    options: Options
    connector: Connector
    logs: Path | None
    announce: Callable[[str, str], None]
    stopping: threading.Event = field(default_factory=threading.Event)

    def visit(self, target: Target, work: Callable[[Visit], object]) -> HostResult:
        host = target.host
        result = HostResult(host.name, findings=[caution("inventory", text) for text in host.warnings])
        log = HostLog(
            self.logs, host.name, scrubber(target.settings, (host.login.password, host.login.become_password))
        )
        visit = Visit(
            host,
            target.settings,
            target.catalog,
            self.options,
            self.connector,
            log,
            lambda text: self.announce(host.name, text),
            self.stopping,
            result,
        )
        try:
            visit.pause(0)
            visit.phase("connecting")
            visit.probe()
            work(visit)
        except Exception as error:
            self._record(visit, error)
        finally:
            visit.disconnect()
        result.findings = sorted((_scrubbed(f, log) for f in result.findings), key=lambda f: not f.blocks)
        result.changes = [_scrubbed(change, log) for change in result.changes]
        result.checks = [_scrubbed(check, log) for check in result.checks]
        result.notes = [log.scrub(note) for note in result.notes]
        log.write("\n  ".join(map(str, [result.status, *result.findings, *result.checks])))
        return result

    def _record(self, visit: Visit, error: Exception) -> None:
        result = visit.result
        if not visit.changing and result.status != "changed":
            result.packages, result.changes = [], []
        result.status = "failed"
        finding: Finding
        if self.stopping.is_set():
            finding = refusal("interrupted", "the run was interrupted")
        elif isinstance(error, HostError):
            finding = finding_of(error)
            if isinstance(error, UnreachableError):
                result.status = "unreachable"
            elif error.code in _REFUSALS:
                result.status = "refused"
        elif isinstance(error, InputError):
            finding = refusal("role-error", str(error))
        else:
            visit.log.write("".join(traceback.format_exception(error)))
            finding = refusal("internal-error", f"{type(error).__name__}: {error}")
        if visit.changing and isinstance(error, UnreachableError):
            finding = replace(finding, remedy=_CARRIES_ON)
        result.findings.insert(0, finding)


def _scrubbed(record: _Record, log: HostLog) -> _Record:
    prose = ("message", "remedy", "step", "diff", "detail")
    return replace(record, **{name: log.scrub(text) for name, text in vars(record).items() if name in prose})
