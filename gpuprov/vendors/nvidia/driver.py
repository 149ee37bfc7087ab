"""Chooses the branch and flavour of NVIDIA's driver, or keeps the one that is there."""

from gpuprov.catalog.rows import ArchiveDriver, CudaRelease, Level
from gpuprov.catalog.span import Span, begins_with, leading
from gpuprov.core.wording import listed, runs
from gpuprov.vendors.constraints import Constraints
from gpuprov.vendors.hardware import has_nvswitch, label
from gpuprov.vendors.host_state import HostState
from gpuprov.vendors.kernels import all_kernels
from gpuprov.vendors.nvidia.branches import (
    archive_branches,
    best_branch,
    judge_builds,
    needs_open,
    published_branches,
)
from gpuprov.vendors.nvidia.signed_modules import judge_signed, wants_signed
from gpuprov.vendors.secure_boot import judge_secure_boot
from gpuprov.vendors.support import INDEX_DECIDES
from gpuprov.vendors.verdict import DriverChoice, Verdict

_BY_HAND = "Install a driver from NVIDIA's repository by hand, and use --nvidia-driver keep."


def choose_nvidia_driver(constraints: Constraints, release: CudaRelease | None) -> DriverChoice:
    host, asked = constraints.host, constraints.driver
    installed = host.nvidia_driver
    if not asked or not constraints.gpus:
        return DriverChoice()
    if asked == "keep" or not host.has_own_kernel:
        return DriverChoice(verdicts=_judge_kept(constraints, release))
    present = (
        judge_driver(constraints, release, installed.version, installed.open) if installed.version else []
    )
    suffices = bool(installed.version) and not _is_broken(present)
    if suffices and (asked == "auto" or begins_with(installed.version, asked)):
        works = installed.loaded or host.has_module("nvidia", host.facts.kernel)
        known = installed.branch in (archive_branches(constraints) or constraints.catalog.branches)
        is_theirs = asked == "auto" and works and not installed.ours
        is_theirs |= bool(installed.vgpu or installed.packager)
        stays = not known or is_theirs or (works and _is_whole_without_dkms(host))
        if not installed.packaged or (stays and _is_of_the_kind_asked(constraints)):
            return _keep(host, present)
        return _to_install(
            constraints, release, installed.branch if asked == "auto" else asked, installed.open
        )
    if asked != "auto":
        branch = constraints.catalog.branches[leading(asked, 1)]
        return _to_install(constraints, release, asked, needs_open(constraints) or not branch.proprietary)
    if best := best_branch(constraints, release):
        return _to_install(constraints, release, best.key, needs_open(constraints) or not best.proprietary)
    return DriverChoice(verdicts=(_no_branch(constraints, release),))


def _is_of_the_kind_asked(constraints: Constraints) -> bool:
    return constraints.modules != ("dkms" if constraints.host.nvidia_driver.precompiled else "signed")


def _is_whole_without_dkms(host: HostState) -> bool:
    installed = host.nvidia_driver
    has_manager = any("fabric" in name for name in installed.packages)
    return installed.follows_kernel and (has_manager or not has_nvswitch(host.facts, host.catalog))


def _keep(host: HostState, present: list[Verdict]) -> DriverChoice:
    installed = host.nvidia_driver
    text = f"Driver {installed.version} is installed and suffices, so it stays"
    verdicts = [Verdict("driver", Level.SUPPORTED, text), *present]
    if installed.follows_kernel:
        text = (
            f"Driver {installed.version} has precompiled modules, and is not pinned: "
            "the modules for a new kernel may need a new version of it"
        )
        remedy = "Reboot after an upgrade that moves it."
        verdicts.append(Verdict("driver", Level.SUPPORTED, text, code="driver-precompiled", remedy=remedy))
    return DriverChoice("keep", installed.version, installed.open, tuple(verdicts))


def judge_driver(
    constraints: Constraints, release: CudaRelease | None, version: str, is_open: bool
) -> list[Verdict]:
    """A verdict for each card, and for the toolkit, that this driver does not fully suit."""
    verdicts = []
    for gpu, target in constraints.targets:
        if version not in target.drivers:
            text = f"Driver {version} does not drive the {label(gpu)}, whose drivers are: {target.drivers}"
        elif target.flavour == ("proprietary" if is_open else "open"):
            text = f"The {label(gpu)} needs the {target.flavour} kernel modules"
        else:
            continue
        verdicts.append(Verdict("driver", Level.BROKEN, text, target.evidence, "driver-unsuitable"))
    if release and version not in Span(release.floor):
        text = f"Driver {version} is too old for CUDA {release.key}, which needs {release.floor} or later"
        verdicts.append(Verdict("driver", Level.BROKEN, text, release.evidence, "driver-too-old"))
    elif release and version not in Span(leading(release.driver, 1)):
        text = (
            f"Driver {version} is older than CUDA {release.key}'s own ({release.driver}): "
            "compiled programs run, but the toolkit's PTX does not"
        )
        verdicts.append(Verdict("driver", Level.WORKS, text, release.evidence, "driver-minor-compatibility"))
    return verdicts


def _is_broken(verdicts: list[Verdict]) -> bool:
    return any(verdict.level is Level.BROKEN for verdict in verdicts)


