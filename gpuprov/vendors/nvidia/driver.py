"""Chooses the branch and flavour of NVIDIA's driver, or keeps the one that is there."""

from collections.abc import Mapping

from gpuprov.catalog.rows import ArchiveDriver, Branch, CudaRelease, Level
from gpuprov.catalog.span import Span, begins_with, leading
from gpuprov.core.wording import listed, runs
from gpuprov.vendors.constraints import Constraints
from gpuprov.vendors.hardware import has_nvswitch, label
from gpuprov.vendors.kernels import judge_kernels, judge_secure_boot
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
        known = installed.branch in (_archive(constraints) or constraints.catalog.branches)
        if not installed.packaged or not known or (asked == "auto" and works and not installed.ours):
            text = f"Driver {installed.version} is installed and suffices, so it stays"
            return DriverChoice(
                "keep",
                installed.version,
                installed.open,
                (Verdict("driver", Level.SUPPORTED, text), *present),
            )
        return _by_dkms(constraints, release, installed.branch if asked == "auto" else asked, installed.open)
    flavours = {target.flavour for _, target in constraints.targets}
    version = asked if asked != "auto" else _best_branch(constraints, release, "open" in flavours)
    if not version:
        return DriverChoice(verdicts=(_no_branch(constraints, release),))
    return _by_dkms(constraints, release, version, "open" in flavours)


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


def _archive(constraints: Constraints) -> Mapping[str, ArchiveDriver]:
    return constraints.catalog.archive_drivers_of(constraints.system)


def published_branches(constraints: Constraints) -> list[Branch]:
    system = constraints.system
    rows = constraints.catalog.branches.values()
    if archive := _archive(constraints):
        return [row for row in rows if row.key in archive]
    return [
        row
        for row in rows
        if not system or row.may_be_in(system.nvidia_repo) or system.platform in row.archives
    ]


def _best_branch(constraints: Constraints, release: CudaRelease | None, is_open: bool) -> str:
    """The oldest long-lived branch that is as new as the toolkit's own; failing that, the nearest."""
    spans = [target.drivers for _, target in constraints.targets] + [Span(release.floor if release else "")]
    fitting = [
        row
        for row in published_branches(constraints)
        if all(row.key in s for s in spans) and (row.open or not is_open)
    ]
    new_enough = [row for row in fitting if release and row.key in Span(leading(release.driver, 1))]
    order = new_enough or fitting[::-1]
    return next((row.key for row in [*(row for row in order if row.preferred), *order]), "")


def _no_branch(constraints: Constraints, release: CudaRelease | None) -> Verdict:
    needs = [f"the {label(gpu)} ({target.drivers})" for gpu, target in constraints.targets]
    needs += [f"CUDA {release.key} ({release.floor} or later)"] if release else []
    place = f" for {constraints.system.title}" if constraints.system else ""
    text = f"No driver branch{place} suits {listed(needs)}"
    if archive := _archive(constraints):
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


def _by_dkms(
    constraints: Constraints, release: CudaRelease | None, version: str, is_open: bool
) -> DriverChoice:
    host = constraints.host
    installed, branch = host.nvidia_driver, constraints.catalog.branches[leading(version, 1)]
    row = _archive(constraints).get(branch.key)
    verdicts = judge_driver(constraints, release, version, is_open)
    is_there = installed.packaged and begins_with(installed.version, version) and installed.open == is_open
    if not is_there:
        verdicts += judge_kernels(constraints, f"Driver {version}", branch.fails_on, "", branch.evidence)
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
    if installed.runfile:
        text = f"Driver {installed.version or 'files'} came from a runfile, and packages would write over it"
        remedy = (
            "Remove it with `nvidia-uninstall`, or use --nvidia-driver keep with a toolkit that it serves."
        )
        verdicts.append(Verdict("driver", Level.BROKEN, text, "", "driver-runfile", remedy))
    if not _is_broken(verdicts):
        flavour = "open" if is_open else "proprietary"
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
    return DriverChoice("dkms", version, is_open, tuple(verdicts))
