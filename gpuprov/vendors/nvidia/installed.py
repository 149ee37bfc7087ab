"""What a host has of CUDA, cuDNN and NVIDIA's driver, whoever installed it."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from gpuprov.catalog.model import Catalog
from gpuprov.catalog.patterns import find
from gpuprov.catalog.span import leading, numbers, upstream
from gpuprov.facts.model import Facts

_DRIVER_VERSION = re.compile(r"\d{3}\.\d+(\.\d+)?")


def find_toolkits(facts: Facts, catalog: Catalog) -> tuple[str, ...]:
    """From packages or from a runfile, oldest first."""
    rows = catalog.nvidia_repositories.values()
    packages = {pattern for row in rows for pattern in (*row.toolkit, *row.toolkit_parts)}
    compilers = {f"{row.home}/{path}/nvcc" for row in rows for path in row.bin_dirs}
    found = {
        number.replace("-", ".")
        for patterns, texts in ((packages, facts.packages), (compilers, facts.owners))
        for pattern in patterns
        for _, values in find(pattern, texts, release=r"\d+\.\d+", xy=r"\d+-\d+")
        for number in values.values()
    }
    return tuple(sorted(found, key=numbers))


@dataclass(frozen=True)
class InstalledCudnn:
    package: str
    package_version: str
    tag: str
    """The CUDA that it was built with: 11.0, or from cuDNN 9 only the major version."""

    @property
    def version(self) -> str:
        return upstream(self.package_version)


def find_cudnn(facts: Facts, catalog: Catalog) -> tuple[InstalledCudnn, ...]:
    """gpuprov's own first, then the newest."""
    found = cudnn_among({name: package.version for name, package in facts.packages.items()}, catalog)
    pinned = facts.sets["cudnn"].packages if "cudnn" in facts.sets else {}
    return tuple(sorted(found, key=lambda one: (one.package in pinned, numbers(one.version)), reverse=True))


def cudnn_among(versions: Mapping[str, str], catalog: Catalog) -> tuple[InstalledCudnn, ...]:
    patterns = {entry.runtime for row in catalog.nvidia_repositories.values() for entry in row.cudnn}
    cuda_majors = {
        name: values.get("cuda_major")
        for pattern in sorted(patterns)
        for name, values in find(pattern, versions, major=r"\d+", cuda_major=r"\d+")
    }
    return tuple(
        InstalledCudnn(name, versions[name], cuda_major or versions[name].partition("cuda")[2])
        for name, cuda_major in sorted(cuda_majors.items())
    )


@dataclass(frozen=True)
class InstalledNvidiaDriver:
    packages: Mapping[str, str]
    metas: tuple[str, ...]
    """Installed packages that must leave when the driver does."""
    version: str
    """That of the packages or, for a driver from elsewhere, of the loaded module. Empty without a driver."""
    loaded: str
    open: bool
    packaged: bool
    runfile: bool
    ours: bool
    precompiled: tuple[str, ...]
    """The installed packages with modules that are built for one kernel."""
    follows_kernel: bool
    """Whether it has such modules, and no part that gpuprov installed. It is then left unpinned."""
    nvml: Mapping[str, str]
    """The rpms that hold NVML, with their upstream versions."""
    vgpu: bool = False
    """Whether it is a guest's driver for a slice of a card, which no public driver can replace."""
    packager: tuple[str, tuple[str, ...]] | None = None
    """Who packaged it in a way that NVIDIA's packages cannot replace, and those packages."""

    @property
    def branch(self) -> str:
        return leading(self.version, 1)

    @property
    def foreign_nvml(self) -> tuple[str, ...]:
        """The NVML packages whose version is not the driver's. They make nvidia-smi fail."""
        return tuple(name for name, version in self.nvml.items() if self.packaged and version != self.version)


def find_nvidia_driver(facts: Facts, catalog: Catalog) -> InstalledNvidiaDriver:
    def installed(*families: str) -> list[str]:
        return sorted({name for family in families for name in catalog.names[family].among(facts.packages)})

    packages = {n: facts.packages[n].version for n in installed("nvidia-driver", "nvidia-driver-debian")}
    # The version is checked too: Debian's nvidia-kernel-common is for any driver, and is versioned by date.
    modules = [
        name
        for name, version in packages.items()
        if name in catalog.names["nvidia-module"] and _DRIVER_VERSION.fullmatch(upstream(version))
    ]
    banner = facts.files.get("/proc/driver/nvidia/version", "").partition("\n")[0]
    in_banner = re.search(r"\s(\d{3,}\.\d+(?:\.\d+)?)\s", banner)
    loaded = facts.modules.get("nvidia") or (in_banner[1] if in_banner else "")
    record = facts.sets.get("nvidia_driver")
    runfile = not modules and facts.owners.get("/usr/bin/nvidia-uninstall") == ()
    if modules:
        version = max((upstream(packages[name]) for name in modules), key=numbers)
    else:
        # A module stays loaded after its packages are removed, so it counts only while its files remain.
        has_files = "/usr/bin/nvidia-smi" in facts.owners or "libcuda.so.1" in facts.libraries
        version = loaded if runfile or has_files or facts.container else ""
    dependants = ["nvidia-precompiled", *(["nvidia-driver-metas"] if "cuda-drivers" in packages else [])]
    precompiled = tuple(installed("nvidia-precompiled"))
    named_open = any("open" in name.split("-") for name in (*packages, *precompiled))
    own = record.own if record else set()
    return InstalledNvidiaDriver(
        packages=packages,
        metas=tuple(installed(*dependants)),
        version=version,
        loaded=loaded,
        open=named_open if modules else "Open Kernel" in banner,
        packaged=bool(modules),
        runfile=runfile,
        ours=not own.isdisjoint(modules),
        precompiled=precompiled,
        follows_kernel=bool(modules and precompiled) and not own,
        nvml={name: upstream(facts.packages[name].version) for name in installed("nvidia-nvml")},
        vgpu="/usr/bin/nvidia-gridd" in facts.owners and bool(loaded or runfile),
        packager=_irreplaceable(facts, catalog),
    )


def _irreplaceable(facts: Facts, catalog: Catalog) -> tuple[str, tuple[str, ...]] | None:
    versions = {name: package.version for name, package in facts.packages.items()}
    families = (family for family in catalog.names.values() if family.irreplaceable)
    return next(((each.packager, names) for each in families if (names := each.installed(versions))), None)
