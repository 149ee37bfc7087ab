"""Many hosts at once: the idle ones in batches that must each succeed, and then the busy ones."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, suppress
from dataclasses import dataclass, replace

from gpuprov.core.errors import HostError
from gpuprov.core.findings import blocker, warning
from gpuprov.fleet.comparison import compare_siblings, point_out_hosts_without_gpus
from gpuprov.fleet.outage import ManagedOutage
from gpuprov.fleet.run import Run
from gpuprov.fleet.slots import Slots
from gpuprov.fleet.slurm.client import SlurmController
from gpuprov.fleet.targets import Target
from gpuprov.fleet.waiting import map_in, results_of
from gpuprov.host.jobs import Job
from gpuprov.host.logs import new_run_directory
from gpuprov.host.options import Options, parse_share
from gpuprov.host.outage import Outage
from gpuprov.host.result import HostResult, Report
from gpuprov.host.supply import Supply
from gpuprov.transport.connect import Connector

_FINAL = {"no-rollback", "check-failed"}
"""The blockers that leave a rerun nothing to do on their host."""
_BUSY = {"gpu-busy", "slurm-busy"}


@dataclass(frozen=True)
class Observer:
    """Called from the hosts' threads."""

    on_phase: Callable[[str, str], None] = lambda host, phase: None
    on_result: Callable[[HostResult], None] = lambda result: None


