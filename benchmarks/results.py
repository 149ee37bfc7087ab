"""What a run of the benchmark has measured, and the targets that it is held to."""

from dataclasses import dataclass, field
from statistics import median

from benchmarks.measure import Run


@dataclass
class Row:
    work: str
    """converged, install, memory, --help or explain."""
    hosts: int = 0
    samples: dict[str, list[float]] = field(default_factory=dict)
    controller_cpu: dict[str, list[float]] = field(default_factory=dict)

    @property
    def unit(self) -> str:
        return "MB" if self.work == "memory" else "s"

    @property
    def medians(self) -> dict[str, float]:
        return {tool: median(values) for tool, values in self.samples.items()}

    @property
    def ratios(self) -> dict[str, float]:
        """Each other tool's median over gpuprov's."""
        medians = self.medians
        ours = medians.pop("gpuprov", None)
        return {tool: value / ours for tool, value in medians.items()} if ours else {}

    def add(self, tool: str, run: Run) -> None:
        self.samples.setdefault(tool, []).append(run.peak_mb if self.work == "memory" else run.seconds)
        self.controller_cpu.setdefault(tool, []).append(run.cpu_seconds)


@dataclass(frozen=True)
class Verdict:
    target: str
    measured: str = ""
    result: str = "not measured"


def _verdict(target: str, measured: str, met: bool) -> Verdict:
    return Verdict(target, measured, "met" if met else "missed")


@dataclass
class Results:
    machine: dict[str, str]
    versions: dict[str, str]
    rows: list[Row] = field(default_factory=list)
    ssh_imports: dict[str, list[str]] = field(default_factory=dict)
    """The SSH libraries that each of gpuprov's offline commands loads."""

    def _row(self, work: str, hosts: int) -> Row:
        return next((row for row in self.rows if (row.work, row.hosts) == (work, hosts)), Row(work, hosts))

    def _faster(self, hosts: int, peer: str, times: int) -> Verdict:
        target = f"converged, {count(hosts, 'host')}: at least {times}x faster than {peer}"
        ratio = self._row("converged", hosts).ratios.get(peer)
        return _verdict(target, f"{ratio:.2f}x", ratio >= times) if ratio else Verdict(target)

    def _small(self, hosts: int, megabytes: int) -> Verdict:
        target = f"converged, {hosts} hosts: controller under {megabytes} MB"
        peak = self._row("memory", hosts).medians.get("gpuprov")
        return _verdict(target, f"{peak:.0f} MB", peak < megabytes) if peak else Verdict(target)

    def _light(self, command: str) -> Verdict:
        target = f"`{command}`: no SSH library imported"
        found = self.ssh_imports.get(command)
        return Verdict(target) if found is None else _verdict(target, ", ".join(found) or "none", not found)

    @property
    def verdicts(self) -> list[Verdict]:
        return [
            self._faster(1, "pyinfra", 2),
            self._faster(20, "pyinfra", 3),
            self._small(200, 300),
            self._light("--help"),
            self._light("explain"),
        ]


def count(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"
