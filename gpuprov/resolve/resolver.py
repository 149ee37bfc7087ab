"""From settings and facts to the stack that a host should have, with every finding at once."""

from dataclasses import dataclass, field, replace
from typing import Any

from gpuprov.catalog.model import Catalog, CudaRelease, Level, RocmRelease
from gpuprov.core.errors import InputError
from gpuprov.core.findings import Finding, blocker
from gpuprov.core.settings import Settings
from gpuprov.facts.model import Facts
from gpuprov.resolve.choose import Option, choose, is_installed
from gpuprov.resolve.conflict import nearest, smallest_conflict
from gpuprov.resolve.frameworks import Match
from gpuprov.resolve.host_findings import (
    gpu_findings,
    other_toolkits,
    platform_findings,
    skipped_devices,
    unseen_roles,
)
from gpuprov.resolve.request import CUDA_EXTRAS, Request, read_request
from gpuprov.resolve.wheels import plan_venv
from gpuprov.vendors import distribution
from gpuprov.vendors.amd import toolkit as rocm_stack
from gpuprov.vendors.demands import DRIVERS, TITLES, VENDORS, Demands, DriverChoice
from gpuprov.vendors.fit import what_is_published
from gpuprov.vendors.hardware import with_alike_for
from gpuprov.vendors.host import Host
from gpuprov.vendors.nvidia import toolkit as cuda_stack
from gpuprov.vendors.nvidia.driver import choose_nvidia_driver
from gpuprov.vendors.nvidia.driver_packages import nvidia_driver
from gpuprov.vendors.stack import Resolution, Selection, Stack

ROLES = ("amd_driver", "rocm", "nvidia_driver", "cuda", "cudnn", *CUDA_EXTRAS, "legacy_libs", "venv")


def resolve(
    settings: Settings,
    facts: Facts,
    catalog: Catalog,
    *,
    update: bool = False,
    remove: frozenset[str] = frozenset(),
) -> Resolution:
    host = Host(facts, catalog)
    draft = _Draft(settings, host, remove)
    try:
        request = read_request(settings, host, update, remove)
    except InputError as error:
        # Settings from a host or a lock have not been through check_settings.
        unknown = blocker("release-unknown", error.message, "Add it with a --catalog file.")
        return Resolution(draft.stack(), (unknown,))
    if request.passed_over and not request.demands and not remove:
        return Resolution(draft.stack(), skipped=_why_skipped(request, host))
    draft.findings += platform_findings(host)
    if any(finding.blocks for finding in draft.findings) and not host.system:
        return Resolution(draft.stack(), tuple(draft.findings))
    for demands in request.demands:
        draft.findings += gpu_findings(demands)
        if demands.version:
            draft.add_toolkit(demands)
        else:
            draft.add_driver_alone(demands)
    draft.add_extras(request)
    draft.add_removals()
    return Resolution(draft.stack(), tuple(dict.fromkeys(draft.findings)), tuple(draft.notes))


def removal_roles(what: str, settings: Settings, facts: Facts, catalog: Catalog) -> frozenset[str]:
    """ROCm leaves whoever installed it; of CUDA only what gpuprov installed."""
    if what == "rocm":
        drivers = (
            ["amd_driver"] if settings.amd_driver != "keep" and Host(facts, catalog).has_own_kernel else []
        )
        return frozenset(["rocm", distribution.ROLE, *drivers])
    roles = ["cudnn", *CUDA_EXTRAS, *(["nvidia_driver"] if settings.nvidia_driver != "keep" else [])]
    return frozenset(["cuda", *(role for role in roles if role in facts.sets)])


def _why_skipped(request: Request, host: Host) -> str:
    toolkit = request.passed_over[0]
    vendor = host.catalog.vendors[VENDORS[toolkit]].title
    cards = ", ".join(dict.fromkeys(gpu.name for gpu in host.gpus))
    if host.facts.stated:
        (other,) = TITLES.keys() - {toolkit}
        return f"{TITLES[toolkit]} is for {vendor}'s GPUs; the {cards} takes --{other}"
    return f"{TITLES[toolkit]} is for {vendor}'s GPUs, and this host has only: {cards}"


