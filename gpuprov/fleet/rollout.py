"""Many hosts at once, in batches that must each succeed before the next begins."""

from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, replace

from gpuprov.core.findings import blocker, warning
from gpuprov.fleet.run import Run
from gpuprov.fleet.targets import Target
from gpuprov.host.jobs import Job
from gpuprov.host.logs import new_run_directory
from gpuprov.host.options import Options, parse_share
from gpuprov.host.result import HostResult, Report
from gpuprov.status.siblings import differences
from gpuprov.transport.connect import Connector

_FINAL = {"no-rollback", "check-failed"}
"""The blockers that leave a rerun nothing to do on their host."""


@dataclass(frozen=True)
class Observer:
    """Called from the hosts' threads."""

    on_phase: Callable[[str, str], None] = lambda host, phase: None
    on_result: Callable[[HostResult], None] = lambda result: None


def roll_out(
    job: Job, targets: Sequence[Target], options: Options, connector: Connector, observer: Observer
) -> Report:
    rollout = _Rollout(job, targets, options, connector, observer)
    interrupted = False
    try:
        rollout.go()
        # The results stand by now, and to report an interruption would ask for a rerun.
        with suppress(KeyboardInterrupt):
            rollout.conclude()
    except KeyboardInterrupt:
        interrupted = True
    finally:
        rollout.end()
    results = {
        target.host.name: rollout.results.get(target.host.name) or _not_reached(target, interrupted)
        for target in targets
    }
    _compare_siblings(targets, results)
    return Report(results, rollout.run.logs, interrupted)


class _Rollout:
    def __init__(
        self, job: Job, targets: Sequence[Target], options: Options, connector: Connector, observer: Observer
    ) -> None:
        total = len(targets)
        self._batch = max(1, parse_share(options.serial, total, "--serial")) if options.serial else total
        staged = bool(options.serial or options.canary) and not options.check
        self._tolerated = (
            parse_share(options.max_fail, total, "--max-fail") if options.max_fail else 0 if staged else total
        )
        self._canaries = options.canary if staged else 0
        self._job, self._targets, self._observer = job, list(targets), observer
        self._pool = ThreadPoolExecutor(options.forks)
        self._downloaders = ThreadPoolExecutor(options.forks)
        self._downloads: dict[str, Future[HostResult]] = {}
        self._failures: list[str] = []
        self.results: dict[str, HostResult] = {}
        self.run = Run(
            options, connector, new_run_directory("plan" if options.check else job.name), observer.on_phase
        )

    def go(self) -> None:
        waiting = self._targets
        self._download_ahead(waiting[self._canaries or self._batch :])
        while waiting and len(self._failures) <= self._tolerated:
            size = self._canaries or self._batch
            batch, waiting = waiting[:size], waiting[size:]
            results = [result for result in self._pool.map(self._serve, batch) if result]
            if self._canaries and self._failures:
                return
            # A skipped host does not count as a canary: the change was never tried on it.
            self._canaries = max(0, self._canaries - sum(result.status != "skipped" for result in results))

    def conclude(self) -> None:
        work, results = self._job.conclude, self.results.values()
        blockers = {finding.code for result in results for finding in result.findings if finding.blocks}
        if work and not self.run.options.check and len(results) == len(self._targets) and blockers <= _FINAL:
            quiet = replace(self.run, announce=lambda host, phase: None)
            list(self._pool.map(lambda target: quiet.session(target, work), self._targets))

    def end(self) -> None:
        self.run.stopping.set()
        self.run.connector.close()
        for pool in (self._pool, self._downloaders):
            pool.shutdown(cancel_futures=True)

    def _download_ahead(self, targets: Sequence[Target]) -> None:
        if self._job.prefetch and not self.run.options.check:
            for target in filter(self._is_asked, targets):
                self._downloads[target.host.name] = self._downloaders.submit(self._download, target)

    def _download(self, target: Target) -> HostResult:
        result = self.run.session(target, self._job.prefetch or self._job.work)
        self._observer.on_phase(target.host.name, "waiting for its batch")
        return result

    def _is_asked(self, target: Target) -> bool:
        return target.settings.asks_for_something or not self._job.needs_request

    def _serve(self, target: Target) -> HostResult | None:
        name = target.host.name
        if len(self._failures) > self._tolerated:
            return None
        download = self._downloads.get(name)
        early = download.result() if download and not download.cancel() else None
        if not self._is_asked(target):
            result = HostResult(name, "skipped", notes=["Nothing is asked of this host."])
        else:
            # A host that the download could not reach is not tried again, to spare a second timeout.
            result = (
                early if early and early.status == "unreachable" else self.run.session(target, self._job.work)
            )
        self.results[name] = result
        if result.failed:
            self._failures.append(name)
        self._observer.on_result(result)
        return result


def _not_reached(target: Target, interrupted: bool) -> HostResult:
    if interrupted:
        return HostResult(
            target.host.name, "failed", findings=[blocker("interrupted", "the run was interrupted")]
        )
    return HostResult(
        target.host.name,
        "skipped",
        findings=[warning("rollout-stopped", "the rollout stopped before this host")],
    )


def _compare_siblings(targets: Sequence[Target], results: dict[str, HostResult]) -> None:
    groups: dict[str, list[str]] = {}
    for target in targets:
        for group in [name for name in target.host.groups if name != "all"] or ["ungrouped"]:
            groups.setdefault(group, []).append(target.host.name)
    loose = {t.host.name: t.settings for t in targets if set(t.host.groups) <= {"all", "ungrouped"}}
    for names in dict.fromkeys(map(tuple, groups.values())):
        members = {n: (r.installed, r.facts) for n in names if (r := results[n]).installed and r.facts}
        drifted = {n for n in members if any(finding.code == "drift" for finding in results[n].findings)}
        for name, findings in differences(members, drifted, loose).items() if len(members) > 1 else ():
            results[name].findings += [
                finding for finding in findings if finding not in results[name].findings
            ]
