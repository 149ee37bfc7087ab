"""From settings and facts to the stack that a host should have, with every finding at once."""

from collections.abc import Mapping
from dataclasses import dataclass

from gpuprov.catalog.model import Catalog
from gpuprov.core.errors import InputError
from gpuprov.core.findings import Finding, blocker
from gpuprov.core.settings import Settings
from gpuprov.facts.model import Facts
from gpuprov.resolve.components import add_for_toolkits
from gpuprov.resolve.draft import Draft
from gpuprov.resolve.extras import add_extras, wants_amd_toolkit, wants_cdi_files
from gpuprov.resolve.host_findings import gpu_findings, platform_findings
from gpuprov.resolve.per_vendor import VendorConstraints, constraints_per_vendor
from gpuprov.resolve.vendor import add_driver_alone, add_toolkit
from gpuprov.vendors import distribution
from gpuprov.vendors.amd import toolkit as rocm
from gpuprov.vendors.constraints import TITLES, VENDORS
from gpuprov.vendors.host_state import HostState
from gpuprov.vendors.kernel_update import kernel_findings, kernel_update, with_kernel
from gpuprov.vendors.module_obstacles import obstacles_ahead
from gpuprov.vendors.nvidia import toolkit as cuda
from gpuprov.vendors.secure_boot import judge_secure_boot, module_signing
from gpuprov.vendors.sources import unconfirmed_keys
from gpuprov.vendors.stack import (
    AMD_CONTAINER_TOOLKIT,
    CDI_ROLE,
    CONTAINER_TOOLKIT,
    CUDA_EXTRAS,
    Component,
    Driver,
    Stack,
)


@dataclass(frozen=True)
class Resolution:
    stack: Stack
    findings: tuple[Finding, ...] = ()
    notes: tuple[str, ...] = ()
    """Short sentences for the plan, on choices that the user did not spell out."""
    skipped: str = ""
    """Why the request does not apply to this host; empty when it does."""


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
    """`locked` has a lock's packages, by role. `kernel` is the release to boot next; "" only holds it."""
    host = HostState(with_kernel(facts, kernel) if kernel else facts, catalog)
    draft = Draft(settings, host, remove, locked or {})
    try:
        request = constraints_per_vendor(settings, host, update, remove, draft.locked)
    except InputError as error:
        # Settings from a host or a lock have not been through check_settings.
        unknown = blocker("release-unknown", error.message, "Add it with a --catalog file.")
        return Resolution(draft.stack(), (unknown,))
    is_passed_over = request.skipped and not request.active and not wants_amd_toolkit(settings, host, remove)
    if is_passed_over and not remove and kernel is None:
        return Resolution(draft.stack(), skipped=_why_skipped(request, host))
    draft.findings += platform_findings(host)
    if any(finding.blocks for finding in draft.findings) and not host.system:
        return Resolution(draft.stack(), tuple(draft.findings))
    for constraints in request.active:
        draft.findings += gpu_findings(constraints)
        if constraints.version:
            add_toolkit(draft, constraints)
        else:
            add_driver_alone(draft, constraints)
    add_extras(draft, request)
    _add_removals(draft)
    add_for_toolkits(draft)
    if kernel is not None:
        _add_kernel(draft, facts, kernel)
    _add_signing(draft)
    for driver in draft.components.values():
        draft.findings += obstacles_ahead(host, driver) if isinstance(driver, Driver) else []
    sources = (source for each in draft.stack().sets.values() for source in each.sources)
    if unconfirmed := unconfirmed_keys(sources):
        return Resolution(Stack(versions=draft.versions), (*draft.findings, *unconfirmed))
    return Resolution(draft.stack(), tuple(dict.fromkeys(draft.findings)), tuple(draft.notes))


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


def _add_kernel(draft: Draft, present: Facts, release: str) -> None:
    if not draft.host.has_own_kernel:
        draft.notes.append("This system has no kernel of its own to update or hold.")
        return
    draft.components["kernel"] = update = kernel_update(draft.host, release, draft.components)
    draft.versions |= {"kernel": release} if release else {}
    draft.findings += kernel_findings(present, draft.host, update)


def _add_signing(draft: Draft) -> None:
    """Also judges Secure Boot, so that an untrusted key does not replace one that the host trusts."""
    if signing := module_signing(draft.settings, draft.host, draft.components):
        draft.components["module_signing"] = signing
        draft.findings += [verdict.finding() for verdict in judge_secure_boot(draft.host)]


def _add_removals(draft: Draft) -> None:
    if not draft.host.system or not draft.remove:
        return
    draft.removals |= {role: Component() for role in draft.remove}
    draft.removals |= rocm.amd_removals(draft.settings, draft.host, draft.host.system, draft.remove)
    if "cuda" in draft.remove:
        draft.removals["cuda"] = cuda.cuda_removal(draft.host)
        draft.findings += cuda.other_toolkits(draft.host, ())
    if draft.remove & {CONTAINER_TOOLKIT, "nvidia_driver"} and wants_cdi_files(draft.settings, draft.host):
        draft.removals[CDI_ROLE] = Component()
