"""What is wrong with a host as it is, for `status`."""

import re
from collections.abc import Iterator
from dataclasses import replace
from posixpath import basename

from gpuprov.catalog.model import Catalog, Level, RocmRelease, rocm_name
from gpuprov.catalog.span import numbers
from gpuprov.core.findings import Finding, blocker, warning
from gpuprov.core.settings import Settings
from gpuprov.core.wording import first_few, listed
from gpuprov.facts.model import Facts
from gpuprov.resolve.conflict import nearest
from gpuprov.resolve.host_findings import platform_findings, skipped_devices, unknown_gpus
from gpuprov.status.drift import drift_findings
from gpuprov.status.remedies import apply_again, apply_to_rebuild
from gpuprov.status.venv_check import foreign_builds
from gpuprov.vendors.amd import installed as installed_amd
from gpuprov.vendors.amd.driver import judge_kept
from gpuprov.vendors.demands import TITLES, VENDORS, Demands
from gpuprov.vendors.distribution import distribution_findings
from gpuprov.vendors.fit import judge_gpu
from gpuprov.vendors.hardware import distinct
from gpuprov.vendors.host import Host
from gpuprov.vendors.nvidia import installed as installed_nvidia
from gpuprov.vendors.nvidia.cudnn import serves
from gpuprov.vendors.nvidia.driver import judge_driver
from gpuprov.vendors.reboot import changed_this_boot, reboot_reasons


def diagnose(settings: Settings, facts: Facts, catalog: Catalog) -> tuple[Finding, ...]:
    """Blockers first: those are what keeps the GPUs from computing correctly now."""
    host = Host(facts, catalog)
    findings = [
        *(replace(finding, severity="warning") for finding in platform_findings(host)),
        *_fit(host, "rocm"),
        *_fit(host, "cuda"),
        *_rocm_mixture(host),
        *distribution_findings(host),
        *_links(host),
        *(_drivers(host) if host.has_own_kernel else ()),
        *(replace(finding, severity="blocker") for finding in skipped_devices(host)),
        *_cudnn(host),
        *foreign_builds(host),
        *drift_findings(settings, host),
    ]
    return tuple(sorted(dict.fromkeys(findings), key=lambda finding: not finding.blocks))


def venv_findings(facts: Facts, catalog: Catalog) -> tuple[Finding, ...]:
    """The frameworks in the venv that were built for another release than the installed one."""
    return tuple(foreign_builds(Host(facts, catalog)))


def _fit(host: Host, toolkit: str) -> Iterator[Finding]:
    yield from unknown_gpus(host, toolkit)
    version = host.in_use(toolkit)
    gpus = distinct(host.gpus_of(VENDORS[toolkit]))
    release = host.catalog.releases(toolkit).get(version)
    demands = Demands(host=host, toolkit=toolkit, version=version, system=host.system, gpus=gpus)
    if version and not release:
        message = f"{TITLES[toolkit]} {version} is installed, and the catalog does not know it."
        yield warning("release-unknown", message, "Add it with a --catalog file.")
    for verdict in [judge_gpu(demands, gpu, target, release) for gpu, target in demands.targets if release]:
        if verdict.code:
            way_out = nearest(demands) if verdict.level is Level.BROKEN else None
            yield verdict.finding(way_out.sentence if way_out else "")
    driver = host.nvidia_driver
    if isinstance(release, RocmRelease):
        yield from (verdict.finding() for verdict in judge_kept(host, release))
    elif toolkit == "cuda" and gpus and driver.version:
        verdicts = judge_driver(demands, release, driver.version, driver.open)
        yield from (verdict.finding(_driver_remedy(host)) for verdict in verdicts)


def _driver_remedy(host: Host) -> str:
    return f"Run {apply_again(host, 'cuda')} with --nvidia-driver auto."


def _rocm_mixture(host: Host) -> Iterator[Finding]:
    installed = host.rocm
    if len(installed.releases) < 2:
        return
    parts = []
    for release in installed.releases:
        names = [name for name, releases in installed.releases_of.items() if release in releases]
        parts.append(f"{rocm_name(release)} ({first_few(names, 3, ', ')})")
    message = f"ROCm is a mixture of releases: {listed(parts)}."
    # Packages with the release in their names are made to lie side by side.
    make = warning if installed.versioned else blocker
    yield make(
        "mixed-releases", message, "Run `gpuprov apply --rocm VERSION`, which replaces the whole stack."
    )


def _links(host: Host) -> Iterator[Finding]:
    facts, ours = host.facts, host.pinned_release("cuda")
    for role, link, releases in (
        ("rocm", installed_amd.LINK, host.rocm.releases),
        ("cuda", installed_nvidia.LINK, [ours] if ours else host.toolkits),
    ):
        homes = [f"{link}-{release}" for release in releases]
        # Targets are fully resolved, and /opt or the tree itself may be a link: only the last name counts.
        names = [basename(facts.links.get(home, home)) for home in homes]
        target = facts.links.get(link)
        if target and homes and basename(target) not in names:
            message = f"{link} leads to {target}, not to {homes[-1]}."
        elif (
            not target and link not in facts.owners and f"{link}-{host.pinned_release(role)}" in facts.owners
        ):
            message = f"{link} does not exist."
        else:
            continue
        yield warning("link-wrong", message, f"Run {apply_again(host, role)}, which sets the link.")


