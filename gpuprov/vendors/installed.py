"""The whole stack that is installed on a host, for `status`, `lock` and `rollback`."""

from collections.abc import Mapping
from dataclasses import dataclass

from gpuprov.catalog.model import Catalog
from gpuprov.catalog.patterns import fill_all, matching
from gpuprov.catalog.rows import rocm_name
from gpuprov.catalog.span import leading, numbers, upstream
from gpuprov.facts.model import Facts
from gpuprov.vendors.amd.installed import stand_side_by_side
from gpuprov.vendors.amd.several import packages_of
from gpuprov.vendors.amd.toolkit import graphics_packages
from gpuprov.vendors.constraints import ALSO, TITLES, as_setting
from gpuprov.vendors.distribution import distribution_versions
from gpuprov.vendors.host_state import HostState
from gpuprov.vendors.nvidia.toolkit import toolkit_members
from gpuprov.vendors.reboot import reboot_reasons
from gpuprov.vendors.stack import AMD_CONTAINER_TOOLKIT, CONTAINER_TOOLKIT, CUDA_EXTRAS, Gpu, set_name


@dataclass(frozen=True, kw_only=True)
class InstalledStack:
    """What is installed on a host, whoever installed it."""

    os: str
    gpus: tuple[Gpu, ...]
    versions: Mapping[str, str]
    """Like Stack.versions. Several releases of one thing are joined with `+`."""
    exact: Mapping[str, str]
    """The `installed` of the JSON output: the whole version of each thing that is in use."""
    settings: Mapping[str, object]
    """Parsed settings that would ask for the same again."""
    packages: Mapping[str, Mapping[str, str]]
    """By role, the exact packages of each installed component."""
    pinned: bool
    """Whether there are such packages, and all are held."""
    reboot_reasons: tuple[str, ...]
    """Why a reboot is owed; empty when none is."""
    from_distribution: tuple[str, ...] = ()
    """The toolkits for which `versions` has the distribution's own build. `packages` leaves those out."""


def installed_stack(facts: Facts, catalog: Catalog) -> InstalledStack:
    host = HostState(facts, catalog)
    packages = _packages(host)
    names = [name for component in packages.values() for name in component]
    packages |= {
        name: dict(record.unpacked) for name, record in host.sets_of("cudnn").items() if record.unpacked
    }
    distribution = distribution_versions(host)
    versions = _versions(host, packages, distribution)
    return InstalledStack(
        os=host.system.key if host.system else f"{facts.os.id}{facts.os.version}",
        gpus=host.gpus,
        versions=versions,
        exact=_exact(host, versions),
        settings=_settings(host, packages),
        packages=packages,
        pinned=bool(names) and facts.holds.issuperset(names),
        reboot_reasons=reboot_reasons(host),
        from_distribution=tuple(distribution),
    )


def _packages(host: HostState) -> dict[str, dict[str, str]]:
    facts, catalog, driver = host.facts, host.catalog, host.nvidia_driver
    toolkit, repository = catalog.cuda.get(host.cuda), host.cuda_repository(host.cuda)

    def installed(*globs: str) -> tuple[str, ...]:
        return matching(globs, facts.packages)

    cudnn: tuple[str, ...] = ()
    if host.cudnn:
        members = (glob for entry in repository.cudnn for glob in entry.members)
        major = leading(host.cudnn[0].version, 1)
        cudnn = installed(host.cudnn[0].package, *fill_all(members, major=major, cuda_major="*"))
    found = {
        "amd_driver": host.amd_driver.packages,
        "rocm": [*host.rocm.releases_of, *graphics_packages(host)] if host.rocm.releases_of else (),
        "nvidia_driver": [*driver.packages, *driver.precompiled] if driver.packaged else (),
        "cuda": installed(*toolkit_members(host, toolkit)) if toolkit else (),
        "cudnn": cudnn,
        AMD_CONTAINER_TOOLKIT: (),
        "nccl": installed(*repository.nccl, *catalog.names["nccl"].globs),
        "nvidia_container_toolkit": installed(
            *repository.container_toolkit, *catalog.names["nvidia-container-toolkit"].globs
        ),
    }
    found |= {name: () for role in TITLES for name in host.sets_of(role) if name != role}
    for release in _further_rocm(host):
        found[set_name("rocm", release)] = theirs = packages_of(host, release)
        found["rocm"] = [name for name in found["rocm"] if name not in theirs]
    recorded = {
        name: role for role, record in facts.sets.items() if role in found for name in record.packages
    }
    packages = {}
    for role, names in found.items():
        # A package is listed once: under the set that gpuprov pinned it in, if there is one.
        mine = {n for n in names if n not in recorded} | {n for n, owner in recorded.items() if owner == role}
        if exact := {name: facts.packages[name].version for name in sorted(mine) if name in facts.packages}:
            packages[role] = exact
    return packages


