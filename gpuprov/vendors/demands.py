"""What is asked of one vendor's stack, and the verdicts on how well a release meets it."""

from dataclasses import dataclass, replace

from gpuprov.catalog.model import Catalog, Framework, Level, Release, System, Target
from gpuprov.catalog.span import Span, numbers
from gpuprov.core.findings import Finding, blocker, warning
from gpuprov.vendors.host import Host
from gpuprov.vendors.stack import Gpu

TITLES = {"rocm": "ROCm", "cuda": "CUDA"}
VENDORS = {"rocm": "amd", "cuda": "nvidia"}
DRIVERS = {"rocm": "amd_driver", "cuda": "nvidia_driver"}


@dataclass(frozen=True)
class Wish:
    """One value of the `framework` setting."""

    framework: Framework
    version: str = ""

    def __str__(self) -> str:
        return f"{self.framework.title} {self.version}".strip()

    @property
    def setting(self) -> str:
        return f"{self.framework.key}=={self.version}" if self.version else self.framework.key


@dataclass(frozen=True, kw_only=True)
class Demands:
    host: Host
    toolkit: str
    """`rocm` or `cuda`."""
    version: str
    """A release, the leading numbers of several, or `auto`."""
    system: System | None
    gpus: tuple[Gpu, ...] = ()
    wishes: tuple[Wish, ...] = ()
    cudnn: str = "auto"
    driver: str = ""
    """The driver's setting; empty when the driver is of no concern."""
    pythons: tuple[str, ...] = ()
    """Those that the frameworks may use, best first; empty when any will do."""
    update: bool = False

    @property
    def catalog(self) -> Catalog:
        return self.host.catalog

    @property
    def targets(self) -> list[tuple[Gpu, Target]]:
        """Each known GPU with its target, whose `drivers` are those of that very card."""
        return [(gpu, _for_card(self.catalog.targets[gpu.target], gpu)) for gpu in self.gpus if gpu.target]

    def title(self, release: Release) -> str:
        return f"{TITLES[self.toolkit]} {release.name}"


def _for_card(target: Target, gpu: Gpu) -> Target:
    if not gpu.first_driver:
        return target
    first = max(target.drivers.first, gpu.first_driver, key=numbers)
    return replace(target, drivers=Span(first, target.drivers.last))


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

    def finding(self, way_out: str = "") -> Finding:
        message = f"{self.text} ({self.evidence})." if "#" in self.evidence else f"{self.text}."
        if self.level is Level.BROKEN:
            return blocker(self.code, message, self.remedy or way_out)
        return warning(self.code, message, self.remedy)


@dataclass(frozen=True)
class DriverChoice:
    mode: str = ""
    """As Driver.mode; empty when no driver role is to run."""
    version: str = ""
    """Of NVIDIA's driver: a branch, or more of the version where that was asked for or is kept."""
    open: bool = False
    verdicts: tuple[Verdict, ...] = ()
