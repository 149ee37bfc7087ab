"""From one vendor's selected releases to the components that a host gets for them."""

from collections.abc import Sequence
from dataclasses import replace

from gpuprov.catalog.rows import CudaRelease, RocmRelease, System
from gpuprov.resolve.draft import Draft
from gpuprov.resolve.selection import Selection
from gpuprov.vendors.amd import toolkit as rocm
from gpuprov.vendors.amd.diagnosis import skipped_devices
from gpuprov.vendors.amd.several import several_toolkits
from gpuprov.vendors.amd.sources import AmdSources
from gpuprov.vendors.constraints import TITLES
from gpuprov.vendors.modulefiles import toolkit_modules
from gpuprov.vendors.nvidia import several
from gpuprov.vendors.nvidia import toolkit as cuda
from gpuprov.vendors.nvidia.driver_packages import nvidia_driver
from gpuprov.vendors.nvidia.sources import NvidiaSources
from gpuprov.vendors.side_by_side import collisions, dropped_cudnn, dropped_sets, in_sets
from gpuprov.vendors.stack import Component, SideBySide, Toolkit, set_name


def _add_toolkits(draft: Draft, role: str, toolkits: Sequence[Toolkit]) -> None:
    draft.findings += collisions(role, toolkits)
    draft.components[role], *further = in_sets(role, toolkits) if len(toolkits) > 1 else toolkits
    draft.further += [(role, one) for one in further]


def add_rocm(draft: Draft, system: System, selection: Selection) -> None:
    settings, host, locked, lead = draft.settings, draft.host, draft.locked, selection.driver_release
    assert isinstance(lead, RocmRelease)
    lead_sources = AmdSources(settings, host, system, lead, is_one_of_several=len(selection.parts) > 1)
    draft.components["amd_driver"] = driver = rocm.amd_driver(lead_sources, selection.driver)
    each, overrides = [], []
    for constraints, candidate in selection.parts:
        assert isinstance(candidate.release, RocmRelease)
        each.append(replace(lead_sources, release=candidate.release))
        override, findings = rocm.gfx_override(constraints, candidate.release)
        overrides.append(override)
        draft.findings += findings + rocm.rocm_findings(each[-1])
    # If the names are the same alone as side by side, this also keeps the last release of several.
    if len(each) > 1 or (host.has_several("rocm") and not each[0].repository.versioned):
        _add_toolkits(
            draft, "rocm", several_toolkits(each, overrides, lead_sources, driver, locked.get("rocm", {}))
        )
    else:
        _add_toolkits(draft, "rocm", [rocm.rocm_toolkit(each[0], driver, overrides[0])])
    draft.findings += rocm.driver_findings(lead_sources, driver) + skipped_devices(host)


def add_cuda(draft: Draft, system: System, selection: Selection) -> None:
    settings, host, locked = draft.settings, draft.host, draft.locked
    sources = NvidiaSources(settings, host, system)
    releases = [release for release in selection.releases if isinstance(release, CudaRelease)]
    draft.components["nvidia_driver"] = nvidia_driver(sources, selection.driver)
    toolkits = _cuda_toolkits(draft, sources, releases)
    _add_toolkits(draft, "cuda", toolkits)
    if others := locked.get(cuda.OTHERS):
        draft.components[cuda.OTHERS] = cuda.locked_toolkits(sources, others)
    else:
        draft.findings += cuda.other_toolkits(host, [release.key for release in releases])
    for release, toolkit, (constraints, candidate) in zip(releases, toolkits, selection.parts, strict=True):
        if not candidate.cudnn.version:
            continue
        if constraints.unpacks_cudnn:
            library = several.unpacked_cudnn(sources, release, candidate.cudnn)
            draft.further.append(("unpacked_cudnn", library))
        else:
            draft.components["cudnn"] = library = cuda.cudnn_library(sources, release, candidate.cudnn)
        if len(releases) > 1:
            draft.cudnn_sets[release.key] = library.pin or "cudnn"
            draft.findings += several.cudnn_in_the_way(host, toolkit)
    if "cudnn" not in draft.components and host.is_pinned("cudnn"):
        draft.removals["cudnn"] = Component()
    if ("nccl" in settings.roles or host.is_pinned("nccl")) and "nccl" not in draft.remove:
        draft.components["nccl"] = several.nccl_for(sources, releases)


def _cuda_toolkits(draft: Draft, sources: NvidiaSources, releases: Sequence[CudaRelease]) -> list[Toolkit]:
    host, keys, toolkits = sources.host, [release.key for release in releases], []
    pinned = host.pinned_releases("cuda")
    # A newly installed default replaces the old default, if that one is dropped.
    replaced = "" if keys[0] in pinned or host.pinned_release("cuda") in keys else host.pinned_release("cuda")
    for release in releases:
        is_default = release is releases[0]
        toolkit, findings = cuda.cuda_toolkit(sources, release, replaced if is_default else "")
        exact = draft.locked.get("cuda" if is_default else set_name("cuda", release.key))
        if exact and not any(name.startswith("cuda-nvcc") for name in exact):
            toolkit = replace(toolkit, compiler="", needs=())
        if is_default and max(len(keys), len(pinned)) > 1 and not set(pinned) <= set(keys):
            # What a dropped release shared with the others stays pinned.
            toolkit = replace(toolkit, members=(*toolkit.members, *several.shared_packages(host)))
        toolkits.append(toolkit)
        draft.findings += findings
    return toolkits


def add_for_toolkits(draft: Draft) -> None:
    """Adds the side-by-side links and the module files for the toolkits that stay, arrive or leave."""
    host, stack = draft.host, draft.stack()
    toolkits = {
        role: stack.releases(role) for role in TITLES if role in stack.components or role in draft.removals
    }
    dropped = [one for role, wanted in toolkits.items() for one in dropped_sets(host, role, wanted)]
    if "cuda" in toolkits and (copies := dropped_cudnn(host, draft.cudnn_sets.values())):
        dropped += copies
        draft.removals |= {} if stack.cudnn else {"cudnn": Component()}
    links_cudnn = "cuda" in toolkits and bool(draft.cudnn_sets or several.LINKS in host.facts.files)
    if draft.further or dropped or links_cudnn:
        draft.components["side_by_side"] = SideBySide(
            dropped=tuple(dropped), cudnn_sets=draft.cudnn_sets, links_cudnn=links_cudnn
        )
    draft.components["toolkit_modules"], notes = toolkit_modules(draft.settings.modulefiles, host, toolkits)
    draft.notes += notes
