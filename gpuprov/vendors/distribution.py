"""The distribution's own builds of ROCm and CUDA. They lie in /usr, and are none of the vendors' releases."""

import re
from collections.abc import Iterator

from gpuprov.catalog.span import leading, numbers, upstream
from gpuprov.core.findings import Finding, warning
from gpuprov.core.wording import first_few
from gpuprov.vendors.demands import TITLES
from gpuprov.vendors.host import Host

ROLE = "distribution_rocm"
"""Names these packages in a removal and in the record of a change. The role puts them back in a rollback."""

_CUDA = "nvidia-cuda-toolkit"
_LIBRARY = re.compile(r"lib(?!.*-dev$).*")


def rocm_packages(host: Host) -> dict[str, str]:
    """Some of the names are AMD's too."""
    facts, family = host.facts, host.catalog.names["distribution-rocm"]
    amds = {*host.rocm.releases_of, *(facts.sets["rocm"].packages if "rocm" in facts.sets else ())}
    return {
        name: facts.packages[name].version
        for name in sorted(filter(family.__contains__, facts.packages))
        if name not in amds
    }


def rocm_rivals(host: Host) -> tuple[str, ...]:
    """The programs and headers. AMD's compiler would read /usr/include before its own (ROCm/ROCm#6111)."""
    return tuple(name for name in rocm_packages(host) if not _LIBRARY.fullmatch(name))


def rocm_version(host: Host) -> str:
    """Empty beside AMD's release, and for libraries that came with MPI to a host of another maker's cards."""
    if host.rocm.releases or not (host.may_take("amd") or rocm_rivals(host)):
        return ""
    runtimes = host.catalog.names["distribution-rocm-runtimes"]
    found = {
        leading(upstream(version), 3) for name, version in rocm_packages(host).items() if name in runtimes
    }
    return "+".join(sorted(found, key=numbers))


def cuda_version(host: Host) -> str:
    package = host.facts.packages.get(_CUDA)
    return leading(upstream(package.version), 2) if package else ""


def distribution_versions(host: Host) -> dict[str, str]:
    versions = {"rocm": rocm_version(host), "cuda": cuda_version(host)}
    return {toolkit: version for toolkit, version in versions.items() if version}


def distribution_findings(host: Host) -> Iterator[Finding]:
    packages = {"rocm": list(rocm_packages(host)), "cuda": [_CUDA]}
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
    if host.rocm.releases and (rivals := rocm_rivals(host)):
        message = f"The distribution's {first_few(list(rivals), 4, ', ')} may be used in the place of AMD's."
        yield warning("distribution-stack", message, "Remove those packages, if nothing needs them.")
