"""What the resolver collects on its way to a Stack."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from gpuprov.core.findings import Finding
from gpuprov.core.settings import Settings
from gpuprov.resolve.frameworks import Match
from gpuprov.vendors.hardware import narrow_alike
from gpuprov.vendors.host_state import HostState
from gpuprov.vendors.nvidia import toolkit as cuda
from gpuprov.vendors.stack import (
    AMD_CDI_ROLE,
    AMD_CONTAINER_TOOLKIT,
    CDI_ROLE,
    CUDA_EXTRAS,
    Component,
    Stack,
    Venv,
)

ROLES = (
    "kernel",
    "amd_driver",
    "rocm",
    "nvidia_driver",
    "module_signing",
    "cuda",
    cuda.OTHERS,
    "cudnn",
    *CUDA_EXTRAS,
    AMD_CONTAINER_TOOLKIT,
    AMD_CDI_ROLE,
    "side_by_side",
    "toolkit_modules",
    CDI_ROLE,
    "legacy_libs",
    "venv",
)


@dataclass
class Draft:
    """A Stack under construction, and its findings. Without a system it has only versions."""

    settings: Settings
    host: HostState
    remove: frozenset[str]
    locked: Mapping[str, Mapping[str, str]]
    components: dict[str, Component | None] = field(default_factory=dict)
    further: list[tuple[str, Component]] = field(default_factory=list)
    """The releases beside the default ones, and the cuDNNs that are unpacked, each with its name."""
    cudnn_sets: dict[str, str] = field(default_factory=dict)
    venv: Venv | None = None
    further_roles: set[str] = field(default_factory=set)
    removals: dict[str, Component] = field(default_factory=dict)
    versions: dict[str, str] = field(default_factory=dict)
    findings: list[Finding] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    matches: list[tuple[str, Match]] = field(default_factory=list)
    python: str = ""

    def stack(self) -> Stack:
        host, system = self.host, self.host.system
        components = {role: component for role in ROLES if (component := self.components.get(role))}
        roles = {*components, *self.further_roles, *(["venv"] if self.venv else [])}
        driver = self.versions.get("nvidia_driver", "")
        return (
            Stack(
                os=system.key if system else "",
                os_releases=system.releases if system else (),
                manager=system.manager if system else host.facts.manager,
                gpus=tuple(narrow_alike(driver, gpu, host.catalog) for gpu in host.gpus),
                roles=tuple(role for role in ROLES if role in roles),
                removals={role: self.removals[role] for role in reversed(ROLES) if role in self.removals},
                versions=self.versions,
                venv=self.venv,
            )
            .with_components(**components)
            .with_further(self.further)
        )
