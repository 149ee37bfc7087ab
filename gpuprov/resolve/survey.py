"""What is installed on a host, for `status`, `lock` and `rollback`."""

from collections.abc import Iterable
from fnmatch import fnmatchcase

from gpuprov.catalog.model import Catalog, rocm_name
from gpuprov.catalog.span import leading, numbers, upstream
from gpuprov.facts.model import Facts
from gpuprov.resolve.request import CUDA_EXTRAS
from gpuprov.vendors.amd.toolkit import graphics_packages
from gpuprov.vendors.distribution import distribution_versions
from gpuprov.vendors.host import Host
from gpuprov.vendors.nvidia.toolkit import cublas_packages, toolkit_members
from gpuprov.vendors.reboot import reboot_reasons
from gpuprov.vendors.stack import Survey


def survey(facts: Facts, catalog: Catalog) -> Survey:
    host = Host(facts, catalog)
    packages = _packages(host)
    names = [name for component in packages.values() for name in component]
    distribution = distribution_versions(host)
    return Survey(
        os=host.system.key if host.system else f"{facts.os.id}{facts.os.version}",
        gpus=host.gpus,
        versions=_versions(host, packages, distribution),
        settings=_settings(host, packages),
        packages=packages,
        pinned=bool(names) and facts.holds.issuperset(names),
        reboot_reasons=reboot_reasons(host),
        from_distribution=tuple(distribution),
    )


def _packages(host: Host) -> dict[str, dict[str, str]]:
    facts, catalog = host.facts, host.catalog

    def matching(globs: Iterable[str]) -> list[str]:
        return [name for glob in globs for name in host.nvidia_names if fnmatchcase(name, glob)]

    toolkit = catalog.cuda.get(host.cuda)
    cublas = cublas_packages(toolkit, facts.manager) if toolkit else ()
    cudnn = [host.cudnn[0].package, f"libcudnn{leading(host.cudnn[0].version, 1)}-*"] if host.cudnn else []
    found = {
        "amd_driver": host.amd_driver.packages,
        "rocm": [*host.rocm.releases_of, *graphics_packages(host)] if host.rocm.releases_of else (),
        "nvidia_driver": host.nvidia_driver.packages if host.nvidia_driver.packaged else (),
        "cuda": matching([*toolkit_members(host.cuda, catalog), *cublas]) if toolkit else (),
        "cudnn": matching(cudnn),
        "nccl": matching(catalog.names["nccl"].globs),
        "nvidia_container_toolkit": matching(catalog.names["nvidia-container-toolkit"].globs),
    }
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
    host: Host, packages: dict[str, dict[str, str]], distribution: dict[str, str]
) -> dict[str, str]:
    nccl = [upstream(version) for version in packages.get("nccl", {}).values()]
    versions = {
        "rocm": "+".join(map(rocm_name, host.rocm.releases)) or distribution.get("rocm", ""),
        "amd_driver": "dkms" if host.amd_driver.version else "kernel" if _drives_amd_card(host) else "",
        "cuda": "+".join(sorted({*host.toolkits, distribution.get("cuda", "")} - {""}, key=numbers)),
        "cudnn": "+".join(leading(one.version, 3) for one in host.cudnn),
        "nvidia_driver": host.nvidia_driver.version,
        "nccl": "".join(nccl[:1]),
    }
    return {name: version for name, version in versions.items() if version}


def _drives_amd_card(host: Host) -> bool:
    return host.has_own_kernel and "amdgpu" in host.facts.modules and bool(host.gpus_of("amd"))


def _settings(host: Host, packages: dict[str, dict[str, str]]) -> dict[str, object]:
    settings: dict[str, object] = {}
    if releases := host.rocm.releases:
        release = host.pinned_release("rocm") if host.pinned_release("rocm") in releases else releases[-1]
        driver = host.amd_driver
        settings["rocm"] = rocm_name(release)
        if driver.version:
            settings["amd_driver"] = "dkms" if release in driver.releases else "auto"
        else:
            settings["amd_driver"] = "kernel" if host.has_own_kernel and host.gpus_of("amd") else "keep"
    if "cuda" in packages and host.cuda in host.catalog.cuda:
        settings["cuda"] = host.cuda
        settings["cudnn"] = leading(host.cudnn[0].version, 3) if host.cudnn else "none"
        if extras := tuple(role for role in CUDA_EXTRAS if role in packages):
            settings["roles"] = extras
    if "nvidia_driver" in packages and host.nvidia_driver.branch in host.catalog.branches:
        settings["nvidia_driver"] = host.nvidia_driver.version
    elif "cuda" in settings:
        settings["nvidia_driver"] = "keep"
    return settings
