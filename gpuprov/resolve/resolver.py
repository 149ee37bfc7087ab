"""From settings and facts to the stack that a host should have, with every finding at once."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from gpuprov.catalog.model import Catalog
from gpuprov.catalog.rows import CudaRelease, Level, RocmRelease, System
from gpuprov.catalog.span import numbers
from gpuprov.core.errors import InputError
from gpuprov.core.findings import Finding, blocker
from gpuprov.core.settings import Settings
from gpuprov.facts.model import Facts
from gpuprov.resolve.choose import Candidate, is_installed
from gpuprov.resolve.components import Components, cuda_components, rocm_components
from gpuprov.resolve.conflict import nearest, smallest_conflict
from gpuprov.resolve.extras import (
    extras_findings,
    wants_amd_toolkit,
    wants_cdi_files,
    wants_container_toolkit,
)
from gpuprov.resolve.frameworks import Match
from gpuprov.resolve.host_findings import gpu_findings, platform_findings
from gpuprov.resolve.per_vendor import VendorConstraints, constraints_per_vendor
from gpuprov.resolve.selection import select
from gpuprov.resolve.wheels import plan_venv
from gpuprov.vendors import distribution
from gpuprov.vendors.amd import containers as amd_containers
from gpuprov.vendors.amd import toolkit as rocm_stack
from gpuprov.vendors.amd.diagnosis import skipped_devices
from gpuprov.vendors.amd.sources import AmdSources
from gpuprov.vendors.constraints import ALSO, DRIVERS, TITLES, VENDORS, Constraints
from gpuprov.vendors.hardware import narrow_alike
from gpuprov.vendors.host_state import HostState
from gpuprov.vendors.kernel_update import kernel_findings, kernel_update, with_kernel
from gpuprov.vendors.module_obstacles import obstacles_ahead
from gpuprov.vendors.modulefiles import toolkit_modules
from gpuprov.vendors.nvidia import toolkit as cuda_stack
from gpuprov.vendors.nvidia.driver import choose_nvidia_driver
from gpuprov.vendors.nvidia.driver_packages import nvidia_driver
from gpuprov.vendors.nvidia.several import LINKS
from gpuprov.vendors.nvidia.sources import NvidiaSources
from gpuprov.vendors.nvidia.toolkit import other_toolkits, unseen_roles
from gpuprov.vendors.secure_boot import judge_secure_boot, module_signing
from gpuprov.vendors.side_by_side import dropped_cudnn, dropped_sets
from gpuprov.vendors.sources import unconfirmed_keys
from gpuprov.vendors.stack import (
    AMD_CDI_ROLE,
    AMD_CONTAINER_TOOLKIT,
    CDI_ROLE,
    CONTAINER_TOOLKIT,
    CUDA_EXTRAS,
    Component,
    Driver,
    SideBySide,
    Stack,
    Venv,
)
from gpuprov.vendors.support import what_is_published
from gpuprov.vendors.verdict import DriverChoice


@dataclass(frozen=True)
class Resolution:
    stack: Stack
    findings: tuple[Finding, ...] = ()
    notes: tuple[str, ...] = ()
    """Short sentences for the plan, on choices that the user did not spell out."""
    skipped: str = ""
    """Why the request does not apply to this host; empty when it does."""


ROLES = (
    "kernel",
    "amd_driver",
    "rocm",
    "nvidia_driver",
    "module_signing",
    "cuda",
    cuda_stack.OTHERS,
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


def resolve(
    settings: Settings,
    facts: Facts,
    catalog: Catalog,
    *,
    update: bool = False,
    remove: frozenset[str] = frozenset(),
    locked: Mapping[str, Mapping[str, str]] | None = None,
    kernel: str | None = None,
) -> Resolution:
    """`locked` has a lock's exact packages, by role. `kernel` is to boot next; empty, it is only held."""
    host = HostState(with_kernel(facts, kernel) if kernel else facts, catalog)
    builder = _Builder(settings, host, remove, locked or {})
    try:
        request = constraints_per_vendor(settings, host, update, remove, builder.locked)
    except InputError as error:
        # Settings from a host or a lock have not been through check_settings.
        unknown = blocker("release-unknown", error.message, "Add it with a --catalog file.")
        return Resolution(builder.stack(), (unknown,))
    is_passed_over = request.skipped and not request.active and not wants_amd_toolkit(settings, host, remove)
    if is_passed_over and not remove and kernel is None:
        return Resolution(builder.stack(), skipped=_why_skipped(request, host))
    builder.findings += platform_findings(host)
    if any(finding.blocks for finding in builder.findings) and not host.system:
        return Resolution(builder.stack(), tuple(builder.findings))
    for constraints in request.active:
        builder.findings += gpu_findings(constraints)
        if constraints.version:
            builder.add_toolkit(constraints)
        else:
            builder.add_driver_alone(constraints)
    builder.add_extras(request)
    builder.add_removals()
    builder.add_for_toolkits()
    if kernel is not None:
        builder.add_kernel(facts, kernel)
    builder.add_signing()
    for driver in builder.components.values():
        builder.findings += obstacles_ahead(host, driver) if isinstance(driver, Driver) else []
    sources = (source for each in builder.stack().sets.values() for source in each.sources)
    if unconfirmed := unconfirmed_keys(sources):
        return Resolution(Stack(versions=builder.versions), (*builder.findings, *unconfirmed))
    return Resolution(builder.stack(), tuple(dict.fromkeys(builder.findings)), tuple(builder.notes))


