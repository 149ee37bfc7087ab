"""Adds one vendor's toolkits and driver to the draft, with the findings on them."""

from dataclasses import replace

from gpuprov.catalog.rows import CudaRelease, Level, RocmRelease
from gpuprov.catalog.span import numbers
from gpuprov.core.findings import Finding, blocker
from gpuprov.resolve.choose import Candidate, is_installed
from gpuprov.resolve.components import add_cuda, add_rocm
from gpuprov.resolve.conflict import nearest, smallest_conflict
from gpuprov.resolve.draft import Draft
from gpuprov.resolve.selection import select
from gpuprov.vendors.amd import toolkit as rocm
from gpuprov.vendors.amd.diagnosis import skipped_devices
from gpuprov.vendors.amd.sources import AmdSources
from gpuprov.vendors.constraints import ALSO, DRIVERS, TITLES, Constraints
from gpuprov.vendors.nvidia import toolkit as cuda
from gpuprov.vendors.nvidia.driver import choose_nvidia_driver
from gpuprov.vendors.nvidia.driver_packages import nvidia_driver
from gpuprov.vendors.nvidia.sources import NvidiaSources
from gpuprov.vendors.stack import Component
from gpuprov.vendors.support import what_is_published
from gpuprov.vendors.verdict import DriverChoice


def add_toolkit(draft: Draft, constraints: Constraints) -> None:
    selection, toolkit = select(constraints, draft.locked), constraints.toolkit
    (_, candidate), *others = selection.parts
    release, asked = candidate.release, getattr(draft.settings, toolkit)
    draft.findings += [finding for part in selection.parts for finding in _findings_of(*part)]
    has_toolkit = draft.settings.profile != "driver"
    if has_toolkit:
        draft.versions[toolkit] = release.name
        draft.versions |= {ALSO[toolkit]: ",".join(one.release.name for _, one in others)} if others else {}
    if constraints.version != release.key:
        why = "it is installed and fits" if is_installed(constraints, release) else "it fits best"
        draft.notes += [f"{constraints.title(release)} is chosen: {why}."] if candidate.works else []
    elif isinstance(release, RocmRelease) and asked != release.key and not others:
        draft.notes.append(f"ROCm {asked} means {release.key}.")
    _note_driver(draft, constraints, selection.driver)
    if candidate.cudnn.version:
        draft.versions["cudnn"] = candidate.cudnn.version
    for match in candidate.frameworks.matches:
        draft.versions[match.spec.framework.key] = max(match.build.version, match.spec.version, key=len)
        draft.matches.append((toolkit, match))
    draft.python = draft.python or candidate.frameworks.python
    verdicts = (verdict for _, one in selection.parts for verdict in one.verdicts)
    system = draft.host.system
    if not system or any(verdict.subject == "os" and verdict.level is Level.BROKEN for verdict in verdicts):
        return
    if not has_toolkit:
        _add_driver_for(draft, selection.driver_release, selection.driver)
    elif toolkit == "rocm":
        add_rocm(draft, system, selection)
    else:
        add_cuda(draft, system, selection)


def add_driver_alone(draft: Draft, constraints: Constraints) -> None:
    if constraints.toolkit == "rocm":
        _add_known_amd_driver(draft, constraints)
        return
    staying = (
        "" if "cuda" in draft.remove else max(draft.host.pinned_releases("cuda"), key=numbers, default="")
    )
    choice = choose_nvidia_driver(constraints, draft.host.catalog.cuda.get(staying))
    draft.findings += [
        verdict.finding("Use --nvidia-driver auto.") for verdict in choice.verdicts if verdict.code
    ]
    _note_driver(draft, constraints, choice)
    if draft.host.system:
        sources = NvidiaSources(draft.settings, draft.host, draft.host.system)
        draft.components["nvidia_driver"] = nvidia_driver(sources, choice)


def _add_known_amd_driver(draft: Draft, constraints: Constraints) -> None:
    host = draft.host
    release = rocm.release_of_driver(host, draft.locked.get("amd_driver", {}))
    if release and host.system and constraints.driver == "dkms":
        sources = AmdSources(draft.settings, host, host.system, release)
        draft.components["amd_driver"] = rocm.amd_driver(sources, DriverChoice(mode="dkms"))
        draft.versions["amd_driver"] = "dkms"
    else:
        message = "AMD's driver is chosen with a ROCm release, and none is asked for or installed."
        draft.findings.append(blocker("toolkit-missing", message, "Add --rocm VERSION or --rocm auto."))


def _add_driver_for(draft: Draft, release: RocmRelease | CudaRelease, choice: DriverChoice) -> None:
    """Adds only the driver, for the profile `driver`, and removes gpuprov's packages of the toolkit."""
    host = draft.host
    if not host.system:
        return
    if isinstance(release, RocmRelease):
        sources = AmdSources(draft.settings, host, host.system, release)
        draft.components["amd_driver"] = driver = rocm.amd_driver(sources, choice)
        draft.findings += rocm.driver_findings(sources, driver) + skipped_devices(host)
        leaving: dict[str, Component] = {"rocm": rocm.own_rocm_removal(host)}
    else:
        draft.components["nvidia_driver"] = nvidia_driver(
            NvidiaSources(draft.settings, host, host.system), choice
        )
        leaving = {"cuda": cuda.cuda_removal(host), "cudnn": Component(), "nccl": Component()}
    draft.removals |= {role: removal for role, removal in leaving.items() if role in host.facts.sets}


def _note_driver(draft: Draft, constraints: Constraints, choice: DriverChoice) -> None:
    if choice.mode:
        draft.versions[DRIVERS[constraints.toolkit]] = choice.version or choice.mode
    if constraints.driver == "auto" or not draft.host.has_own_kernel:
        draft.notes += [f"{verdict.text}." for verdict in choice.verdicts if not verdict.code]
    if constraints.gpus and not draft.host.has_own_kernel:
        draft.notes.append("This system has no kernel of its own, so it gets no driver.")


def _findings_of(constraints: Constraints, candidate: Candidate) -> list[Finding]:
    alternative = conflict = ""
    if any(verdict.level is Level.BROKEN and not verdict.remedy for verdict in candidate.verdicts):
        found = nearest(constraints)
        alternative = found.sentence if found else "No other request in the catalog suits this host either."
        if constraints.version != candidate.release.key:
            conflict = (
                f" No other {TITLES[constraints.toolkit]} fits: {'; '.join(smallest_conflict(constraints))}."
            )
    findings = []
    for verdict in filter(lambda verdict: verdict.code, candidate.verdicts):
        finding = verdict.finding(alternative)
        if finding.blocks and verdict.subject == "os" and constraints.system:
            published = what_is_published(constraints, constraints.system, candidate.release)
            finding = replace(finding, remedy=f"{published} {alternative}")
        if finding.blocks and conflict:
            finding, conflict = replace(finding, message=finding.message + conflict), ""
        findings.append(finding)
    return findings
