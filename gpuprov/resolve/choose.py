"""Weighs the releases against everything that is asked, and picks one."""

from dataclasses import dataclass

from gpuprov.catalog.model import Level, Release, RocmRelease
from gpuprov.catalog.span import begins_with, numbers
from gpuprov.resolve.frameworks import FrameworkChoice, choose_frameworks
from gpuprov.vendors.amd.driver import choose_amd_driver
from gpuprov.vendors.demands import Demands, DriverChoice, Verdict
from gpuprov.vendors.fit import judge_gpu, judge_os, os_level, support_for
from gpuprov.vendors.nvidia.cudnn import CudnnChoice, choose_cudnn
from gpuprov.vendors.nvidia.driver import choose_nvidia_driver

# Findings that would hold for any release, and so are worth showing beside a refusal of this one.
_STANDS_ALONE = ("secure-boot", "driver-runfile", "framework-mismatch")


@dataclass(frozen=True)
class Option:
    """A release with all that would go with it."""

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


def weigh(demands: Demands, release: Release) -> Option:
    verdicts = [judge_gpu(demands, gpu, target, release) for gpu, target in demands.targets]
    if demands.system:
        verdicts.append(judge_os(demands, demands.system, release))
    frameworks = choose_frameworks(demands, release)
    if isinstance(release, RocmRelease):
        driver, cudnn = choose_amd_driver(demands, release), CudnnChoice()
    else:
        needs = [need for match in frameworks.matches for need in match.cudnn_needs]
        driver, cudnn = choose_nvidia_driver(demands, release), choose_cudnn(demands, release, needs)
    follow = [*driver.verdicts, *cudnn.verdicts]
    if any(verdict.code == "not-published" for verdict in verdicts):
        # There is no stack, so what its cuDNN and driver would be is only noise.
        follow = [verdict for verdict in follow if verdict.code in _STANDS_ALONE]
    elif any(verdict.code == "gpu-unsupported" for verdict in verdicts):
        follow = [verdict for verdict in follow if verdict.code != "gpu-unsupported"]
    return Option(release, driver, frameworks, cudnn, (*verdicts, *frameworks.verdicts, *follow))


def candidates(demands: Demands) -> list[Release]:
    """The releases that the version setting leaves open, oldest first."""
    releases = demands.catalog.releases(demands.toolkit)
    if demands.version in releases:
        return [releases[demands.version]]
    return [row for row in releases.values() if begins_with(row.key, demands.version)]


def working(demands: Demands) -> list[Option]:
    """Every option that works, best first."""
    options = (weigh(demands, release) for release in candidates(demands) if _may_work(demands, release))
    return sorted((option for option in options if option.works), key=lambda option: _rank(demands, option))


def can_be_met(demands: Demands) -> bool:
    return any(_may_work(demands, row) and weigh(demands, row).works for row in reversed(candidates(demands)))


def choose(demands: Demands) -> Option:
    """The installed release if it works, else the best. When none works, the one with the fewest faults."""
    releases = candidates(demands)
    if len(releases) == 1:
        return weigh(demands, releases[0])
    for release in releases:
        if (
            is_installed(demands, release)
            and not demands.update
            and (option := weigh(demands, release)).works
        ):
            return option
    if options := working(demands):
        return options[0]
    return min((weigh(demands, release) for release in reversed(releases)), key=_faults)


def _may_work(demands: Demands, release: Release) -> bool:
    """A quick test that spares most releases the weighing."""
    if demands.system and os_level(demands.system, release) is Level.BROKEN:
        return False
    entries = (support_for(target, release) for _, target in demands.targets)
    return all(entry and entry.level is not Level.BROKEN for entry in entries)


def is_installed(demands: Demands, release: Release) -> bool:
    return release.key == demands.host.in_use(demands.toolkit)


def _rank(demands: Demands, option: Option) -> tuple[object, ...]:
    levels = [v.level for v in option.verdicts if v.subject != "driver" or not demands.update]
    installed = demands.host.nvidia_driver.version if demands.toolkit == "cuda" else ""
    changes_driver = bool(installed and option.driver.mode) and not begins_with(
        installed, option.driver.version
    )
    matches = option.frameworks.matches
    return (
        max(levels, default=Level.SUPPORTED),
        sum(levels),
        changes_driver and not demands.update,
        option.release.avoid,
        [[-number for number in numbers(match.build.version)[:2]] for match in matches],
        [-number for number in numbers(option.release.key)[:2]],
        sum(match.built_for != option.release.name for match in matches),
        [-number for number in numbers(option.release.key)],
    )


def _faults(option: Option) -> tuple[object, ...]:
    """A framework says most about which release was meant."""
    broken = [verdict for verdict in option.verdicts if verdict.level is Level.BROKEN]
    counts = [sum(verdict.subject == subject for verdict in broken) for subject in ("framework", "gpu")]
    return *counts, len(broken), option.release.avoid