def _judge_kept(constraints: Constraints, release: CudaRelease | None) -> tuple[Verdict, ...]:
    host = constraints.host
    installed = host.nvidia_driver
    version = installed.version if host.has_own_kernel else installed.loaded
    if version:
        return tuple(judge_driver(constraints, release, version, installed.open))
    if host.facts.stated or installed.runfile:
        return ()
    remedy = (
        "Use --nvidia-driver auto."
        if host.has_own_kernel
        else "Install one on the machine that hosts this system."
    )
    return (
        Verdict(
            "driver",
            Level.WORKS,
            "No NVIDIA driver was found, and none will be installed",
            "",
            "driver-missing",
            remedy,
        ),
    )


def _no_branch(constraints: Constraints, release: CudaRelease | None) -> Verdict:
    needs = [f"the {label(gpu)} ({target.drivers})" for gpu, target in constraints.targets]
    needs += [f"CUDA {release.key} ({release.floor} or later)"] if release else []
    place = f" for {constraints.system.title}" if constraints.system else ""
    text = f"No driver branch{place} suits {listed(needs)}"
    if archive := archive_branches(constraints):
        text += f"; its archive has {listed(sorted(archive))}, and --nvidia-driver keep takes any other"
    return Verdict("driver", Level.BROKEN, text, "", "driver-unsuitable")


def _judge_archive(constraints: Constraints, row: ArchiveDriver, is_open: bool) -> list[Verdict]:
    lacks = ["the open modules of this branch"] if is_open and not row.open else []
    if has_nvswitch(constraints.host.facts, constraints.catalog):
        lacks.append("the fabric manager, without which GPUs behind an NVSwitch do not start")
    return [
        Verdict(
            "driver", Level.BROKEN, f"Debian's archive lacks {part}", row.evidence, "not-published", _BY_HAND
        )
        for part in lacks
    ]


def _not_replaceable(host: HostState) -> Verdict:
    installed = host.nvidia_driver
    remedy = "Use --nvidia-driver keep with a toolkit that it serves"
    text = f"Driver {installed.version} is a vGPU guest's, and only its provider's build drives this GPU"
    if installed.packager:
        who, names = installed.packager
        text = f"The installed driver is {who}'s, and NVIDIA's packages cannot safely take its place"
        remedy += f"; or take it off first, with `{host.facts.manager} remove {' '.join(names)}`"
    return Verdict("driver", Level.BROKEN, text, "", "driver-foreign", f"{remedy}.")


def _to_install(
    constraints: Constraints, release: CudaRelease | None, version: str, is_open: bool
) -> DriverChoice:
    host = constraints.host
    installed, branch = host.nvidia_driver, constraints.catalog.branches[leading(version, 1)]
    row = archive_branches(constraints).get(branch.key)
    verdicts = judge_driver(constraints, release, version, is_open)
    is_there = installed.packaged and begins_with(installed.version, version) and installed.open == is_open
    is_there = is_there and _is_of_the_kind_asked(constraints)
    is_signed = wants_signed(constraints, is_there)
    if is_signed:
        if unavailable := judge_signed(constraints):
            return DriverChoice(verdicts=tuple(unavailable))
    elif is_there:
        lacking = {
            kernel
            for kernel in (host.facts.kernel, host.next_kernel)
            if not host.has_module("nvidia", kernel)
        }
        verdicts += judge_builds(constraints, release, branch, sorted(lacking))
    else:
        verdicts += judge_builds(constraints, release, branch, all_kernels(constraints))
        verdicts += judge_secure_boot(host)
        published = [each.key for each in published_branches(constraints)]
        if constraints.system and branch.key not in published:
            text = f"Driver {branch.key} is not published for {constraints.system.title}"
            remedy = (
                f"Use --nvidia-driver auto, or one of: {runs(published, list(constraints.catalog.branches))}."
            )
            verdicts.append(Verdict("driver", Level.BROKEN, text, branch.evidence, "not-published", remedy))
    if row:
        verdicts += _judge_archive(constraints, row, is_open)
    if installed.vgpu or installed.packager:
        verdicts.append(_not_replaceable(host))
    elif installed.runfile:
        text = f"Driver {installed.version or 'files'} came from a runfile, and packages would write over it"
        remedy = (
            "Remove it with `nvidia-uninstall`, or use --nvidia-driver keep with a toolkit that it serves."
        )
        verdicts.append(Verdict("driver", Level.BROKEN, text, "", "driver-runfile", remedy))
    if not _is_broken(verdicts):
        flavour = ("signed " if is_signed else "") + ("open" if is_open else "proprietary")
        suits = listed(
            [f"the {gpu.name}" for gpu in constraints.gpus] + ([f"CUDA {release.key}"] if release else [])
        )
        text = f"Driver {version}, with the {flavour} modules, suits {suits}"
        verdict = Verdict("driver", Level.SUPPORTED, text, (row or branch).evidence)
        is_unseen = (
            constraints.system.nvidia_repo in branch.unproven if constraints.system else not branch.repos
        )
        if is_unseen and not is_there:
            text += ", but its packages are unconfirmed"
            verdict = Verdict(
                "driver", Level.UNPROVEN, text, branch.evidence, "packages-unconfirmed", INDEX_DECIDES
            )
        verdicts.insert(0, verdict)
    return DriverChoice("signed" if is_signed else "dkms", version, is_open, tuple(verdicts))
