"""Runs a job on one host, and turns whatever happens into its result."""

import threading
import traceback
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from gpuprov.core.errors import HostError, InputError, UnreachableError
from gpuprov.core.findings import Finding, blocker, finding_of, warning
from gpuprov.fleet.targets import Target
from gpuprov.host.logs import HostLog, scrubber
from gpuprov.host.options import Options
from gpuprov.host.outage import Outage
from gpuprov.host.result import HostResult
from gpuprov.host.session import Session
from gpuprov.host.supply import Supply
from gpuprov.transport.connect import Connector
from gpuprov.vendors.installed import installed_stack

_REFUSALS: tuple[str, ...] = ("lock-mismatch", "no-rollback", "record-format", "key-untrusted")
_REFUSALS += ("bundle-impossible", "bundle-mismatch", "sources-broken", "venv-occupied")
_CARRIES_ON = "The change carries on there; run the same command again to see it to its end."

_Record = TypeVar("_Record", bound=Any)


@dataclass(frozen=True)
class Run:
    """What the hosts of one run share."""

    options: Options
    connector: Connector
    logs: Path | None
    announce: Callable[[str, str], None]
    supply: Supply
    stopping: threading.Event = field(default_factory=threading.Event)

    def session(
        self, target: Target, work: Callable[[Session], object], outage: Outage | None = None
    ) -> HostResult:
        host = target.host
        result = HostResult(host.name, findings=[warning("inventory", text) for text in host.warnings])
        result.findings += target.warnings
        log = HostLog(
            self.logs, host.name, scrubber(target.settings, (host.login.password, host.login.become_password))
        )
        session = Session(
            host,
            target.settings,
            target.catalog,
            self.options,
            self.connector,
            log,
            lambda text: self.announce(host.name, text),
            self.stopping,
            result,
            self.supply,
            outage or Outage(),
        )
        try:
            self._attempt(session, partial(_work, work))
            if not self.stopping.is_set():
                self._attempt(session, session.outage.close)
        finally:
            session.disconnect()
        # After a failed change the facts are stale: they are from before the change or its restore.
        if result.facts and (
            result.checks or result.installed or not result.failed or result.status == "refused"
        ):
            result.versions = (result.installed or installed_stack(result.facts, target.catalog)).exact
        if result.status == "changed":
            log.note_change()
        result.findings = sorted((_scrubbed(f, log) for f in result.findings), key=lambda f: not f.blocks)
        result.changes = [_scrubbed(change, log) for change in result.changes]
        result.checks = [_scrubbed(check, log) for check in result.checks]
        result.notes = [log.scrub(note) for note in result.notes]
        log.write("\n  ".join(map(str, [result.status, *result.findings, *result.checks])))
        return result

    def _attempt(self, session: Session, work: Callable[[Session], object]) -> None:
        try:
            work(session)
        except Exception as error:
            self._record(session, error)

    def _record(self, session: Session, error: Exception) -> None:
        result = session.result
        if not session.changing and result.status != "changed":
            result.packages, result.changes = [], []
        result.status = "failed"
        finding: Finding
        if self.stopping.is_set():
            finding = blocker("interrupted", "the run was interrupted")
        elif isinstance(error, HostError):
            finding = finding_of(error)
            if isinstance(error, UnreachableError):
                result.status = "unreachable"
            elif error.code in _REFUSALS:
                result.status = "refused"
        elif isinstance(error, InputError):
            finding = blocker("role-error", str(error))
        else:
            session.log.write("".join(traceback.format_exception(error)))
            finding = blocker("internal-error", f"{type(error).__name__}: {error}")
        if session.changing and isinstance(error, UnreachableError):
            finding = replace(finding, remedy=_CARRIES_ON)
        result.findings.insert(0, finding)


def _work(work: Callable[[Session], object], session: Session) -> None:
    session.pause(0)
    session.phase("connecting")
    session.outage.open(session)
    work(session)


def _scrubbed(record: _Record, log: HostLog) -> _Record:
    prose = ("message", "remedy", "step", "diff", "detail")
    return replace(record, **{name: log.scrub(text) for name, text in vars(record).items() if name in prose})