def removal_roles(what: str, settings: Settings, facts: Facts, catalog: Catalog) -> frozenset[str]:
    """The roles that `remove` runs. It takes off any ROCm, but of CUDA only what gpuprov installed."""
    if what == "rocm":
        drivers = (
            ["amd_driver"]
            if settings.amd_driver != "keep" and HostState(facts, catalog).has_own_kernel
            else []
        )
        extras = {AMD_CONTAINER_TOOLKIT} & facts.sets.keys()
        return frozenset(["rocm", distribution.ROLE, *drivers, *extras])
    roles = ["cudnn", *CUDA_EXTRAS, *(["nvidia_driver"] if settings.nvidia_driver != "keep" else [])]
    return frozenset(["cuda", *(role for role in roles if role in facts.sets)])


def _why_skipped(request: VendorConstraints, host: HostState) -> str:
    toolkit = request.skipped[0]
    vendor = host.catalog.vendors[VENDORS[toolkit]].title
    cards = ", ".join(dict.fromkeys(gpu.name for gpu in host.gpus))
    if host.facts.stated:
        (other,) = TITLES.keys() - {toolkit}
        return f"{TITLES[toolkit]} is for {vendor}'s GPUs; the {cards} takes --{other}"
    return f"{TITLES[toolkit]} is for {vendor}'s GPUs, and this host has only: {cards}"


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


