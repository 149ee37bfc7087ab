"""The names of a ROCm release's packages on one host: for its cards, and for what the old release had."""

from collections.abc import Iterable, Sequence

from gpuprov.catalog.patterns import fill, fill_all
from gpuprov.catalog.repositories import rocm_values
from gpuprov.catalog.rows import RocmRelease
from gpuprov.core.findings import Finding, blocker
from gpuprov.core.wording import listed
from gpuprov.vendors.amd.installed import amdrocm_parts, split_name
from gpuprov.vendors.amd.sources import AmdSources
from gpuprov.vendors.host_state import HostState
from gpuprov.vendors.targets import compile_targets


def expand(patterns: Iterable[str], release: RocmRelease, **lists: Sequence[str]) -> tuple[str, ...]:
    """A pattern with {name} or {target} stands for one package for each of that list."""
    for key, values in lists.items():
        patterns = [
            fill(each, **{key: value})
            for each in patterns
            for value in (values if f"{{{key}}}" in each else [""])
        ]
    return fill_all(patterns, **rocm_values(release.key))


def gpu_families(host: HostState, release: RocmRelease) -> tuple[str, ...]:
    """The GPU families of the host's known cards, as package names end in them."""
    targets = compile_targets(host.gpus_of("amd"), release, host.catalog)
    return tuple(dict.fromkeys(map(release.family_of, targets)))


def release_packages(sources: AmdSources, names: Sequence[str]) -> tuple[str, ...]:
    host, release, repository = sources.host, sources.release, sources.repository
    if sources.is_versioned:
        return expand([repository.versioned], release, name=names)
    families = gpu_families(host, release)
    is_known = families and all(gpu.target for gpu in host.gpus_of("amd"))
    patterns = repository.packages if is_known else repository.all_targets or repository.packages
    return expand(patterns, release, name=names, target=families)


def family_findings(sources: AmdSources) -> list[Finding]:
    """A repository without packages for all targets holds one whole build for each family."""
    repository, release = sources.repository, sources.release
    families = gpu_families(sources.host, release)
    if not repository.by_target or repository.all_targets or len(families) == 1:
        return []
    has = f"cards of {listed(list(families))}" if families else "no card that it is built for"
    message = f"ROCm {release.name} is installed for one family of GPUs at a time, and this host has {has}."
    return [blocker("gpu-unsupported", message, "Use ROCm 7.14 or later.")]


def uncovered_families(host: HostState, release: RocmRelease, names: Iterable[str]) -> list[str]:
    """The host's GPU families that these packages lack. Empty if none is specific to a family."""
    covered = {amdrocm_parts(name)[2] for name in host.catalog.names["amdrocm"].among(names)} - {""}
    targets = compile_targets(host.gpus_of("amd"), release, host.catalog) if covered else []
    return sorted(
        {release.family_of(one) for one in targets if covered.isdisjoint([one, release.family_of(one)])}
    )


def carried_over(sources: AmdSources, leaving: Iterable[str]) -> tuple[str, ...]:
    """The packages to install again with a new release: AMD's extras, and third parties' in its tree."""
    names, carried = sources.host.catalog.names, []
    for name in leaving:
        if name in names["amdrocm"]:
            carried += _renamed(sources, name) if amdrocm_parts(name)[0] in names["rocm-extras"] else []
            continue
        component, plain = split_name(name)
        if component in names["rocm-extras"]:
            carried += release_packages(sources, [plain]) if sources.is_versioned else [plain]
        elif component not in names["rocm"]:
            carried.append(plain)
    return tuple(dict.fromkeys(carried))


def _renamed(sources: AmdSources, name: str) -> list[str]:
    """amdrocm-hpc7.14-gfx942 as amdrocm-hpc10.1-gfx942. An empty package with no series is left out."""
    component, series, family = amdrocm_parts(name)
    if not series or not sources.repository.by_target:
        return [component] if series else []
    stem = name.partition(series)[0] + sources.release.series
    return (
        [f"{stem}-{one}" for one in gpu_families(sources.host, sources.release) or [family]]
        if family
        else [stem]
    )
