"""The measurements. Tools take turns within each, so that a drift in the machine's speed hits all alike."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from benchmarks import job
from benchmarks.job import BenchError, Judge
from benchmarks.measure import Run
from benchmarks.results import Results, Row
from benchmarks.tools import Floor, Gpuprov, Peer, Tool
from tests.lab import Host, Lab

_SSH_LIBRARY = re.compile(r"\| +(paramiko)$", re.M)


@dataclass(frozen=True, kw_only=True)
class Plan:
    only: Sequence[str]
    sizes: Sequence[int]
    peer_limit: int
    peer_budget: int
    install_hosts: int
    repeats: int
    install_repeats: int

    def sizes_for(self, tool: Tool) -> list[int]:
        return [size for size in self.sizes if size <= self.peer_limit or not isinstance(tool, Peer)]


def _turns(tools: Sequence[Tool], repeats: int) -> Iterator[Tool]:
    """Each round begins with the next tool."""
    for number in range(repeats):
        for place in range(len(tools)):
            yield tools[(number + place) % len(tools)]


class Bench:
    def __init__(
        self, lab: Lab, tools: Sequence[Tool], plan: Plan, results: Results, say: Callable[[str], None]
    ) -> None:
        self._lab, self._tools, self._plan, self._results, self._say = lab, tools, plan, results, say
        self._judge = Judge(lab)
        self._installers = [tool for tool in tools if not isinstance(tool, Floor)]

    def measure(self) -> None:
        only = set(self._plan.only)
        if only - {"startup"}:
            # Also for `install` alone: no tool's first run of all, with cold caches, is timed.
            models = {tool: self._model(tool) for tool in self._installers}
            if only & {"converged", "memory"}:
                self._converged(self._fleets(models))
        if "install" in only:
            self._install()
        if "startup" in only:
            self._startup()

    def _row(self, work: str, hosts: int = 0) -> Row:
        self._results.rows.append(Row(work, hosts))
        return self._results.rows[-1]

    def _record(self, row: Row, tool: Tool, run: Run) -> None:
        row.add(tool.name, run)
        figure = f"{row.samples[tool.name][-1]:.2f} {row.unit}"
        self._say(
            f"{row.work} {row.hosts or ''}: {tool.name} {figure}, controller CPU {run.cpu_seconds:.2f} s"
        )

    def _apply(self, tool: Tool, hosts: Sequence[Host], *, fresh: bool, watch_memory: bool = False) -> Run:
        run = tool.apply(hosts).run(watch_memory=watch_memory)
        tool.disconnect()
        if tool.changed(run.output) != fresh:
            what = "no change on fresh" if fresh else "a change on converged"
            raise BenchError(f"{tool.name} reports {what} hosts:\n{run.output[-3000:]}")
        if fresh:
            self._judge.confirm_installed(tool.name, hosts)
        return run

    def _model(self, tool: Tool) -> tuple[Host, job.State]:
        """A host that the tool has installed and then left alone, and its state when it was fresh."""
        self._say(f"{tool.name}: installing one host, untimed")
        hosts = job.boot(self._lab, 1, "model")
        fresh = job.state_of(hosts[0])
        self._apply(tool, hosts, fresh=True)
        installed = job.state_of(hosts[0])
        self._apply(tool, hosts, fresh=False)
        self._judge.confirm_unchanged(tool.name, hosts, [installed])
        return hosts[0], fresh

    def _fleets(self, models: dict[Tool, tuple[Host, job.State]]) -> dict[Tool, list[Host]]:
        fleets: dict[Tool, list[Host]] = {}
        for tool in sorted(self._tools, key=lambda tool: tool not in models):
            size = max(self._plan.sizes_for(tool), default=0)
            if tool in models:
                self._say(f"{tool.name}: copying that host to make {size}")
                model, fresh = models[tool]
                copies = job.boot(self._lab, size - 1)
                job.copy_changes(model, fresh, copies)
                fleets[tool] = [model, *copies]
            else:
                enough = [hosts for hosts in fleets.values() if len(hosts) >= size]
                fleets[tool] = enough[0] if enough else job.boot(self._lab, size)
        return fleets

    def _converged(self, fleets: dict[Tool, list[Host]]) -> None:
        plan = self._plan
        before = {tool: job.each(job.state_of, fleets[tool]) for tool in self._installers}
        for work, tools, repeats in (
            ("converged", self._tools, plan.repeats),
            ("memory", self._installers, 1),
        ):
            for size in plan.sizes if work in plan.only else ():
                row = self._row(work, size)
                for tool in _turns([tool for tool in tools if size in plan.sizes_for(tool)], repeats):
                    if isinstance(tool, Peer) and sum(row.samples.get(tool.name, ())) > plan.peer_budget:
                        continue
                    run = self._apply(tool, fleets[tool][:size], fresh=False, watch_memory=work == "memory")
                    self._record(row, tool, run)
        for tool, states in before.items():
            self._judge.confirm_unchanged(tool.name, fleets[tool], states)
        for hosts in fleets.values():
            job.each(Host.close, hosts)

    def _install(self) -> None:
        row = self._row("install", self._plan.install_hosts)
        for tool in _turns(self._installers, self._plan.install_repeats):
            hosts = job.boot(self._lab, row.hosts)
            self._record(row, tool, self._apply(tool, hosts, fresh=True))
            job.each(Host.close, hosts)

    def _startup(self) -> None:
        for work in ("--help", "explain"):
            commands = {tool: command for tool in self._tools if (command := tool.offline().get(work))}
            # An untimed run warms the caches, and lists what is imported.
            for tool, command in commands.items():
                traced = replace(command, environment={**command.environment, "PYTHONPROFILEIMPORTTIME": "1"})
                libraries = sorted(set(_SSH_LIBRARY.findall(traced.run().errors)))
                if isinstance(tool, Gpuprov):
                    self._results.ssh_imports[work] = libraries
            row = self._row(work)
            for tool in _turns(list(commands), self._plan.repeats):
                self._record(row, tool, commands[tool].run())