def _drivers(host: Host) -> Iterator[Finding]:
    facts, nvidia = host.facts, host.nvidia_driver
    yield from _nvidia_mismatch(host)
    if nvidia.runfile:
        message = (
            f"NVIDIA's driver {nvidia.version}".strip() + " came from a runfile, so it cannot be pinned."
        )
        yield warning(
            "driver-runfile",
            message,
            f"Remove it with `nvidia-uninstall`, then run {apply_again(host, 'nvidia_driver')}.",
        )
    is_settled = not reboot_reasons(host)
    amdgpu, is_dkms = facts.modules.get("amdgpu"), bool(host.amd_driver.version)
    for vendor, module, is_packaged, has_toolkit, is_loaded in (
        (
            "amd",
            "amdgpu",
            is_dkms,
            bool(host.rocm.releases),
            amdgpu is not None and (bool(amdgpu) or not is_dkms),
        ),
        ("nvidia", "nvidia", nvidia.packaged, bool(host.cuda), bool(nvidia.loaded)),
    ):
        if not host.gpus_of(vendor):
            continue
        if (is_packaged or has_toolkit) and not is_loaded and is_settled:
            yield _not_loaded(host, module, is_packaged)
        if is_packaged and facts.kernels and not host.has_module(module, host.next_kernel):
            yield warning(
                "next-kernel-no-module",
                f"The kernel that boots next, {host.next_kernel}, has no {module} module of this driver.",
                f"Before you reboot, run {apply_to_rebuild(host, module)}, which builds it.",
            )


def _not_loaded(host: Host, module: str, is_packaged: bool) -> Finding:
    facts = host.facts
    cause, remedy = "", f"Read `dmesg` after `modprobe {module}`."
    if not is_packaged and module == "nvidia":
        cause, remedy = ": no driver is installed", _driver_remedy(host)
    elif is_packaged and not host.has_module(module, facts.kernel):
        command = apply_to_rebuild(host, module)
        cause, remedy = f": it is not built for {facts.kernel}", f"Run {command}, which builds it."
    elif is_packaged and facts.secure_boot and not facts.module_key_enrolled:
        cause, remedy = (
            ": Secure Boot is on and its key is not enrolled",
            "Enrol the key with `mokutil --import`.",
        )
    if module in facts.modules:
        message = f"The kernel's own {module} is loaded in the place of the installed DKMS module{cause}."
        return warning("driver-not-loaded", message, remedy)
    return blocker("driver-not-loaded", f"The {module} module is not loaded{cause}.", remedy)


def _nvidia_mismatch(host: Host) -> Iterator[Finding]:
    """gpuprov's own change of the driver is an owed reboot, not a fault."""
    driver = host.nvidia_driver
    library = "".join(host.facts.libraries.get("libcuda.so.1", ())[:1])
    in_name = re.search(r"\.so\.(\d{3,}\.[\d.]+)$", library)
    versions = [driver.version, *([in_name[1]] if in_name else [])]
    other = next(
        (version for version in versions if version and numbers(version) != numbers(driver.loaded)), ""
    )
    if not driver.loaded or not other or changed_this_boot(host, "nvidia_driver"):
        return
    entries = host.facts.package_log
    history = f" The last change in apt's history: {entries[-1]}" if entries else ""
    yield blocker(
        "driver-mismatch",
        f"NVIDIA's module {driver.loaded} is loaded, but its libraries are {other}: new jobs fail.{history}",
        "Reboot once the running jobs are done, "
        f"then run {apply_again(host, 'nvidia_driver')} to pin the whole driver.",
    )


def _cudnn(host: Host) -> Iterator[Finding]:
    facts = host.facts
    for one in host.cudnn:
        if host.toolkits and not any(serves(host.catalog, one, toolkit) for toolkit in host.toolkits):
            message = f"{one.package} {one.version} is built for CUDA {one.tag}, not for {host.cuda}."
            yield blocker(
                "cudnn-mismatch",
                message,
                f"Run `gpuprov apply --cuda {host.cuda}`, which pins the right build.",
            )
    found = {
        soname: files
        for soname, files in facts.libraries.items()
        if re.fullmatch(r"libcudnn\.so\.\d+", soname)
    }
    known = list(dict.fromkeys(file for files in found.values() for file in files))
    # Copies outside the loader's cache are found through LD_LIBRARY_PATH.
    placed = [
        facts.links.get(path, path)
        for path, owners in facts.owners.items()
        if "/libcudnn.so." in path and not owners
    ]
    placed = [file for file in placed if not facts.owners.get(file)]
    copies = list(dict.fromkeys([*known, *placed]))
    if len(copies) < 2 and len(host.cudnn) < 2 and not placed:
        return
    described = [
        f"{file} ({', '.join(facts.owners.get(file, ())) or 'no package owns it'})" for file in copies
    ]
    described = described or [f"{one.package} {one.version}" for one in host.cudnn]
    chosen = [files[0] for files in found.values() if files]
    loader = f" The loader finds {listed(chosen)}." if chosen else " The loader finds none."
    if len(described) > 1:
        message = f"There is more than one cuDNN: {listed(described)}.{loader}"
        yield warning(
            "cudnn-duplicate", message, "Remove the copy that you do not want; gpuprov never deletes it."
        )
    else:
        message = f"cuDNN was placed by hand, so it cannot be pinned: {described[0]}.{loader}"
        yield warning("cudnn-unowned", message, "Remove it, then run `gpuprov apply --cuda VERSION`.")