def roll_out(
    job: Job, targets: Sequence[Target], options: Options, connector: Connector, observer: Observer
) -> Report:
    job = job.only_downloading() if options.download_only and not options.check else job
    rollout = _Rollout(job, targets, options, connector, observer)
    interrupted = False
    try:
        rollout.run_batches()
        # The results are final here, and reporting an interruption would suggest a needless rerun.
        with suppress(KeyboardInterrupt):
            rollout.conclude()
    except KeyboardInterrupt:
        interrupted = True
    finally:
        with suppress(KeyboardInterrupt):
            rollout.end()
    results = {
        target.host.name: rollout.results.get(target.host.name) or _not_reached(target, interrupted)
        for target in targets
    }
    # A second Ctrl-C skips the cleanup. A rerun then finds the drains.
    with suppress(KeyboardInterrupt):
        rollout.tidy(results)
    rollout.report_leftovers(results)
    compare_siblings(targets, results)
    if job.needs_request:
        point_out_hosts_without_gpus(results)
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
        self._side_pool = ThreadPoolExecutor(options.forks)
        self._downloads: dict[str, Future[HostResult]] = {}
        self._failures: list[str] = []
        self._slots = Slots(self._batch)
        self._outages = _outages(targets, options, self._slots) if job.changes_hosts else {}
        self._is_staged = staged
        # Otherwise all hosts start at once, so a waiting host delays no other.
        self._idle_first = bool(options.wait) and (staged or total > options.forks)
        self.results: dict[str, HostResult] = {}
        logs = new_run_directory("plan" if options.check else job.name)
        self.run = Run(options, connector, logs, observer.on_phase, Supply(options, job.bundle))

    def run_batches(self) -> None:
        waiting = self._surveyed()
        self._download_ahead(waiting[self._canaries or self._batch :])
        for outage in self._outages.values():
            outage.may_put_off = self._idle_first
        while waiting and not self._slots.is_closed:
            size = self._canaries or self._batch
            batch, waiting = waiting[:size], waiting[size:]
            self._count_canaries(map_in(self._pool, self._serve, batch))
        if self._idle_first:
            self._serve_the_busy()

    def _surveyed(self) -> list[Target]:
        """The nodes that an earlier run left drained count against `--serial`, and so come first."""
        nodes = [t for t in self._targets if (outage := self._outages.get(t.host.name)) and outage.uses_slurm]
        if not nodes or not self._is_staged:
            return self._targets
        map_in(self._pool, lambda t: self.run.session(t, self._outages[t.host.name].survey), nodes)
        return sorted(self._targets, key=lambda target: not self._outages[target.host.name].is_out)

    def _serve_the_busy(self) -> None:
        """A node gets its slot before it is drained, the one whose jobs end soonest first."""

        def order(target: Target) -> tuple[bool, bool, float]:
            outage = self._outages[target.host.name]
            return not outage.is_out, outage.evicts, outage.seconds_left

        busy = sorted((t for t in self._targets if self._outages[t.host.name].is_put_off), key=order)
        while busy and not self._slots.is_closed:
            size = self._canaries or len(busy)
            batch, busy, started = busy[:size], busy[size:], []
            for target in batch:
                outage = self._outages[target.host.name]
                outage.may_put_off = False
                has_slot = outage.evicts and self._slots.take(target.host.name, unless_closed=True)
                # One that has a slot must not queue behind hosts that wait for it.
                started.append((self._side_pool if has_slot else self._pool).submit(self._serve, target))
            self._count_canaries(results_of(started))

    def _count_canaries(self, results: Sequence[HostResult | None]) -> None:
        if self._canaries and self._failures:
            self._slots.close()
        # A host that was passed over or busy does not count: the change was never tried on it.
        tried = sum(1 for each in results if each and each.status != "skipped" and not _is_only_busy(each))
        self._canaries = max(0, self._canaries - tried)

    def conclude(self) -> None:
        work, results = self._job.conclude, self.results.values()
        blockers = {finding.code for result in results for finding in result.findings if finding.blocks}
        if work and not self.run.options.check and len(results) == len(self._targets) and blockers <= _FINAL:
            quiet = replace(self.run, announce=lambda host, phase: None)
            map_in(self._pool, lambda target: quiet.session(target, work), self._targets)

    def end(self) -> None:
        self.run.stopping.set()
        self._slots.close()
        self.run.connector.close()
        with suppress(HostError):  # A cache that cannot be trimmed takes nothing from the results.
            self.run.supply.close()
        for pool in (self._pool, self._side_pool):
            pool.shutdown(cancel_futures=True)

    def tidy(self, results: dict[str, HostResult]) -> None:
        """Returns to service the unchanged hosts that are still out of it, over new connections."""
        if untidy := [t for t in self._targets if (o := self._outages.get(t.host.name)) and o.needs_tidying]:
            run = replace(self.run, connector=self.run.connector.reopened(), stopping=threading.Event())
            with ThreadPoolExecutor(run.options.forks) as pool, closing(run.connector):
                for result in map_in(pool, lambda t: run.session(t, self._outages[t.host.name].tidy), untidy):
                    results[result.name].findings += [each for each in result.findings if each.blocks]

    def report_leftovers(self, results: dict[str, HostResult]) -> None:
        for name, outage in self._outages.items():
            findings = results[name].findings
            findings += [each for each in outage.left_behind() if each.code not in {f.code for f in findings}]

    def _download_ahead(self, targets: Sequence[Target]) -> None:
        if self._job.prefetch and not self.run.options.check:
            for target in filter(self._is_asked, targets):
                self._downloads[target.host.name] = self._side_pool.submit(self._download, target)

    def _download(self, target: Target) -> HostResult:
        outage = Outage()
        outage.evicts = self._outages[target.host.name].evicts
        result = self.run.session(target, self._job.prefetch or self._job.work, outage)
        self._observer.on_phase(target.host.name, "waiting for its batch")
        return result

    def _is_asked(self, target: Target) -> bool:
        if self._job.bundle:
            return not self._job.bundle.passes_over(target.host.name)
        return target.settings.asks_for_something or not self._job.needs_request

    def _serve(self, target: Target) -> HostResult | None:
        """None for a host that was not reached, or was put off."""
        name, outage = target.host.name, self._outages.get(target.host.name)
        result = None if self._slots.is_closed else self._result_of(target, outage)
        if result and outage and outage.is_put_off:
            self._observer.on_phase(name, "waiting for its turn")
            result = None
        if result:
            self.results[name] = result
            if result.failed and not _is_only_busy(result):
                self._failures.append(name)
            if len(self._failures) > self._tolerated:
                self._slots.close()
            self._observer.on_result(result)
        # Last, so that no other host takes the slot before a failure has stopped the rollout.
        if outage:
            outage.park()
        return result

    def _result_of(self, target: Target, outage: Outage | None) -> HostResult:
        download = self._downloads.pop(target.host.name, None)
        early = download.result() if download and not download.cancel() else None
        if not self._is_asked(target):
            note = f"Nothing is asked of this host{' by the bundle' if self._job.bundle else ''}."
            return HostResult(target.host.name, "skipped", notes=[note])
        # A host that the download could not reach is not tried again, to spare a second timeout.
        if early and early.status == "unreachable":
            return early
        return self.run.session(target, self._job.work, outage)


def _outages(targets: Sequence[Target], options: Options, slots: Slots) -> dict[str, ManagedOutage]:
    hosts = {host.name: host for target in targets if (host := target.slurm_controller)}
    controllers = {name: SlurmController(host) for name, host in hosts.items()}
    outages = {}
    for target in targets:
        controller = controllers[target.slurm_controller.name] if target.slurm_controller else None
        outages[target.host.name] = ManagedOutage(target, options, slots, controller)
    return outages


def _is_only_busy(result: HostResult) -> bool:
    """A host that was refused only as busy is unchanged, and does not count as a failure."""
    return result.status == "refused" and {each.code for each in result.findings if each.blocks} <= _BUSY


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
