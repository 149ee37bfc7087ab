"""Chooses between the kernel's own amdgpu, AMD's DKMS module, and the driver that is there."""

from collections.abc import Sequence
from dataclasses import replace
from fnmatch import fnmatchcase

from gpuprov.catalog.rows import Level, RocmRelease
from gpuprov.catalog.span import Span, begins_with, leading, numbers
from gpuprov.core.wording import listed
from gpuprov.vendors.amd.kernel_packages import lacks_amdgpu
from gpuprov.vendors.amd.sources import listed_minors
from gpuprov.vendors.constraints import Constraints
from gpuprov.vendors.hardware import label
from gpuprov.vendors.host_state import HostState
from gpuprov.vendors.kernels import judge_kernels, running_kernel
from gpuprov.vendors.secure_boot import judge_secure_boot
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
        return _in_tree(constraints, release, "as asked")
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
    own, minors = leading(host.facts.os.version, 2), listed_minors(host, release)
    if minors and numbers(own) > numbers(minors[-1]):
        # Each minor version backports a newer DRM under the same kernel version (ROCm/ROCm#2155).
        return _in_tree(
            constraints, release, f"since AMD's module was made for minor versions up to {minors[-1]}"
        )
    if _too_old_for(constraints, kernel):
        return dkms
    if any(verdict.level is Level.BROKEN for verdict in dkms.verdicts):
        return _in_tree(constraints, release, "since AMD's module would not build or load")
    if kernel in Span(release.in_tree):
        return _in_tree(constraints, release, f"which is new enough from Linux {release.in_tree}")
    return dkms


def choose_shared_driver(
    constraints: Constraints, releases: Sequence[RocmRelease], present: RocmRelease | None
) -> tuple[DriverChoice, RocmRelease]:
    """One driver for several releases, and the release that it comes from: `present`, if that suits."""
    newest, *older = sorted(releases, key=lambda release: numbers(release.key), reverse=True)
    leads = [row for row in (present, newest, *older) if row and all(_pairs(row, one) for one in releases)]
    if present in leads and (choice := choose_amd_driver(constraints, leads[0])).mode == "dkms":
        return choice, leads[0]
    choice = choose_amd_driver(constraints, newest)
    if choice.mode == "dkms" and leads:
        return choice if leads[0] is newest else _dkms(constraints, leads[0]), leads[0]
    more: list[Verdict] = []
    if choice.mode == "dkms":
        others = listed([one.name for one in older if not _pairs(newest, one)], "or")
        text = (
            f"AMD does not pair ROCm {newest.name}'s driver with ROCm {others}, and no other suits them all"
        )
        remedy = "Leave one out, or try the kernel's own module with --amd-driver kernel."
        more.append(Verdict("driver", Level.BROKEN, text, newest.evidence, "driver-unsuitable", remedy))
    elif choice.mode == "kernel":
        more += (one for release in older for one in _in_tree(constraints, release, "").verdicts if one.code)
    elif constraints.driver and constraints.gpus and constraints.host.has_own_kernel:
        more += (one for release in older for one in judge_kept(constraints.host, release))
    return replace(choice, verdicts=tuple(dict.fromkeys((*choice.verdicts, *more)))), newest


def _pairs(driver: RocmRelease, release: RocmRelease) -> bool:
    return release.key in (driver.serves or Span(driver.series, driver.series))


def _without_drm(constraints: Constraints) -> Verdict | None:
    system, kernel = constraints.system, constraints.host.facts.kernel
    if not system or not any(fnmatchcase(kernel, glob) for glob in system.kernels_without_drm):
        return None
    text = f"The kernel {kernel} is built without DRM, so it can load no amdgpu"
    remedy = "Install the system's standard kernel (linux-image-amd64), remove this one, and reboot."
    return Verdict("driver", Level.BROKEN, text, system.evidence, "kernel-unsupported", remedy)


def serves(host: HostState, release: RocmRelease) -> bool:
    """Whether AMD pairs the installed DKMS driver with this ROCm release."""
    rows = map(host.catalog.rocm_release, host.amd_driver.releases)
    return any(row and _pairs(row, release) for row in rows)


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


def _in_tree(constraints: Constraints, release: RocmRelease, reason: str) -> DriverChoice:
    kernel = running_kernel(constraints)
    if unfit := _without_amdgpu(constraints) or (kernel and _too_old(constraints, kernel)):
        return DriverChoice("kernel", verdicts=(unfit,))
    text = f"The driver is the kernel's own amdgpu, {reason}"
    if not constraints.host.facts.kernel:
        firsts = [_FIRST_USABLE_KERNEL, *(target.kernel for _, target in constraints.targets)]
        text += f"; the host must run Linux {max(firsts, key=numbers)} or later"
    questions = [
        f"Whether the amdgpu of Linux {target.kernel} computes on the {label(gpu)}"
        for gpu, target in constraints.targets
        if "kernel" in target.unconfirmed and kernel and begins_with(kernel, target.kernel)
    ]
    if kernel and Span(last=release.proven_kernel).ends_before(kernel):
        questions.append(
            f"ROCm {release.name} was seen to work up to Linux {release.proven_kernel}. "
            f"Whether it computes on the amdgpu of {leading(kernel, 2)}"
        )
    chosen = Verdict(
        "driver", Level.SUPPORTED, text, "" if constraints.driver == "kernel" else release.evidence
    )
    return DriverChoice("kernel", verdicts=(chosen, *(_unconfirmed(q, CHECK_AFTERWARDS) for q in questions)))


def _without_amdgpu(constraints: Constraints) -> Verdict | None:
    host, system = constraints.host, constraints.system
    if not lacks_amdgpu(host) or (system and system.extra_modules):
        return None
    text = f"The kernel {host.facts.kernel} has no amdgpu module, and no package is known to bring one"
    remedy = "Boot the system's standard kernel, or use --amd-driver dkms."
    return Verdict("driver", Level.BROKEN, text, code="kernel-unsupported", remedy=remedy)


def _too_old(constraints: Constraints, kernel: str) -> Verdict | None:
    if not (lack := _too_old_for(constraints, kernel)):
        return None
    if constraints.system and constraints.system.manager == "dnf":
        question = f"In mainline, {lack}. Whether the backports of {kernel} drive it"
        return _unconfirmed(
            question, f"{CHECK_AFTERWARDS} If they do not, take a release that AMD lists here."
        )
    level = Level.BROKEN if numbers(kernel) < numbers(_FIRST_USABLE_KERNEL) else Level.UNPROVEN
    text = f"With the kernel's own amdgpu, {lack} or later; the kernel is {kernel}"
    remedy = (
        "Install a newer kernel, such as Ubuntu's HWE one or Debian's backport, or use --amd-driver dkms."
    )
    return Verdict("driver", level, text, "", "kernel-too-old", remedy)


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