def _versions(
    host: HostState, packages: dict[str, dict[str, str]], distribution: dict[str, str]
) -> dict[str, str]:
    nccl = [upstream(version) for version in packages.get("nccl", {}).values()]
    also = {role: _beside(host, role) for role in TITLES}
    versions = {
        "rocm": "+".join(rocm_name(key) for key in host.rocm.releases if key not in also["rocm"])
        or distribution.get("rocm", ""),
        ALSO["rocm"]: as_setting("rocm", also["rocm"]),
        "amd_driver": "dkms" if host.amd_driver.version else "kernel" if _drives_amd_card(host) else "",
        "cuda": "+".join(
            sorted({*host.toolkits, distribution.get("cuda", "")} - {"", *also["cuda"]}, key=numbers)
        ),
        ALSO["cuda"]: as_setting("cuda", also["cuda"]),
        "cudnn": "+".join(leading(one.version, 3) for one in host.default_cudnn),
        "nvidia_driver": host.nvidia_driver.version,
        "nccl": "".join(nccl[:1]),
    }
    return {name: version for name, version in versions.items() if version}


def _exact(host: HostState, versions: Mapping[str, str]) -> dict[str, str]:
    cudnn, in_venv = host.default_cudnn, host.facts.venv_packages
    whole = {
        "rocm": host.in_use("rocm") if host.rocm.releases else "",
        "amd_driver": upstream(host.amd_driver.version),
        "cuda": host.cuda,
        "cudnn": cudnn[0].version if cudnn else "",
        **{key: in_venv.get(key, "") for key in host.catalog.frameworks},
    }
    return {**versions, **{name: version for name, version in whole.items() if version}}


def _beside(host: HostState, role: str) -> list[str]:
    """The pinned releases that are still installed, except the one in use."""
    present = host.rocm.releases if role == "rocm" else host.toolkits
    return [
        key
        for key in host.pinned_releases(role)
        if key in present and key != host.in_use(role) and host.has_several(role)
    ]


def _further_rocm(host: HostState) -> list[str]:
    """Whoever installed them, the releases beside the one in use, newest first."""
    releases = host.rocm.releases if stand_side_by_side(host.rocm, host.catalog) else []
    return [release for release in reversed(releases) if release != host.in_use("rocm")]


def _drives_amd_card(host: HostState) -> bool:
    return host.has_own_kernel and "amdgpu" in host.facts.modules and bool(host.gpus_of("amd"))


def _settings(host: HostState, packages: dict[str, dict[str, str]]) -> dict[str, object]:
    settings: dict[str, object] = {}
    if releases := host.rocm.releases:
        release = host.pinned_release("rocm") if host.pinned_release("rocm") in releases else releases[-1]
        driver = host.amd_driver
        settings["rocm"] = as_setting("rocm", [release, *_beside(host, "rocm"), *_further_rocm(host)])
        if driver.version:
            is_shared = driver.ours and host.has_several("rocm")
            settings["amd_driver"] = "dkms" if release in driver.releases or is_shared else "auto"
        else:
            settings["amd_driver"] = "kernel" if host.has_own_kernel and host.gpus_of("amd") else "keep"
    elif host.amd_driver.ours and host.amd_driver.releases:
        settings["amd_driver"] = "dkms"
    extras: tuple[str, ...] = ()
    if "cuda" in packages and host.cuda in host.catalog.cuda:
        settings["cuda"] = as_setting("cuda", [host.cuda, *_beside(host, "cuda")])
        settings["cudnn"] = leading(host.cudnn[0].version, 3) if host.cudnn else "none"
        if _beside(host, "cuda"):
            settings["cudnn"] = "auto" if host.has_several("cudnn") else "none"
        if extras := tuple(role for role in CUDA_EXTRAS if role in packages):
            settings["roles"] = extras
    elif host.is_pinned(CONTAINER_TOOLKIT):
        settings["roles"] = extras = (CONTAINER_TOOLKIT,)
    if "nvidia_driver" in packages and host.nvidia_driver.branch in host.catalog.branches:
        settings["nvidia_driver"] = host.nvidia_driver.version
    elif "cuda" in settings or "roles" in settings:
        settings["nvidia_driver"] = "keep"
    if AMD_CONTAINER_TOOLKIT in packages:
        settings["roles"] = (*extras, AMD_CONTAINER_TOOLKIT)
    return settings
