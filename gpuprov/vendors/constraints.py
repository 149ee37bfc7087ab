"""The constraints on one vendor's stack: the request's versions, and the host's system and GPUs."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from gpuprov.catalog.model import Catalog
from gpuprov.catalog.rows import Framework, Release, System, Target, rocm_name
from gpuprov.catalog.span import Span, numbers
from gpuprov.vendors.host_state import HostState
from gpuprov.vendors.stack import Gpu

TITLES = {"rocm": "ROCm", "cuda": "CUDA"}
VENDORS = {"rocm": "amd", "cuda": "nvidia"}
DRIVERS = {"rocm": "amd_driver", "cuda": "nvidia_driver"}
ALSO = {"rocm": "also_rocm", "cuda": "also_cuda"}
"""The keys of the JSON's `stack` for the releases beside the default."""


@dataclass(frozen=True)
class FrameworkSpec:
    """One value of the `framework` setting."""

    framework: Framework
    version: str = ""

    def __str__(self) -> str:
        return f"{self.framework.title} {self.version}".strip()

    @property
    def setting(self) -> str:
        return f"{self.framework.key}=={self.version}" if self.version else self.framework.key


@dataclass(frozen=True, kw_only=True)
class Constraints:
    host: HostState
    toolkit: str
    """`rocm` or `cuda`."""
    version: str
    """A release, the leading numbers of several, or `auto`."""
    releases: tuple[str, ...] = ()
    """The releases to install side by side, if there are several. With `auto`, those that the host has."""
    system: System | None
    gpus: tuple[Gpu, ...] = ()
    frameworks: tuple[FrameworkSpec, ...] = ()
    cudnn: str = "auto"
    unpacks_cudnn: bool = False
    driver: str = ""
    """The driver's setting; empty when the driver is to be ignored."""
    modules: str = "auto"
    """The setting `nvidia_modules`; or `keep`, which is like `auto` but never chooses signed modules."""
    pythons: tuple[str, ...] = ()
    """The Python versions that the frameworks may use, best first; empty when any will do."""
    profile: str = "full"
    update: bool = False

    @property
    def catalog(self) -> Catalog:
        return self.host.catalog

    @property
    def targets(self) -> list[tuple[Gpu, Target]]:
        """Each known GPU with its target, whose `drivers` range is narrowed to that card."""
        return [(gpu, _for_card(self.catalog.targets[gpu.target], gpu)) for gpu in self.gpus if gpu.target]

    def title(self, release: Release) -> str:
        return f"{TITLES[self.toolkit]} {release.name}"


def as_setting(toolkit: str, keys: Iterable[str]) -> str:
    """Releases as a user writes them, such as 6.1,6.0."""
    return ",".join(dict.fromkeys(map(rocm_name, keys) if toolkit == "rocm" else keys))


def _for_card(target: Target, gpu: Gpu) -> Target:
    if not gpu.first_driver:
        return target
    first = max(target.drivers.first, gpu.first_driver, key=numbers)
    return replace(target, drivers=Span(first, target.drivers.last))
