"""What comes beside a toolkit: NCCL, the container toolkits and the venv."""

from collections.abc import Collection, Iterator

from gpuprov.catalog.rows import System
from gpuprov.core.findings import Finding, blocker
from gpuprov.core.settings import Settings
from gpuprov.resolve.draft import Draft
from gpuprov.resolve.per_vendor import VendorConstraints
from gpuprov.resolve.wheels import plan_venv
from gpuprov.vendors import distribution
from gpuprov.vendors.amd import containers as amd_containers
from gpuprov.vendors.host_state import HostState
from gpuprov.vendors.nvidia.sources import NvidiaSources
from gpuprov.vendors.nvidia.toolkit import container_toolkit, unseen_roles
from gpuprov.vendors.stack import AMD_CDI_ROLE, AMD_CONTAINER_TOOLKIT, CDI_ROLE, CONTAINER_TOOLKIT, Component


def add_extras(draft: Draft, request: VendorConstraints) -> None:
    settings, system = draft.settings, draft.host.system
    draft.findings += _findings(settings, request, draft.host, draft.remove)
    if system and "nvidia_driver" in draft.components:
        draft.findings += unseen_roles(draft.host, settings.roles)
        if CONTAINER_TOOLKIT not in draft.remove:
            _add_for_nvidia_containers(draft, NvidiaSources(settings, draft.host, system))
    if system:
        _add_for_amd_containers(draft, system)
    if system and draft.components:
        draft.further_roles.update(role for _, match in draft.matches for role in match.spec.framework.roles)
    if settings.venv and system and draft.python and draft.matches and "venv" not in draft.remove:
        draft.venv = plan_venv(settings, draft.host, system, draft.python, draft.matches)
        draft.notes += [
            f"Whether {match.title} has a wheel for Python {draft.python} is unconfirmed."
            for _, match in draft.matches
            if "python" in match.build.unconfirmed
        ]
    elif settings.venv and not settings.framework and request.active:
        draft.notes.append("No framework is named, so the venv is only checked.")


def _add_for_nvidia_containers(draft: Draft, sources: NvidiaSources) -> None:
    if _wants_nvidia_toolkit(draft.settings, draft.host):
        draft.components[CONTAINER_TOOLKIT] = container_toolkit(sources)
    if wants_cdi_files(draft.settings, draft.host):
        draft.further_roles.add(CDI_ROLE)


def _add_for_amd_containers(draft: Draft, system: System) -> None:
    settings, host = draft.settings, draft.host
    if is_wanted := wants_amd_toolkit(settings, host, draft.remove):
        draft.findings += amd_containers.container_findings(settings, host, system)
        draft.components[AMD_CONTAINER_TOOLKIT] = amd_containers.container_toolkit(settings, host, system)
    elif AMD_CONTAINER_TOOLKIT in set(settings.roles) - draft.remove:
        draft.notes.append("This host has no GPU of AMD's, so it does not get AMD's container toolkit.")
    if not (is_wanted or amd_containers.has_container_toolkit(host)) or not host.has_own_kernel:
        return
    if draft.remove & {AMD_CONTAINER_TOOLKIT, distribution.ROLE}:
        draft.removals[AMD_CDI_ROLE] = Component()
    elif is_wanted or "amd_driver" in draft.components:
        draft.further_roles.add(AMD_CDI_ROLE)


def _findings(
    settings: Settings, request: VendorConstraints, host: HostState, remove: Collection[str]
) -> Iterator[Finding]:
    """Blockers for an extra that is asked for without the toolkit that it needs."""
    cuda = next((constraints for constraints in request.active if constraints.toolkit == "cuda"), None)
    is_amd_host = bool(request.active and host.gpus) and not host.gpus_of("nvidia")
    if "nccl" in settings.roles and "nccl" not in remove and not is_amd_host:
        if not (cuda and cuda.version):
            message = "The role nccl goes with CUDA, and none is asked for or installed."
            yield blocker("toolkit-missing", message, "Add --cuda VERSION or --cuda auto.")
        elif settings.profile == "driver":
            message = "The role nccl goes with CUDA, which the profile driver leaves out."
            yield blocker("toolkit-missing", message, "Leave the role out, or use --profile runtime.")
    if not set(settings.container_runtime) - {"none"} or wants_amd_toolkit(settings, host, remove):
        return
    if request.active and not _wants_nvidia_toolkit(settings, host):
        maker, role = ("NVIDIA", CONTAINER_TOOLKIT) if cuda else ("AMD", AMD_CONTAINER_TOOLKIT)
        message = f"--container-runtime registers {maker}'s container toolkit, which is not asked for."
        yield blocker("toolkit-missing", message, f"Add --roles {role}.")


def wants_amd_toolkit(settings: Settings, host: HostState, remove: Collection[str]) -> bool:
    """A host without AMD's cards is passed over, since the package refuses to be installed there."""
    return AMD_CONTAINER_TOOLKIT in set(settings.roles) - set(remove) and bool(host.gpus_of("amd"))


def _wants_nvidia_toolkit(settings: Settings, host: HostState) -> bool:
    # Once CUDA is removed, this role must keep NVIDIA's repository from replacing a kept driver.
    takes_over = settings.profile == "driver" and host.is_pinned(CONTAINER_TOOLKIT)
    return CONTAINER_TOOLKIT in settings.roles or takes_over


def wants_cdi_files(settings: Settings, host: HostState) -> bool:
    """Whoever installed the container toolkit, its CDI files must follow the driver."""
    is_installed = bool(host.catalog.names["nvidia-container-toolkit"].among(host.facts.packages))
    has_cards = host.has_own_kernel and bool(host.gpus_of("nvidia"))
    return has_cards and (is_installed or _wants_nvidia_toolkit(settings, host))
