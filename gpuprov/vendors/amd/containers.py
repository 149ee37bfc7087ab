"""AMD's container toolkit."""

from collections.abc import Iterator

from gpuprov.catalog.repositories import AmdRepository
from gpuprov.catalog.rows import System
from gpuprov.core.findings import Finding, blocker, warning
from gpuprov.core.settings import Settings
from gpuprov.core.wording import listed
from gpuprov.vendors.host_state import HostState
from gpuprov.vendors.sources import make_source
from gpuprov.vendors.stack import AMD_CONTAINER_TOOLKIT, Component

_REPOSITORY = "amd-container-toolkit"


def _repository(host: HostState) -> AmdRepository:
    return host.catalog.amd_repository(_REPOSITORY, host.system)


def has_container_toolkit(host: HostState) -> bool:
    return not host.facts.packages.keys().isdisjoint(_repository(host).packages)


def container_toolkit(settings: Settings, host: HostState, system: System) -> Component:
    row, catalog = _repository(host), host.catalog
    source = make_source(
        row,
        catalog.vendors["amd"],
        catalog.keys[row.signing_key],
        settings,
        suite=system.amd_suite or system.codename,
    )
    return Component(release="1", sources=(source,), packages=row.packages)


def container_findings(settings: Settings, host: HostState, system: System) -> Iterator[Finding]:
    if _repository(host).scope not in system.scopes:
        scopes = [row.scope for row in host.catalog.amd_repositories.values() if row.name == _REPOSITORY]
        message = f"AMD's container toolkit is published for {listed(scopes)}, and not for {system.title}."
        yield blocker(
            "not-published", message, "Leave the role out, and pass /dev/kfd and /dev/dri to containers."
        )
    elif not (has_container_toolkit(host) or "amdgpu" in host.facts.modules or host.facts.stated):
        message = "AMD's container toolkit refuses to be installed while amdgpu is not loaded."
        remedy = f"First apply the driver with --reboot and without the role {AMD_CONTAINER_TOOLKIT}."
        yield blocker("driver-missing", message, remedy)
    elif host.facts.stated:
        message = "AMD's container toolkit refuses to be installed on a host that has not loaded amdgpu."
        yield warning("driver-missing", message, "Export it only for an image that loads amdgpu by itself.")
    if "containerd" in settings.container_runtime and not host.gpus_of("nvidia"):
        message = "AMD's container toolkit has no runtime for containerd, which reads the CDI file by itself."
        yield blocker("toolkit-missing", message, "Leave containerd out of --container-runtime.")
