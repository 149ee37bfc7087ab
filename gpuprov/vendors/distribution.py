"""The distribution's own builds of ROCm and CUDA. They install into /usr, and gpuprov does not pin them."""

import re
from collections.abc import Iterator

from gpuprov.catalog.span import leading, numbers, upstream
from gpuprov.core.findings import Finding, warning
from gpuprov.core.wording import first_few
from gpuprov.vendors.constraints import TITLES
from gpuprov.vendors.host_state import HostState

ROLE = "distribution_rocm"
"""The component name of the distribution's ROCm. The role of that name reinstalls it in a rollback."""


_LIBRARY = re.compile(r"lib(?!.*-dev$).*")


def rocm_packages(host: HostState) -> dict[str, str]:
    """The distribution's ROCm packages. AMD uses some of the same names, so its own packages are left out."""
    facts, family = host.facts, host.catalog.names["distribution-rocm"]
    amds = {
        *host.rocm.releases_of,
        *(name for record in host.sets_of("rocm").values() for name in record.packages),
    }
    return {name: facts.packages[name].version for name in family.among(facts.packages) if name not in amds}


def rocm_conflicts(host: HostState) -> tuple[str, ...]:
    """The distribution's programs and headers. AMD's hipcc reads /usr/include first (ROCm/ROCm#6111)."""
    return tuple(name for name in rocm_packages(host) if not _LIBRARY.fullmatch(name))


def rocm_version(host: HostState) -> str:
    """Empty if AMD's ROCm is installed, or if a host with other GPUs has only libraries, as for MPI."""
    if host.rocm.releases or not (host.may_take("amd") or rocm_conflicts(host)):
        return ""
    runtimes = host.catalog.names["distribution-rocm-runtimes"]
    found = {
        leading(upstream(version), 3) for name, version in rocm_packages(host).items() if name in runtimes
    }
    return "+".join(sorted(found, key=numbers))


def _cuda_packages(host: HostState) -> tuple[str, ...]:
    return host.catalog.names["distribution-cuda"].among(host.facts.packages)


def cuda_version(host: HostState) -> str:
    names = _cuda_packages(host)
    return leading(upstream(host.facts.packages[names[0]].version), 2) if names else ""


def distribution_versions(host: HostState) -> dict[str, str]:
    versions = {"rocm": rocm_version(host), "cuda": cuda_version(host)}
    return {toolkit: version for toolkit, version in versions.items() if version}


def distribution_findings(host: HostState) -> Iterator[Finding]:
    packages = {"rocm": list(rocm_packages(host)), "cuda": list(_cuda_packages(host))}
    remedies = {
        "rocm": "`gpuprov apply --rocm auto` brings AMD's release; `gpuprov remove rocm` takes this one off.",
        "cuda": "A toolkit that gpuprov installs comes before it on the PATH. Only apt removes it.",
    }
    for toolkit, version in distribution_versions(host).items():
        names = first_few(packages[toolkit], 4, ", ")
        message = (
            f"{TITLES[toolkit]} {version} is the distribution's own build ({names}), "
            "which gpuprov does not pin, lock or check."
        )
        yield warning("distribution-stack", message, remedies[toolkit])
    if host.rocm.releases and (conflicts := rocm_conflicts(host)):
        message = (
            f"The distribution's {first_few(list(conflicts), 4, ', ')} may be used in the place of AMD's."
        )
        yield warning("distribution-stack", message, "Remove those packages, if nothing needs them.")
