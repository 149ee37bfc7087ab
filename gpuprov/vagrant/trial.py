"""One request, tried on a machine that is made for it and destroyed afterwards."""

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from gpuprov.fleet.rollout import Observer, roll_out
from gpuprov.fleet.targets import targets_of
from gpuprov.host.result import HostResult, Report
from gpuprov.inventory.model import Host, Login
from gpuprov.transport.connect import Connector
from gpuprov.vagrant.inventory import machine_login
from gpuprov.vagrant.program import VagrantError
from gpuprov.vagrant.project import Project
from gpuprov.vagrant.stages import Stage


@dataclass(frozen=True)
class Outcome:
    stage: str
    result: str
    """`passed`, `failed` or `interrupted`."""
    seconds: float
    error: str = ""
    host: HostResult | None = None
    logs: Path | None = None

    def to_json(self) -> dict[str, Any]:
        return {
            "name": self.stage,
            "result": self.result,
            "seconds": round(self.seconds, 1),
            "error": self.error,
            "host": self.host and self.host.to_json(),
        }


class Trial:
    """Raises InputError for a bad request, before anything is made."""

    def __init__(self, settings: Mapping[str, Any], stages: Sequence[Stage]) -> None:
        self._settings, self._stages = settings, stages
        self._host = Host(settings["os"], Login(""))
        for stage in stages:
            targets_of([self._host], stage.flags, stage.job)
        self.outcomes: list[Outcome] = []
        self.warnings: list[str] = []
        self.project = Project.create(settings)

    def run(
        self, *, keep: bool, on_phase: Callable[[str, str], None], on_outcome: Callable[[Outcome], None]
    ) -> None:
        def attempt(name: str, work: Callable[[], Report | None]) -> bool:
            self.outcomes.append(_attempt(name, work))
            on_outcome(self.outcomes[-1])
            return self.outcomes[-1].result == "passed"

        try:
            if attempt("up", partial(self._up, on_phase)):
                for stage in self._stages:
                    if not attempt(stage.name, partial(self._serve, stage, on_phase)):
                        break
        finally:
            if not keep:
                attempt("destroy", self.project.destroy)

    def _up(self, on_phase: Callable[[str, str], None]) -> None:
        project = self.project
        on_phase(project.name, f"starting with {self._settings['provider']}")
        self.warnings = project.up(partial(on_phase, project.name))
        self._host = Host(project.name, machine_login(project.directory, self._settings["os"]))

    def _serve(self, stage: Stage, on_phase: Callable[[str, str], None]) -> Report:
        targets = targets_of([self._host], stage.flags, stage.job)
        connector = Connector(timeout=stage.options.timeout)
        return roll_out(stage.job, targets, stage.options, connector, Observer(on_phase))

    @property
    def exit_code(self) -> int:
        results = {outcome.result for outcome in self.outcomes}
        return 130 if "interrupted" in results else int(results != {"passed"})

    def to_json(self) -> dict[str, Any]:
        project, hosts = self.project, [outcome.host for outcome in self.outcomes if outcome.host]
        return {
            "passed": self.exit_code == 0,
            "kept": str(project.directory) if project.directory.exists() else None,
            "warnings": self.warnings,
            "stages": [outcome.to_json() for outcome in self.outcomes],
            "hosts": {host.name: host.to_json() for host in hosts[-1:]},
        }


def _attempt(name: str, work: Callable[[], Report | None]) -> Outcome:
    started = time.monotonic()
    try:
        report = work()
    except VagrantError as error:
        return Outcome(name, "failed", time.monotonic() - started, str(error))
    except KeyboardInterrupt:
        return Outcome(name, "interrupted", time.monotonic() - started)
    if report is None:
        return Outcome(name, "passed", time.monotonic() - started)
    (host,) = report.hosts.values()
    result = "interrupted" if report.interrupted else "failed" if report.exit_code else "passed"
    return Outcome(name, result, time.monotonic() - started, host=host, logs=report.logs)
