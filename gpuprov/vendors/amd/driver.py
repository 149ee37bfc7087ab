"""Chooses between the kernel's own amdgpu, AMD's DKMS module, and the driver that is there."""

from dataclasses import replace
from fnmatch import fnmatchcase

from gpuprov.catalog.model import Level, RocmRelease
from gpuprov.catalog.span import Span, begins_with, numbers
from gpuprov.vendors.demands import Demands, DriverChoice, Verdict
from gpuprov.vendors.fit import CHECK_AFTERWARDS
from gpuprov.vendors.hardware import label
from gpuprov.vendors.host import Host
from gpuprov.vendors.kernels import judge_kernels, judge_secure_boot, running_kernel

# Before this, mainline computes on no card at all (ROCm/ROCm#1234).
_FIRST_USABLE_KERNEL = "4.17"


def choose_amd_driver(demands: Demands, release: RocmRelease) -> DriverChoice:
    host = demands.host
    if not demands.driver or not demands.gpus or not host.has_own_kernel:
        return DriverChoice()
    if demands.driver == "keep":
        return DriverChoice(verdicts=judge_kept(host, release))
    if unfit := _without_drm(demands):
        return DriverChoice(verdicts=(unfit,))
    if demands.driver == "kernel":
        return _in_tree(demands, "as asked")
    dkms = _dkms(demands, release)
    if demands.driver == "dkms":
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
    kernel = running_kernel(demands)
    if not kernel:
        return DriverChoice()
    if _too_old_for(demands, kernel):
        return dkms
    if any(verdict.level is Level.BROKEN for verdict in dkms.verdicts):
        return _in_tree(demands, "since AMD's module would not build or load", release.evidence)
    if kernel in Span(release.in_tree):
        return _in_tree(demands, f"which is new enough from Linux {release.in_tree}", release.evidence)
    return dkms


def _without_drm(demands: Demands) -> Verdict | None:
    system, kernel = demands.system, demands.host.facts.kernel
    if not system or not any(fnmatchcase(kernel, glob) for glob in system.kernels_without_drm):
        return None
    text = f"The kernel {kernel} is built without DRM, so it can load no amdgpu"
    remedy = "Install the system's standard kernel (linux-image-amd64), remove this one, and reboot."
    return Verdict("driver", Level.BROKEN, text, system.evidence, "kernel-unsupported", remedy)


def serves(host: Host, release: RocmRelease) -> bool:
    """Whether the installed DKMS driver is close enough to the user space."""
    for key in host.amd_driver.releases:
        row = host.catalog.rocm.get(key) or host.catalog.rocm.get(key.rpartition(".")[0] + ".0")
        if row and release.key in (row.serves or Span(row.series, row.series)):
            return True
    return False


def judge_kept(host: Host, release: RocmRelease) -> tuple[Verdict, ...]:
    if not host.amd_driver.releases or serves(host, release):
        return ()
    text = f"AMD does not pair the kept driver {host.amd_driver.version} with ROCm {release.name}"
    remedy = "Use --amd-driver auto to have it replaced."
    return (Verdict("driver", Level.UNPROVEN, text, release.evidence, "driver-unproven", remedy),)


def _too_old_for(demands: Demands, kernel: str) -> str:
    """What the in-tree module of this kernel cannot drive."""
    for gpu, target in demands.targets:
        if Span(target.kernel).starts_after(kernel):
            needs = "is thought to need" if "kernel" in target.unconfirmed else "needs"
            return f"the {label(gpu)} {needs} Linux {target.kernel}"
    return f"ROCm needs Linux {_FIRST_USABLE_KERNEL}" if kernel not in Span(_FIRST_USABLE_KERNEL) else ""


def _in_tree(demands: Demands, reason: str, evidence: str = "") -> DriverChoice:
    kernel = running_kernel(demands)
    if kernel and (lack := _too_old_for(demands, kernel)):
        level = Level.BROKEN if numbers(kernel) < numbers(_FIRST_USABLE_KERNEL) else Level.UNPROVEN
        text = f"With the kernel's own amdgpu, {lack} or later; the kernel is {kernel}"
        remedy = (
            "Install a newer kernel, such as Ubuntu's HWE one or Debian's backport, or use --amd-driver dkms."
        )
        return DriverChoice(
            "kernel", verdicts=(Verdict("driver", level, text, "", "kernel-too-old", remedy),)
        )
    text = f"The driver is the kernel's own amdgpu, {reason}"
    if not demands.host.facts.kernel:
        firsts = [_FIRST_USABLE_KERNEL, *(target.kernel for _, target in demands.targets)]
        text += f"; the host must run Linux {max(firsts, key=numbers)} or later"
    doubts = [
        _unconfirmed(
            f"Whether the amdgpu of Linux {target.kernel} computes on the {label(gpu)}", CHECK_AFTERWARDS
        )
        for gpu, target in demands.targets
        if "kernel" in target.unconfirmed and kernel and begins_with(kernel, target.kernel)
    ]
    return DriverChoice("kernel", verdicts=(Verdict("driver", Level.SUPPORTED, text, evidence), *doubts))


def _unconfirmed(question: str, remedy: str) -> Verdict:
    """For a kernel at the very edge of a range whose end was inferred."""
    return Verdict("driver", Level.UNPROVEN, f"{question} is unconfirmed", "", "kernel-unconfirmed", remedy)


def _dkms(demands: Demands, release: RocmRelease) -> DriverChoice:
    host, name = demands.host, f"ROCm {release.name}'s {release.driver_package}"
    problems = judge_kernels(demands, name, release.fails_on, release.newest_kernel, release.evidence)
    problems += judge_secure_boot(host)
    if release.key in host.amd_driver.releases and host.has_module("amdgpu", host.facts.kernel):
        # It is built already; refusing would only keep the rest of the request from being met.
        problems = [replace(problem, level=Level.UNPROVEN) for problem in problems]
    reason = "as asked" if demands.driver == "dkms" else "which is the one that AMD tests with it"
    if not host.facts.kernel:
        reason += f"; it is made for Linux up to {release.newest_kernel}"
    chosen = Verdict("driver", Level.SUPPORTED, f"The driver is {name}, {reason}", release.evidence)
    verdicts, newest = problems or [chosen], release.newest_kernel
    if "newest_kernel" in release.unconfirmed and begins_with(running_kernel(demands), newest):
        remedy = "If it does not, use --amd-driver kernel."
        verdicts.append(_unconfirmed(f"Whether {name} builds on Linux {newest}", remedy))
    return DriverChoice("dkms", verdicts=tuple(verdicts))