@dataclass
class _Builder:
    """Collects a Stack and its findings. With no system, as in `explain`, there are only versions."""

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

    def add_toolkit(self, constraints: Constraints) -> None:
        selection, toolkit = select(constraints, self.locked), constraints.toolkit
        (_, candidate), *others = selection.parts
        release, asked = candidate.release, getattr(self.settings, toolkit)
        self.findings += [finding for part in selection.parts for finding in _findings_of(*part)]
        has_toolkit = self.settings.profile != "driver"
        if has_toolkit:
            self.versions[toolkit] = release.name
            self.versions |= (
                {ALSO[toolkit]: ",".join(one.release.name for _, one in others)} if others else {}
            )
        if constraints.version != release.key:
            why = "it is installed and fits" if is_installed(constraints, release) else "it fits best"
            self.notes += [f"{constraints.title(release)} is chosen: {why}."] if candidate.works else []
        elif isinstance(release, RocmRelease) and asked != release.key and not others:
            self.notes.append(f"ROCm {asked} means {release.key}.")
        self._note_driver(constraints, selection.driver)
        if candidate.cudnn.version:
            self.versions["cudnn"] = candidate.cudnn.version
        for match in candidate.frameworks.matches:
            self.versions[match.spec.framework.key] = max(match.build.version, match.spec.version, key=len)
            self.matches.append((toolkit, match))
        self.python = self.python or candidate.frameworks.python
        verdicts = (verdict for _, one in selection.parts for verdict in one.verdicts)
        system = self.host.system
        if not system or any(
            verdict.subject == "os" and verdict.level is Level.BROKEN for verdict in verdicts
        ):
            return
        if not has_toolkit:
            self._add_driver_for(selection.driver_release, selection.driver)
        elif toolkit == "rocm":
            self._add(rocm_components(self.settings, system, selection, self.locked))
        else:
            self._add(cuda_components(self.settings, system, selection, self.locked, self.remove))

    def _add(self, found: Components) -> None:
        self.components |= found.defaults
        self.further += found.further
        self.cudnn_sets |= found.cudnn_sets
        self.removals |= found.removals
        self.findings += found.findings

    def add_driver_alone(self, constraints: Constraints) -> None:
        if constraints.toolkit == "rocm":
            self._add_known_amd_driver(constraints)
            return
        staying = (
            "" if "cuda" in self.remove else max(self.host.pinned_releases("cuda"), key=numbers, default="")
        )
        choice = choose_nvidia_driver(constraints, self.host.catalog.cuda.get(staying))
        self.findings += [
            verdict.finding("Use --nvidia-driver auto.") for verdict in choice.verdicts if verdict.code
        ]
        self._note_driver(constraints, choice)
        if self.host.system:
            sources = NvidiaSources(self.settings, self.host, self.host.system)
            self.components["nvidia_driver"] = nvidia_driver(sources, choice)

    def _add_known_amd_driver(self, constraints: Constraints) -> None:
        host = self.host
        release = rocm_stack.release_of_driver(host, self.locked.get("amd_driver", {}))
        if release and host.system and constraints.driver == "dkms":
            sources = AmdSources(self.settings, host, host.system, release)
            self.components["amd_driver"] = rocm_stack.amd_driver(sources, DriverChoice(mode="dkms"))
            self.versions["amd_driver"] = "dkms"
        else:
            message = "AMD's driver is chosen with a ROCm release, and none is asked for or installed."
            self.findings.append(blocker("toolkit-missing", message, "Add --rocm VERSION or --rocm auto."))

    def _add_driver_for(self, release: RocmRelease | CudaRelease, choice: DriverChoice) -> None:
        """The profile `driver`. What gpuprov installed of the toolkit leaves."""
        host = self.host
        if not host.system:
            return
        if isinstance(release, RocmRelease):
            sources = AmdSources(self.settings, host, host.system, release)
            self.components["amd_driver"] = driver = rocm_stack.amd_driver(sources, choice)
            self.findings += rocm_stack.driver_findings(sources, driver) + skipped_devices(host)
            leaving: dict[str, Component] = {"rocm": rocm_stack.own_rocm_removal(host)}
        else:
            self.components["nvidia_driver"] = nvidia_driver(
                NvidiaSources(self.settings, host, host.system), choice
            )
            leaving = {"cuda": cuda_stack.cuda_removal(host), "cudnn": Component(), "nccl": Component()}
        self.removals |= {role: removal for role, removal in leaving.items() if role in host.facts.sets}

    def _note_driver(self, constraints: Constraints, choice: DriverChoice) -> None:
        if choice.mode:
            self.versions[DRIVERS[constraints.toolkit]] = choice.version or choice.mode
        if constraints.driver == "auto" or not self.host.has_own_kernel:
            self.notes += [f"{verdict.text}." for verdict in choice.verdicts if not verdict.code]
        if constraints.gpus and not self.host.has_own_kernel:
            self.notes.append("This system has no kernel of its own, so it gets no driver.")

    def add_extras(self, request: VendorConstraints) -> None:
        settings, system = self.settings, self.host.system
        self.findings += extras_findings(settings, request, self.host, self.remove)
        if system and "nvidia_driver" in self.components:
            self.findings += unseen_roles(self.host, settings.roles)
            if CONTAINER_TOOLKIT not in self.remove:
                self._add_for_containers(NvidiaSources(settings, self.host, system))
        if system:
            self._add_for_amd_containers(system)
        if system and self.components:
            self.further_roles.update(
                role for _, match in self.matches for role in match.spec.framework.roles
            )
        if settings.venv and system and self.python and self.matches and "venv" not in self.remove:
            self.venv = plan_venv(settings, self.host, system, self.python, self.matches)
            self.notes += [
                f"Whether {match.title} has a wheel for Python {self.python} is unconfirmed."
                for _, match in self.matches
                if "python" in match.build.unconfirmed
            ]
        elif settings.venv and not settings.framework and request.active:
            self.notes.append("No framework is named, so the venv is only checked.")

    def _add_for_containers(self, sources: NvidiaSources) -> None:
        if wants_container_toolkit(self.settings, self.host):
            self.components[CONTAINER_TOOLKIT] = cuda_stack.container_toolkit(sources)
        if wants_cdi_files(self.settings, self.host):
            self.further_roles.add(CDI_ROLE)

    def _add_for_amd_containers(self, system: System) -> None:
        settings, host = self.settings, self.host
        if is_wanted := wants_amd_toolkit(settings, host, self.remove):
            self.findings += amd_containers.container_findings(settings, host, system)
            self.components[AMD_CONTAINER_TOOLKIT] = amd_containers.container_toolkit(settings, host, system)
        elif AMD_CONTAINER_TOOLKIT in set(settings.roles) - self.remove:
            self.notes.append("This host has no GPU of AMD's, so it does not get AMD's container toolkit.")
        if not (is_wanted or amd_containers.has_container_toolkit(host)) or not host.has_own_kernel:
            return
        if self.remove & {AMD_CONTAINER_TOOLKIT, distribution.ROLE}:
            self.removals[AMD_CDI_ROLE] = Component()
        elif is_wanted or "amd_driver" in self.components:
            self.further_roles.add(AMD_CDI_ROLE)

    def add_for_toolkits(self) -> None:
        """What goes with whichever toolkits stay, arrive or leave."""
        host, stack = self.host, self.stack()
        toolkits = {
            role: stack.releases(role) for role in TITLES if role in stack.components or role in self.removals
        }
        dropped = [one for role, wanted in toolkits.items() for one in dropped_sets(host, role, wanted)]
        if "cuda" in toolkits and (copies := dropped_cudnn(host, self.cudnn_sets.values())):
            dropped += copies
            self.removals |= {} if stack.cudnn else {"cudnn": Component()}
        links_cudnn = "cuda" in toolkits and bool(self.cudnn_sets or LINKS in host.facts.files)
        if self.further or dropped or links_cudnn:
            self.components["side_by_side"] = SideBySide(
                dropped=tuple(dropped), cudnn_sets=self.cudnn_sets, links_cudnn=links_cudnn
            )
        self.components["toolkit_modules"], notes = toolkit_modules(self.settings.modulefiles, host, toolkits)
        self.notes += notes

    def add_kernel(self, present: Facts, release: str) -> None:
        if not self.host.has_own_kernel:
            self.notes.append("This system has no kernel of its own to update or hold.")
            return
        self.components["kernel"] = update = kernel_update(self.host, release, self.components)
        self.versions |= {"kernel": release} if release else {}
        self.findings += kernel_findings(present, self.host, update)

    def add_signing(self) -> None:
        """A key that the host does not trust must not take the place of one that it does."""
        if signing := module_signing(self.settings, self.host, self.components):
            self.components["module_signing"] = signing
            self.findings += [verdict.finding() for verdict in judge_secure_boot(self.host)]

    def add_removals(self) -> None:
        if not self.host.system or not self.remove:
            return
        self.removals |= {role: Component() for role in self.remove}
        self.removals |= rocm_stack.amd_removals(self.settings, self.host, self.host.system, self.remove)
        if "cuda" in self.remove:
            self.removals["cuda"] = cuda_stack.cuda_removal(self.host)
            self.findings += other_toolkits(self.host, ())
        if self.remove & {CONTAINER_TOOLKIT, "nvidia_driver"} and wants_cdi_files(self.settings, self.host):
            self.removals[CDI_ROLE] = Component()
