"""What a host has of CUDA, cuDNN and NVIDIA's driver, whoever installed it."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from gpuprov.catalog.model import Catalog
from gpuprov.catalog.span import leading, numbers, upstream
from gpuprov.facts.model import Facts

LINK = "/usr/local/cuda"

_COMPILER = re.compile(rf"{LINK}-(\d+\.\d+)/bin/nvcc")
_TOOLKIT = re.compile(r"cuda-(?:toolkit|cudart|nvcc)-(\d+)-(\d+)")
_CUDNN = re.compile(r"libcudnn\d+(?:-cuda-(\d+))?")
_DRIVER_VERSION = re.compile(r"\d{3}\.\d+(\.\d+)?")
_PREFIXES = (
    "cuda",
    "libcu",
    "libn",
    "nvidia",
    "libxnv",
    "xserver-xorg-video-n",
    "xorg-x11-n",
    "kmod-n",
    "linux-",
    "gds",
    "cudnn",
)


def nvidia_names(facts: Facts) -> tuple[str, ...]:
    """A quick first cut of the thousands of packages on a host."""
    return tuple(sorted(name for name in facts.packages if name.startswith(_PREFIXES) or "-nvidia" in name))


def find_toolkits(facts: Facts, names: tuple[str, ...]) -> tuple[str, ...]:
    """From packages or from a runfile, oldest first."""
    found = {f"{match[1]}.{match[2]}" for name in names if (match := _TOOLKIT.fullmatch(name))}
    found |= {match[1] for path in facts.owners if (match := _COMPILER.fullmatch(path))}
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


def find_cudnn(facts: Facts, names: tuple[str, ...]) -> tuple[InstalledCudnn, ...]:
    """gpuprov's own first, then the newest."""
    found = []
    for name in names:
        if match := _CUDNN.fullmatch(name):
            version = facts.packages[name].version
            found.append(InstalledCudnn(name, version, match[1] or version.partition("cuda")[2]))
    pinned = facts.sets["cudnn"].packages if "cudnn" in facts.sets else {}
    return tuple(sorted(found, key=lambda one: (one.package in pinned, numbers(one.version)), reverse=True))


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

    @property
    def branch(self) -> str:
        return leading(self.version, 1)


def find_nvidia_driver(facts: Facts, names: tuple[str, ...], catalog: Catalog) -> InstalledNvidiaDriver:
    families = catalog.names["nvidia-driver"], catalog.names["nvidia-driver-debian"]
    packages = {n: facts.packages[n].version for n in names if any(n in family for family in families)}
    # A name is not enough: Debian's nvidia-kernel-common serves every driver, and has a date for its version.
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
        # A module stays loaded after its packages have left, and is then no driver to count on.
        has_files = "/usr/bin/nvidia-smi" in facts.owners or "libcuda.so.1" in facts.libraries
        version = loaded if runfile or has_files or facts.container else ""
    dependants = ["nvidia-precompiled", *(["nvidia-driver-metas"] if "cuda-drivers" in packages else [])]
    return InstalledNvidiaDriver(
        packages=packages,
        metas=tuple(name for name in names if any(name in catalog.names[family] for family in dependants)),
        version=version,
        loaded=loaded,
        open=any("open" in name.split("-") for name in packages) if modules else "Open Kernel" in banner,
        packaged=bool(modules),
        runfile=runfile,
        ours=record is not None and any(n in record.packages and n not in record.adopted for n in modules),
    )
