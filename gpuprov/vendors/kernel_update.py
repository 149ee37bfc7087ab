"""A new kernel: its packages, and whether the host's GPU drivers can follow to it."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace

from gpuprov.catalog.span import numbers
from gpuprov.core.findings import Finding, blocker
from gpuprov.core.versions import kernel_key
from gpuprov.facts.model import Facts, Kernel
from gpuprov.vendors.constraints import Constraints
from gpuprov.vendors.hardware import distinct
from gpuprov.vendors.host_state import HostState
from gpuprov.vendors.kernels import compiler_packages, judge_kernels, module_compiler
from gpuprov.vendors.nvidia.branches import judge_builds
from gpuprov.vendors.secure_boot import judge_secure_boot
from gpuprov.vendors.stack import Component, Driver, KernelUpdate

# Without one of these, the host might boot without its network or its disks.
_ESSENTIAL = ("linux-image-", "linux-modules-", "kernel-core-", "kernel-modules-")


def image_packages(facts: Facts) -> tuple[str, ...]:
    """The installed packages with the running kernel's image."""
    if facts.manager == "apt":
        return tuple(name for name in _running_packages(facts) if name.startswith("linux-image-"))
    return tuple(name for name in _running_packages(facts) if name == "kernel-core")


def _running_packages(facts: Facts) -> list[str]:
    if facts.manager == "apt":
        return sorted(name for name in facts.packages if name.endswith(f"-{facts.kernel}"))
    version = facts.kernel.removesuffix(f".{facts.arch}")
    # Only these are installed side by side. The tools and libc's headers have one version at a time.
    side_by_side = re.compile("kernel(-core|-devel|-modules.*)?")
    return sorted(n for n, p in facts.packages.items() if side_by_side.fullmatch(n) and version in p.versions)


def with_kernel(facts: Facts, release: str) -> Facts:
    """The facts as they will be, so that every driver is chosen and judged for that kernel too."""
    kernels = {kernel.release: kernel for kernel in facts.kernels}
    kernels.setdefault(release, Kernel(release, is_planned=True))
    ordered = sorted(kernels.values(), key=lambda kernel: kernel_key(kernel.release))
    return replace(facts, kernels=tuple(ordered), boot_kernel=release)


def kernel_update(host: HostState, release: str, components: Mapping[str, Component | None]) -> KernelUpdate:
    """The new kernel gets each package that the running one has. `release` is empty for a hold alone."""
    facts = host.facts
    update = KernelUpdate(release=release)
    if release in ("", facts.kernel):
        return update
    staying = [module for module in ("amdgpu", "nvidia") if _stays(host, module, components)]
    if facts.manager == "apt":
        names = [name.removesuffix(facts.kernel) + release for name in _running_packages(facts)]
        # From Linux 7.0, Ubuntu has all modules in one package.
        names = [
            name for name in names if "-modules-extra-" not in name or kernel_key(release) < kernel_key("7")
        ]
        headers = f"linux-headers-{release}"
    else:
        version = release.removesuffix(f".{facts.arch}")
        names = [f"{name}-{version}" for name in _running_packages(facts)]
        headers = f"kernel-devel-{version}"
    builds = staying or any(isinstance(each, Driver) and each.mode == "dkms" for each in components.values())
    required = [*(name for name in names if name.startswith(_ESSENTIAL)), *([headers] if builds else [])]
    compiler = module_compiler(host, host.system) if builds and host.system else ""
    return replace(
        update,
        compiler=compiler,
        needs=compiler_packages(compiler) if compiler else (),
        packages=tuple(required),
        optional=tuple(name for name in names if name not in required),
        modules={module: tuple(sorted(host.catalog.module_files(module) - {module})) for module in staying},
    )


def _stays(host: HostState, module: str, components: Mapping[str, Component | None]) -> bool:
    """Whether the running kernel has such a module that was built on the host, and the request keeps it."""
    driver = components.get("amd_driver" if module == "amdgpu" else "nvidia_driver")
    is_replaced = isinstance(driver, Driver) and (driver.mode == "kernel" or bool(driver.replace))
    is_precompiled = module == "nvidia" and host.nvidia_driver.precompiled
    return host.has_module(module, host.facts.kernel) and not is_replaced and not is_precompiled


def kernel_findings(present: Facts, host: HostState, update: KernelUpdate) -> Iterator[Finding]:
    """`present` is the host without the new kernel."""
    release = update.release
    if not release:
        return
    yield from _not_booted(present, release)
    if release == present.kernel:
        return
    if not image_packages(present):
        message = f"The running kernel {present.kernel} came from no package that gpuprov knows."
        yield blocker("kernel-unsupported", message, "Update it as it was installed, then run apply.")
    if host.nvidia_driver.precompiled and present.manager == "dnf":
        message = (
            "NVIDIA's driver has precompiled modules, and its plugin for dnf picks the kernels for those."
        )
        yield blocker("kernel-unsupported", message, "Run `dnf upgrade`, and reboot.")
    if update.modules:
        yield from (verdict.finding() for verdict in judge_secure_boot(host))
    if "nvidia" in update.modules and not host.has_module("nvidia", release):
        yield from _nvidia_findings(host, release)
    if "amdgpu" in update.modules and not host.has_module("amdgpu", release):
        yield from _amdgpu_findings(host, release)


def _not_booted(facts: Facts, release: str) -> Iterator[Finding]:
    """A blocker if the boot loader would not start the release. gpuprov never changes its default."""
    if not facts.kernels:
        return
    newest, default = facts.kernels[-1].release, facts.boot_kernel or facts.kernels[-1].release
    if default != release and not (default == newest and kernel_key(release) > kernel_key(newest)):
        yield blocker(
            "kernel-not-default", f"The boot loader starts {default}, and would not start {release}."
        )


def _constraints(host: HostState, toolkit: str, vendor: str) -> Constraints:
    gpus = distinct(host.gpus_of(vendor))
    return Constraints(host=host, toolkit=toolkit, version="", system=host.system, gpus=gpus)


def _nvidia_findings(host: HostState, release: str) -> Iterator[Finding]:
    driver = host.nvidia_driver
    if driver.runfile:
        message = (
            f"Driver {driver.version} came from a runfile, so whether it follows to {release} is unknown."
        )
        remedy = "If it was installed with --dkms, pass --allow kernel-unsupported: a failed build is undone."
        yield blocker("kernel-unsupported", message, remedy)
    elif branch := host.catalog.branches.get(driver.branch):
        toolkit = host.catalog.cuda.get(max((host.cuda, *host.pinned_releases("cuda")), key=numbers))
        verdicts = judge_builds(_constraints(host, "cuda", "nvidia"), toolkit, branch, [release])
        yield from (verdict.finding() for verdict in verdicts)


def _amdgpu_findings(host: HostState, release: str) -> Iterator[Finding]:
    rows = [row for key in host.amd_driver.releases if (row := host.catalog.rocm_release(key))]
    for row in rows[-1:]:
        name = f"ROCm {row.name}'s {row.driver_package}"
        constraints = _constraints(host, "rocm", "amd")
        verdicts = judge_kernels(constraints, name, row.fails_on, row.newest_kernel, row.evidence, release)
        yield from (verdict.finding() for verdict in verdicts)
