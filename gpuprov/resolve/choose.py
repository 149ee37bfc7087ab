"""Evaluates each release against the constraints, and picks the best."""

from dataclasses import dataclass

from gpuprov.catalog.rows import Level, Release, RocmRelease
from gpuprov.catalog.span import begins_with, numbers
from gpuprov.resolve.frameworks import FrameworkChoice, choose_frameworks
from gpuprov.vendors.amd.driver import choose_amd_driver
from gpuprov.vendors.constraints import Constraints
from gpuprov.vendors.nvidia.cudnn import CudnnChoice, choose_cudnn
from gpuprov.vendors.nvidia.driver import choose_nvidia_driver
from gpuprov.vendors.support import judge_gpu, judge_os, os_level, support_for
from gpuprov.vendors.verdict import DriverChoice, Verdict

# These findings would hold for any release, so they are shown even when this one is not published.
_FOR_ANY_RELEASE = ("secure-boot", "driver-runfile", "framework-mismatch")


@dataclass(frozen=True)
class Candidate:
    """A release, with the driver, frameworks and cuDNN that would go with it."""

    release: Release
    driver: DriverChoice
    frameworks: FrameworkChoice
    cudnn: CudnnChoice
    verdicts: tuple[Verdict, ...]

    @property
    def level(self) -> Level:
        return max((verdict.level for verdict in self.verdicts), default=Level.SUPPORTED)

    @property
    def works(self) -> bool:
        return self.level is not Level.BROKEN


def evaluate(constraints: Constraints, release: Release) -> Candidate:
    verdicts = [judge_gpu(constraints, gpu, target, release) for gpu, target in constraints.targets]
    if constraints.system:
        verdicts.append(judge_os(constraints, constraints.system, release))
    frameworks = choose_frameworks(constraints, release)
    if isinstance(release, RocmRelease):
        driver, cudnn = choose_amd_driver(constraints, release), CudnnChoice()
    else:
        needs = [need for match in frameworks.matches for need in match.cudnn_needs]
        driver, cudnn = choose_nvidia_driver(constraints, release), choose_cudnn(constraints, release, needs)
    follow = [*driver.verdicts, *cudnn.verdicts]
    if any(verdict.code == "not-published" for verdict in verdicts):
        # The release cannot be installed, so the verdicts on its cuDNN and driver are dropped.
        follow = [verdict for verdict in follow if verdict.code in _FOR_ANY_RELEASE]
    elif any(verdict.code == "gpu-unsupported" for verdict in verdicts):
        follow = [verdict for verdict in follow if verdict.code != "gpu-unsupported"]
    return Candidate(release, driver, frameworks, cudnn, (*verdicts, *frameworks.verdicts, *follow))


def allowed_releases(constraints: Constraints) -> list[Release]:
    """The releases that the version setting leaves open, oldest first."""
    releases = constraints.catalog.releases(constraints.toolkit)
    if named := constraints.catalog.release(constraints.toolkit, constraints.version):
        return [named]
    # An installed patch release stays, although the catalog does not list it.
    installed = constraints.catalog.release(constraints.toolkit, constraints.host.in_use(constraints.toolkit))
    rows = {**releases, **({installed.key: installed} if installed else {})}.values()
    return sorted(
        (row for row in rows if begins_with(row.key, constraints.version)), key=lambda row: numbers(row.key)
    )


def working(constraints: Constraints) -> list[Candidate]:
    """Every candidate that works, best first."""
    candidates = (
        evaluate(constraints, release)
        for release in allowed_releases(constraints)
        if _may_work(constraints, release)
    )
    return sorted(
        (candidate for candidate in candidates if candidate.works),
        key=lambda candidate: _rank(constraints, candidate),
    )


def can_be_met(constraints: Constraints) -> bool:
    return any(
        _may_work(constraints, row) and evaluate(constraints, row).works
        for row in reversed(allowed_releases(constraints))
    )


def choose(constraints: Constraints) -> Candidate:
    """The installed release if it works, else the best. When none works, the one with the fewest faults."""
    releases = allowed_releases(constraints)
    if len(releases) == 1:
        return evaluate(constraints, releases[0])
    for release in releases:
        if (
            is_installed(constraints, release)
            and not constraints.update
            and _stays(constraints, candidate := evaluate(constraints, release))
        ):
            return candidate
    if candidates := working(constraints):
        return candidates[0]
    return min((evaluate(constraints, release) for release in reversed(releases)), key=_faults)


def _stays(constraints: Constraints, installed: Candidate) -> bool:
    """Whether the installed release is kept. CUDA is kept even if its driver fails on a kernel."""
    faults = {verdict.code for verdict in installed.verdicts if verdict.level is Level.BROKEN}
    return not faults or (constraints.toolkit == "cuda" and faults == {"kernel-unsupported"})


def _may_work(constraints: Constraints, release: Release) -> bool:
    """A cheap test that rules out most releases before they are evaluated."""
    if constraints.system and os_level(constraints.system, release) is Level.BROKEN:
        return False
    entries = (support_for(target, release) for _, target in constraints.targets)
    return all(entry and entry.level is not Level.BROKEN for entry in entries)


def is_installed(constraints: Constraints, release: Release) -> bool:
    if constraints.toolkit == "rocm" and constraints.profile == "driver":
        return release.key in constraints.host.amd_driver.releases
    return release.key == constraints.host.in_use(constraints.toolkit)


def _rank(constraints: Constraints, candidate: Candidate) -> tuple[object, ...]:
    levels = [v.level for v in candidate.verdicts if v.subject != "driver" or not constraints.update]
    installed = constraints.host.nvidia_driver.version if constraints.toolkit == "cuda" else ""
    changes_driver = bool(installed and candidate.driver.mode) and not begins_with(
        installed, candidate.driver.version
    )
    matches = candidate.frameworks.matches
    return (
        max(levels, default=Level.SUPPORTED),
        sum(levels),
        changes_driver and not constraints.update,
        candidate.release.avoid,
        [[-number for number in numbers(match.build.version)[:2]] for match in matches],
        [-number for number in numbers(candidate.release.key)[:2]],
        sum(match.built_for != candidate.release.name for match in matches),
        [-number for number in numbers(candidate.release.key)],
    )


def _faults(candidate: Candidate) -> tuple[object, ...]:
    """Orders failing candidates. A framework counts most, since it shows best which release was meant."""
    broken = [verdict for verdict in candidate.verdicts if verdict.level is Level.BROKEN]
    counts = [sum(verdict.subject == subject for verdict in broken) for subject in ("framework", "gpu")]
    return *counts, len(broken), candidate.release.avoid
