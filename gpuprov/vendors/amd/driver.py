"""Chooses between the kernel's own amdgpu, AMD's DKMS module, and the driver that is there."""

from dataclasses import replace
from fnmatch import fnmatchcase

from gpuprov.catalog.rows import Level, RocmRelease
from gpuprov.catalog.span import Span, begins_with, numbers
from gpuprov.vendors.constraints import Constraints
from gpuprov.vendors.hardware import label
from gpuprov.vendors.host_state import HostState
from gpuprov.vendors.kernels import judge_kernels, judge_secure_boot, running_kernel
from gpuprov.vendors.support import CHECK_AFTERWARDS
from gpuprov.vendors.verdict import DriverChoice, Verdict

# The amdgpu of earlier kernels cannot run ROCm on any card (ROCm/ROCm#1234).
_FIRST_USABLE_KERNEL = "4.17"


def choose_amd_driver(constraints: Constraints, release: RocmRelease) -> DriverChoice:
    host = constraints.host
    if not constraints.driver or not constraints.gpus or not host.has_own_kernel:
        return DriverChoice()
    if constraints.driver == "keep":
        return DriverChoice(verdicts=judge_kept(host, release))
    if unfit := _without_drm(constraints):
        return DriverChoice(verdicts=(unfit,))
    if constraints.driver == "kernel":
        return _in_tree(constraints, "as asked")
    dkms = _dkms(constraints, release)
    if constraints.driver == "dkms":
        return dkms
    installed = host.amd_driver
    if installed.ours and release.key in installed.releases:
        return dkms
    works = "amdgpu" in host.facts.modules and all(
        host.facts.packages[n].configured for n in installed.packages
    )
    if works and not installed.ours and serves(host, release):
        text = f"The DKMS driver that is installed serves ROCm {release.name}, and stays"
        return DriverChoice("keep", verdicts=(Verdict("driver", Level.SUPPORTED, text, release.evidence),))
    kernel = running_kernel(constraints)
    if not kernel:
        return DriverChoice()
    if _too_old_for(constraints, kernel):
        return dkms
    if any(verdict.level is Level.BROKEN for verdict in dkms.verdicts):
        return _in_tree(constraints, "since AMD's module would not build or load", release.evidence)
    if kernel in Span(release.in_tree):
        return _in_tree(constraints, f"which is new enough from Linux {release.in_tree}", release.evidence)
    return dkms


def _without_drm(constraints: Constraints) -> Verdict | None:
    system, kernel = constraints.system, constraints.host.facts.kernel
    if not system or not any(fnmatchcase(kernel, glob) for glob in system.kernels_without_drm):
        return None
    text = f"The kernel {kernel} is built without DRM, so it can load no amdgpu"
    remedy = "Install the system's standard kernel (linux-image-amd64), remove this one, and reboot."
    return Verdict("driver", Level.BROKEN, text, system.evidence, "kernel-unsupported", remedy)


def serves(host: HostState, release: RocmRelease) -> bool:
    """Whether AMD pairs the installed DKMS driver with this ROCm release."""
    for key in host.amd_driver.releases:
        row = host.catalog.rocm.get(key) or host.catalog.rocm.get(key.rpartition(".")[0] + ".0")
        if row and release.key in (row.serves or Span(row.series, row.series)):
            return True
    return False


def judge_kept(host: HostState, release: RocmRelease) -> tuple[Verdict, ...]:
    if not host.amd_driver.releases or serves(host, release):
        return ()
    text = f"AMD does not pair the kept driver {host.amd_driver.version} with ROCm {release.name}"
    remedy = "Use --amd-driver auto to have it replaced."
    return (Verdict("driver", Level.UNPROVEN, text, release.evidence, "driver-unproven", remedy),)


def _too_old_for(constraints: Constraints, kernel: str) -> str:
    """Says which card, if any, needs a newer in-tree module than this kernel has."""
    for gpu, target in constraints.targets:
        if Span(target.kernel).starts_after(kernel):
            needs = "is thought to need" if "kernel" in target.unconfirmed else "needs"
            return f"the {label(gpu)} {needs} Linux {target.kernel}"
    return f"ROCm needs Linux {_FIRST_USABLE_KERNEL}" if kernel not in Span(_FIRST_USABLE_KERNEL) else ""


def _in_tree(constraints: Constraints, reason: str, evidence: str = "") -> DriverChoice:
    kernel = running_kernel(constraints)
    if kernel and (lack := _too_old_for(constraints, kernel)):
        level = Level.BROKEN if numbers(kernel) < numbers(_FIRST_USABLE_KERNEL) else Level.UNPROVEN
        text = f"With the kernel's own amdgpu, {lack} or later; the kernel is {kernel}"
        remedy = (
            "Install a newer kernel, such as Ubuntu's HWE one or Debian's backport, or use --amd-driver dkms."
        )
        return DriverChoice(
            "kernel", verdicts=(Verdict("driver", level, text, "", "kernel-too-old", remedy),)
        )
    text = f"The driver is the kernel's own amdgpu, {reason}"
    if not constraints.host.facts.kernel:
        firsts = [_FIRST_USABLE_KERNEL, *(target.kernel for _, target in constraints.targets)]
        text += f"; the host must run Linux {max(firsts, key=numbers)} or later"
    doubts = [
        _unconfirmed(
            f"Whether the amdgpu of Linux {target.kernel} computes on the {label(gpu)}", CHECK_AFTERWARDS
        )
        for gpu, target in constraints.targets
        if "kernel" in target.unconfirmed and kernel and begins_with(kernel, target.kernel)
    ]
    return DriverChoice("kernel", verdicts=(Verdict("driver", Level.SUPPORTED, text, evidence), *doubts))


def _unconfirmed(question: str, remedy: str) -> Verdict:
    """The verdict for a kernel that is the first or last of a range, where that end was inferred."""
    return Verdict("driver", Level.UNPROVEN, f"{question} is unconfirmed", "", "kernel-unconfirmed", remedy)


def _dkms(constraints: Constraints, release: RocmRelease) -> DriverChoice:
    host, name = constraints.host, f"ROCm {release.name}'s {release.driver_package}"
    problems = judge_kernels(constraints, name, release.fails_on, release.newest_kernel, release.evidence)
    problems += judge_secure_boot(host)
    if release.key in host.amd_driver.releases and host.has_module("amdgpu", host.facts.kernel):
        # The module is already built, so these problems become warnings.
        problems = [replace(problem, level=Level.UNPROVEN) for problem in problems]
    reason = "as asked" if constraints.driver == "dkms" else "which is the one that AMD tests with it"
    if not host.facts.kernel:
        reason += f"; it is made for Linux up to {release.newest_kernel}"
    chosen = Verdict("driver", Level.SUPPORTED, f"The driver is {name}, {reason}", release.evidence)
    verdicts, newest = problems or [chosen], release.newest_kernel
    if "newest_kernel" in release.unconfirmed and begins_with(running_kernel(constraints), newest):
        remedy = "If it does not, use --amd-driver kernel."
        verdicts.append(_unconfirmed(f"Whether {name} builds on Linux {newest}", remedy))
    return DriverChoice("dkms", verdicts=tuple(verdicts))
