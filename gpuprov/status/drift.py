"""How a host differs from its settings, and from what gpuprov pinned on it."""

from collections.abc import Iterator

from gpuprov.catalog.rows import rocm_name
from gpuprov.catalog.span import begins_with
from gpuprov.core.findings import Finding, warning
from gpuprov.core.settings import Settings
from gpuprov.core.wording import first_few, listed
from gpuprov.resolve.per_vendor import constraints_per_vendor
from gpuprov.vendors.constraints import TITLES, Constraints, as_setting
from gpuprov.vendors.distribution import distribution_versions
from gpuprov.vendors.host_state import HostState
from gpuprov.vendors.remedies import apply_again, apply_as_asked

_SHOWN = 3


def drift_findings(settings: Settings, host: HostState) -> Iterator[Finding]:
    for constraints in constraints_per_vendor(settings, host).active:
        yield from _list_drift(constraints)
        for title, wanted, present in _comparisons(constraints):
            if not any(_meets(one, wanted) for one in present):
                asked = title if wanted == "auto" else f"{title} {wanted}"
                found = listed(list(present)) or _distribution_build(host, title) or "none"
                yield warning(
                    "drift",
                    f"{asked} is asked for, and the host has {found}.",
                    _either_way(constraints),
                )
    yield from _moved_packages(host)


def _either_way(constraints: Constraints) -> str:
    return f"Run {apply_as_asked(constraints)}. If the host is right, correct its variables."


def _is_about_a_list(constraints: Constraints) -> bool:
    is_exact = constraints.version[:1].isdigit() and constraints.profile != "driver"
    return is_exact and (bool(constraints.releases) or constraints.host.has_several(constraints.toolkit))


def _list_drift(constraints: Constraints) -> Iterator[Finding]:
    """Compares the lists of releases. Their order matters only for the first, the default."""
    toolkit, wanted = constraints.toolkit, constraints.releases or (constraints.version,)
    present = constraints.host.pinned_releases(toolkit)
    if _is_about_a_list(constraints) and (wanted[:1], set(wanted)) != (present[:1], set(present)):
        asked, pinned = as_setting(toolkit, wanted), as_setting(toolkit, present) or "none"
        message = f"{TITLES[toolkit]} {asked} is asked for, and the host has {pinned} pinned."
        yield warning("drift", message, _either_way(constraints))


def _distribution_build(host: HostState, title: str) -> str:
    versions = {TITLES[toolkit]: version for toolkit, version in distribution_versions(host).items()}
    return f"only the distribution's {versions[title]}" if title in versions else ""


def _meets(present: str, wanted: str) -> bool:
    return wanted in ("auto", present) or (wanted[0].isdigit() and begins_with(present, wanted))


def _comparisons(constraints: Constraints) -> Iterator[tuple[str, str, tuple[str, ...]]]:
    host = constraints.host
    wants_driver = (
        constraints.driver not in ("auto", "keep") and host.has_own_kernel and bool(constraints.gpus)
    )
    wants_toolkit = constraints.version and constraints.profile != "driver"
    wants_one = wants_toolkit and not _is_about_a_list(constraints)
    if constraints.toolkit == "rocm":
        if wants_one and constraints.version not in host.rocm.releases:
            # The message says 6.1.0 when the host has 6.1.2, since 6.1 would read as a match.
            is_near = any(begins_with(one, rocm_name(constraints.version)) for one in host.rocm.releases)
            wanted = constraints.version if is_near else rocm_name(constraints.version)
            yield TITLES["rocm"], wanted, tuple(map(rocm_name, host.rocm.releases))
        if wants_driver:
            yield "The AMD driver", constraints.driver, ("dkms" if host.amd_driver.version else "kernel",)
        return
    if wants_one:
        yield TITLES["cuda"], constraints.version, (host.cuda,) if host.cuda else ()
    if wants_toolkit and constraints.cudnn != "none":
        yield "cuDNN", constraints.cudnn, tuple(one.version for one in host.default_cudnn)
    if wants_driver:
        yield "The NVIDIA driver", constraints.driver, tuple(filter(None, [host.nvidia_driver.version]))


def _moved_packages(host: HostState) -> Iterator[Finding]:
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
        if record.tree and not record.unpacked:
            yield warning(
                "drift",
                f"{record.tree}, where {role} was unpacked, is gone.",
                f"Run {apply_again(host, role)}.",
            )
        loose = [
            name
            for name in record.packages
            if name in facts.packages and not (name in facts.pins and name in facts.holds)
        ]
        if loose:
            message = f"The set {role} has lost the pin or the hold of {first_few(loose, _SHOWN, ', ')}."
            yield warning("drift", message, f"Run {apply_again(host, role)}.")