def _findings_of(demands: Demands, option: Option) -> list[Finding]:
    way_out = conflict = ""
    if any(verdict.level is Level.BROKEN and not verdict.remedy for verdict in option.verdicts):
        found = nearest(demands)
        way_out = found.sentence if found else "No other request in the catalog suits this host either."
        if demands.version != option.release.key:
            conflict = f" No other {TITLES[demands.toolkit]} fits: {'; '.join(smallest_conflict(demands))}."
    findings = []
    for verdict in filter(lambda verdict: verdict.code, option.verdicts):
        finding = verdict.finding(way_out)
        if finding.blocks and verdict.subject == "os" and demands.system:
            published = what_is_published(demands, demands.system, option.release)
            finding = replace(finding, remedy=f"{published} {way_out}")
        if finding.blocks and conflict:
            finding, conflict = replace(finding, message=finding.message + conflict), ""
        findings.append(finding)
    return findings


@dataclass
class _Draft:
    """A stack in the making. Without a system, as in `explain`, it gets versions but no components."""

    settings: Settings
    host: Host
    remove: frozenset[str]
    components: dict[str, Any] = field(default_factory=dict)
    further_roles: set[str] = field(default_factory=set)
    removals: dict[str, Selection] = field(default_factory=dict)
    versions: dict[str, str] = field(default_factory=dict)
    findings: list[Finding] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    matches: list[tuple[str, Match]] = field(default_factory=list)
    python: str = ""

    def stack(self) -> Stack:
        host, system = self.host, self.host.system
        components = {role: component for role, component in self.components.items() if component}
        driver = self.versions.get("nvidia_driver", "")
        return Stack(
            os=system.key if system else "",
            os_releases=system.releases if system else (),
            manager=system.manager if system else host.facts.manager,
            gpus=tuple(with_alike_for(driver, gpu, host.catalog) for gpu in host.gpus),
            roles=tuple(role for role in ROLES if role in components or role in self.further_roles),
            removals={role: self.removals[role] for role in reversed(ROLES) if role in self.removals},
            versions=self.versions,
            **components,
        )

    def add_toolkit(self, demands: Demands) -> None:
        option = choose(demands)
        release, asked = option.release, getattr(self.settings, demands.toolkit)
        self.findings += _findings_of(demands, option)
        self.versions[demands.toolkit] = release.name
        if demands.version != release.key:
            why = "it is installed and fits" if is_installed(demands, release) else "it fits best"
            self.notes += [f"{demands.title(release)} is chosen: {why}."] if option.works else []
        elif isinstance(release, RocmRelease) and asked != release.key:
            self.notes.append(f"ROCm {asked} means {release.key}.")
        self._note_driver(demands, option.driver)
        if option.cudnn.version:
            self.versions["cudnn"] = option.cudnn.version
        for match in option.frameworks.matches:
            self.versions[match.wish.framework.key] = max(match.build.version, match.wish.version, key=len)
            self.matches.append((demands.toolkit, match))
        self.python = self.python or option.frameworks.python
        if any(verdict.subject == "os" and verdict.level is Level.BROKEN for verdict in option.verdicts):
            return
        if isinstance(release, RocmRelease):
            self._add_rocm(demands, release, option)
        else:
            self._add_cuda(release, option)

    def add_driver_alone(self, demands: Demands) -> None:
        if demands.toolkit == "rocm":
            message = "AMD's driver is chosen with a ROCm release, and none is asked for or installed."
            self.findings.append(blocker("toolkit-missing", message, "Add --rocm VERSION or --rocm auto."))
            return
        staying = "" if "cuda" in self.remove else self.host.pinned_release("cuda")
        choice = choose_nvidia_driver(demands, self.host.catalog.cuda.get(staying))
        self.findings += [
            verdict.finding("Use --nvidia-driver auto.") for verdict in choice.verdicts if verdict.code
        ]
        self._note_driver(demands, choice)
        if self.host.system:
            sources = cuda_stack.NvidiaSources(self.settings, self.host, self.host.system)
            self.components["nvidia_driver"] = nvidia_driver(sources, choice)

    def _note_driver(self, demands: Demands, choice: DriverChoice) -> None:
        if choice.mode:
            self.versions[DRIVERS[demands.toolkit]] = choice.version or choice.mode
        if demands.driver == "auto" or not self.host.has_own_kernel:
            self.notes += [f"{verdict.text}." for verdict in choice.verdicts if not verdict.code]
        if demands.gpus and not self.host.has_own_kernel:
            self.notes.append("This system has no kernel of its own, so it gets no driver.")

    def _add_rocm(self, demands: Demands, release: RocmRelease, option: Option) -> None:
        if not self.host.system:
            return
        sources = rocm_stack.AmdSources(self.settings, self.host, self.host.system, release)
        driver = rocm_stack.amd_driver(sources, option.driver)
        override, findings = rocm_stack.gfx_override(demands, release)
        self.components |= {"amd_driver": driver, "rocm": rocm_stack.rocm_toolkit(sources, driver, override)}
        self.findings += findings + rocm_stack.el_minor_findings(sources, driver) + skipped_devices(self.host)
        self.findings += rocm_stack.firmware_findings(sources, driver)

    def _add_cuda(self, release: CudaRelease, option: Option) -> None:
        host = self.host
        if not host.system:
            return
        sources = cuda_stack.NvidiaSources(self.settings, host, host.system)
        self.components["nvidia_driver"] = nvidia_driver(sources, option.driver)
        self.components["cuda"], findings = cuda_stack.cuda_toolkit(sources, release)
        self.findings += (
            findings + other_toolkits(host, release.key) + unseen_roles(host, self.settings.roles)
        )
        if option.cudnn.version:
            self.components["cudnn"] = cuda_stack.cudnn_library(sources, release, option.cudnn)
        elif host.is_pinned("cudnn"):
            self.removals["cudnn"] = Selection()
        if ("nccl" in self.settings.roles or host.is_pinned("nccl")) and "nccl" not in self.remove:
            self.components["nccl"] = cuda_stack.nccl_library(sources, release)

    def add_extras(self, request: Request) -> None:
        settings, system = self.settings, self.host.system
        cuda = next((demands for demands in request.demands if demands.toolkit == "cuda"), None)
        is_amd_host = bool(self.host.gpus) and not self.host.gpus_of("nvidia")
        for role in sorted(set(settings.roles).intersection(CUDA_EXTRAS) - self.remove):
            if not (cuda and cuda.version) and not (is_amd_host and request.demands):
                message = f"The role {role} goes with CUDA, and none is asked for or installed."
                self.findings.append(
                    blocker("toolkit-missing", message, "Add --cuda VERSION or --cuda auto.")
                )
            elif role == "nvidia_container_toolkit" and system and "cuda" in self.components:
                sources = cuda_stack.NvidiaSources(settings, self.host, system)
                self.components[role] = cuda_stack.container_toolkit(sources)
        if system and self.components:
            self.further_roles.update(
                role for _, match in self.matches for role in match.wish.framework.roles
            )
        if settings.venv and system and self.python and self.matches and "venv" not in self.remove:
            self.components["venv"] = plan_venv(settings, self.host, system, self.python, self.matches)
            self.notes += [
                f"Whether {match.title} has a wheel for Python {self.python} is unconfirmed."
                for _, match in self.matches
                if "python" in match.build.unconfirmed
            ]
        elif settings.venv and not settings.framework and request.demands:
            self.notes.append("No framework is named, so the venv is only checked.")

    def add_removals(self) -> None:
        if not self.host.system or not self.remove:
            return
        self.removals |= {role: Selection() for role in self.remove}
        self.removals |= rocm_stack.amd_removals(self.settings, self.host, self.host.system, self.remove)
        if "cuda" in self.remove:
            self.findings += other_toolkits(self.host, "")
