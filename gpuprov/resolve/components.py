"""From one vendor's selected releases to the components that a host gets for them."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace

from gpuprov.catalog.rows import CudaRelease, RocmRelease, System
from gpuprov.core.findings import Finding
from gpuprov.core.settings import Settings
from gpuprov.resolve.selection import Selection
from gpuprov.vendors.amd import toolkit as rocm
from gpuprov.vendors.amd.diagnosis import skipped_devices
from gpuprov.vendors.amd.several import several_toolkits
from gpuprov.vendors.amd.sources import AmdSources
from gpuprov.vendors.nvidia import several
from gpuprov.vendors.nvidia import toolkit as cuda
from gpuprov.vendors.nvidia.driver_packages import nvidia_driver
from gpuprov.vendors.nvidia.sources import NvidiaSources
from gpuprov.vendors.side_by_side import collisions, in_sets
from gpuprov.vendors.stack import Component, Toolkit, set_name

Locked = Mapping[str, Mapping[str, str]]


@dataclass
class Components:
    defaults: dict[str, Component | None] = field(default_factory=dict)
    further: list[tuple[str, Component]] = field(default_factory=list)
    cudnn_sets: dict[str, str] = field(default_factory=dict)
    removals: dict[str, Component] = field(default_factory=dict)
    findings: list[Finding] = field(default_factory=list)

    def add_toolkits(self, role: str, toolkits: Sequence[Toolkit]) -> None:
        self.findings += collisions(role, toolkits)
        self.defaults[role], *further = in_sets(role, toolkits) if len(toolkits) > 1 else toolkits
        self.further += [(role, one) for one in further]


def rocm_components(settings: Settings, system: System, selection: Selection, locked: Locked) -> Components:
    found, host, lead = Components(), selection.parts[0][0].host, selection.driver_release
    assert isinstance(lead, RocmRelease)
    lead_sources = AmdSources(settings, host, system, lead, is_one_of_several=len(selection.parts) > 1)
    found.defaults["amd_driver"] = driver = rocm.amd_driver(lead_sources, selection.driver)
    each, overrides = [], []
    for constraints, candidate in selection.parts:
        assert isinstance(candidate.release, RocmRelease)
        each.append(replace(lead_sources, release=candidate.release))
        override, findings = rocm.gfx_override(constraints, candidate.release)
        overrides.append(override)
        found.findings += findings + rocm.rocm_findings(each[-1])
    # Where the names are the same alone as side by side, the last release stays when the others are dropped.
    if len(each) > 1 or (host.has_several("rocm") and not each[0].repository.versioned):
        found.add_toolkits(
            "rocm", several_toolkits(each, overrides, lead_sources, driver, locked.get("rocm", {}))
        )
    else:
        found.add_toolkits("rocm", [rocm.rocm_toolkit(each[0], driver, overrides[0])])
    found.findings += rocm.driver_findings(lead_sources, driver) + skipped_devices(host)
    return found


def cuda_components(
    settings: Settings, system: System, selection: Selection, locked: Locked, remove: Collection[str]
) -> Components:
    found, host = Components(), selection.parts[0][0].host
    sources = NvidiaSources(settings, host, system)
    releases = [release for release in selection.releases if isinstance(release, CudaRelease)]
    found.defaults["nvidia_driver"] = nvidia_driver(sources, selection.driver)
    toolkits = _cuda_toolkits(found, sources, releases, locked)
    found.add_toolkits("cuda", toolkits)
    if others := locked.get(cuda.OTHERS):
        found.defaults[cuda.OTHERS] = cuda.locked_toolkits(sources, others)
    else:
        found.findings += cuda.other_toolkits(host, [release.key for release in releases])
    for release, toolkit, (constraints, candidate) in zip(releases, toolkits, selection.parts, strict=True):
        if not candidate.cudnn.version:
            continue
        if constraints.unpacks_cudnn:
            library = several.unpacked_cudnn(sources, release, candidate.cudnn)
            found.further.append(("unpacked_cudnn", library))
        else:
            found.defaults["cudnn"] = library = cuda.cudnn_library(sources, release, candidate.cudnn)
        if len(releases) > 1:
            found.cudnn_sets[release.key] = library.pin or "cudnn"
            found.findings += several.cudnn_in_the_way(host, toolkit)
    if "cudnn" not in found.defaults and host.is_pinned("cudnn"):
        found.removals["cudnn"] = Component()
    if ("nccl" in settings.roles or host.is_pinned("nccl")) and "nccl" not in remove:
        found.defaults["nccl"] = several.nccl_for(sources, releases)
    return found


def _cuda_toolkits(
    found: Components, sources: NvidiaSources, releases: Sequence[CudaRelease], locked: Locked
) -> list[Toolkit]:
    host, keys, toolkits = sources.host, [release.key for release in releases], []
    pinned = host.pinned_releases("cuda")
    # A default that is new takes the place of an old one that leaves.
    replaced = "" if keys[0] in pinned or host.pinned_release("cuda") in keys else host.pinned_release("cuda")
    for release in releases:
        is_default = release is releases[0]
        toolkit, findings = cuda.cuda_toolkit(sources, release, replaced if is_default else "")
        exact = locked.get("cuda" if is_default else set_name("cuda", release.key))
        if exact and not any(name.startswith("cuda-nvcc") for name in exact):
            toolkit = replace(toolkit, compiler="", needs=())
        if is_default and max(len(keys), len(pinned)) > 1 and not set(pinned) <= set(keys):
            # What a dropped release shared with the others stays pinned.
            toolkit = replace(toolkit, members=(*toolkit.members, *several.shared_packages(host)))
        toolkits.append(toolkit)
        found.findings += findings
    return toolkits
