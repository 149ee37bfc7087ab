"""NCCL and the container toolkits, which come only when `roles` names them."""

from collections.abc import Collection, Iterator

from gpuprov.core.findings import Finding, blocker
from gpuprov.core.settings import Settings
from gpuprov.resolve.per_vendor import VendorConstraints
from gpuprov.vendors.host_state import HostState
from gpuprov.vendors.stack import AMD_CONTAINER_TOOLKIT, CONTAINER_TOOLKIT


def extras_findings(
    settings: Settings, request: VendorConstraints, host: HostState, remove: Collection[str]
) -> Iterator[Finding]:
    """What is asked for without the thing that it goes with."""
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
    if request.active and not wants_container_toolkit(settings, host):
        maker, role = ("NVIDIA", CONTAINER_TOOLKIT) if cuda else ("AMD", AMD_CONTAINER_TOOLKIT)
        message = f"--container-runtime registers {maker}'s container toolkit, which is not asked for."
        yield blocker("toolkit-missing", message, f"Add --roles {role}.")


def wants_amd_toolkit(settings: Settings, host: HostState, remove: Collection[str]) -> bool:
    """A host without AMD's cards is passed over, since the package refuses to be installed there."""
    return AMD_CONTAINER_TOOLKIT in set(settings.roles) - set(remove) and bool(host.gpus_of("amd"))


def wants_container_toolkit(settings: Settings, host: HostState) -> bool:
    # When CUDA leaves, that role takes over the guard of a kept driver against NVIDIA's repository.
    takes_over = settings.profile == "driver" and host.is_pinned(CONTAINER_TOOLKIT)
    return CONTAINER_TOOLKIT in settings.roles or takes_over


def wants_cdi_files(settings: Settings, host: HostState) -> bool:
    """Whoever installed the container toolkit, its CDI files must follow the driver."""
    is_installed = bool(host.catalog.names["nvidia-container-toolkit"].among(host.facts.packages))
    has_cards = host.has_own_kernel and bool(host.gpus_of("nvidia"))
    return has_cards and (is_installed or wants_container_toolkit(settings, host))
