"""NCCL and the container toolkit, which come only when `roles` names them."""

from collections.abc import Collection, Iterator

from gpuprov.core.findings import Finding, blocker
from gpuprov.core.settings import Settings
from gpuprov.resolve.per_vendor import VendorConstraints
from gpuprov.vendors.host_state import HostState
from gpuprov.vendors.stack import CONTAINER_TOOLKIT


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
    if cuda and set(settings.container_runtime) - {"none"} and not wants_container_toolkit(settings, host):
        message = "--container-runtime registers NVIDIA's container toolkit, which is not asked for."
        yield blocker("toolkit-missing", message, f"Add --roles {CONTAINER_TOOLKIT}.")


def wants_container_toolkit(settings: Settings, host: HostState) -> bool:
    # When CUDA leaves, that role takes over the guard of a kept driver against NVIDIA's repository.
    takes_over = settings.profile == "driver" and host.is_pinned(CONTAINER_TOOLKIT)
    return CONTAINER_TOOLKIT in settings.roles or takes_over


def wants_cdi_files(settings: Settings, host: HostState) -> bool:
    """Whoever installed the container toolkit, its CDI files must follow the driver."""
    is_installed = bool(host.catalog.names["nvidia-container-toolkit"].among(host.facts.packages))
    has_cards = host.has_own_kernel and bool(host.gpus_of("nvidia"))
    return has_cards and (is_installed or wants_container_toolkit(settings, host))
