"""How a host differs from its settings, and from what gpuprov pinned on it."""

from collections.abc import Iterator

from gpuprov.catalog.model import rocm_name
from gpuprov.catalog.span import begins_with
from gpuprov.core.findings import Finding, warning
from gpuprov.core.settings import Settings
from gpuprov.core.wording import first_few, listed
from gpuprov.resolve.request import read_request
from gpuprov.status.remedies import apply_again, apply_as_asked
from gpuprov.vendors.demands import TITLES, Demands
from gpuprov.vendors.distribution import distribution_versions
from gpuprov.vendors.host import Host

_SHOWN = 3


def drift_findings(settings: Settings, host: Host) -> Iterator[Finding]:
    for demands in read_request(settings, host).demands:
        for title, wanted, present in _comparisons(demands):
            if not any(_meets(one, wanted) for one in present):
                asked = title if wanted == "auto" else f"{title} {wanted}"
                found = listed(list(present)) or _distributions(host, title) or "none"
                yield warning(
                    "drift",
                    f"{asked} is asked for, and the host has {found}.",
                    f"Run {apply_as_asked(demands)}.",
                )
    yield from _moved_packages(host)


def _distributions(host: Host, title: str) -> str:
    versions = {TITLES[toolkit]: version for toolkit, version in distribution_versions(host).items()}
    return f"only the distribution's {versions[title]}" if title in versions else ""


def _meets(present: str, wanted: str) -> bool:
    return wanted in ("auto", present) or (wanted[0].isdigit() and begins_with(present, wanted))


def _comparisons(demands: Demands) -> Iterator[tuple[str, str, tuple[str, ...]]]:
    host = demands.host
    wants_driver = demands.driver not in ("auto", "keep") and host.has_own_kernel and bool(demands.gpus)
    if demands.toolkit == "rocm":
        if demands.version and demands.version not in host.rocm.releases:
            # Spelt in full where the short form would read as a match: 6.1 against 6.1.2.
            is_near = any(begins_with(one, rocm_name(demands.version)) for one in host.rocm.releases)
            wanted = demands.version if is_near else rocm_name(demands.version)
            yield TITLES["rocm"], wanted, tuple(map(rocm_name, host.rocm.releases))
        if wants_driver:
            yield "The AMD driver", demands.driver, ("dkms" if host.amd_driver.version else "kernel",)
        return
    if demands.version:
        yield TITLES["cuda"], demands.version, (host.cuda,) if host.cuda else ()
        if demands.cudnn != "none":
            yield "cuDNN", demands.cudnn, tuple(one.version for one in host.cudnn)
    if wants_driver:
        yield "The NVIDIA driver", demands.driver, tuple(filter(None, [host.nvidia_driver.version]))


def _moved_packages(host: Host) -> Iterator[Finding]:
    facts = host.facts
    for role, record in facts.sets.items():
        moved = [
            f"{name} is {facts.packages[name].version}, not {version}"
            if name in facts.packages
            else f"{name} is gone"
            for name, version in record.packages.items()
            if name not in facts.packages or facts.packages[name].version != version
        ]
        if moved:
            message = f"The pinned set {role} has changed: {first_few(moved, _SHOWN)}."
            yield warning("drift", message, f"Run {apply_again(host, role)}.")
