"""Chooses one vendor's releases together: each for the cards and the system, and one driver for all."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from gpuprov.catalog.rows import Release, RocmRelease
from gpuprov.catalog.span import numbers
from gpuprov.resolve.choose import Candidate, choose
from gpuprov.vendors.amd.driver import choose_shared_driver
from gpuprov.vendors.amd.toolkit import release_of_driver
from gpuprov.vendors.constraints import Constraints
from gpuprov.vendors.nvidia.several import with_own_cudnn
from gpuprov.vendors.verdict import DriverChoice


@dataclass(frozen=True)
class Selection:
    parts: tuple[tuple[Constraints, Candidate], ...]
    """One for each release, the default first. Only that one has the frameworks."""
    driver: DriverChoice
    driver_release: Release
    """The release that the driver is chosen for, or that AMD's comes with."""

    @property
    def releases(self) -> list[Release]:
        return [candidate.release for _, candidate in self.parts]


def select(constraints: Constraints, locked: Mapping[str, Mapping[str, str]]) -> Selection:
    default = choose(constraints)
    if not constraints.releases:
        return Selection(((constraints, default),), default.driver, default.release)
    keys = tuple(dict.fromkeys((default.release.key, *constraints.releases)))
    each = [
        replace(
            constraints,
            version=key,
            releases=keys,
            frameworks=constraints.frameworks if key == keys[0] else (),
        )
        for key in keys
    ]
    return _select_rocm(each, locked) if constraints.toolkit == "rocm" else _select_cuda(each, locked)


def _select_cuda(each: list[Constraints], locked: Mapping[str, Mapping[str, str]]) -> Selection:
    """A driver runs the programs of all earlier toolkits, so the newest one decides."""
    newest = max(each[0].releases, key=numbers)
    each = [one if one.version == newest else replace(one, driver="") for one in with_own_cudnn(each, locked)]
    parts = tuple((one, choose(one)) for one in each)
    lead = next(candidate for one, candidate in parts if one.version == newest)
    return Selection(parts, lead.driver, lead.release)


def _select_rocm(each: list[Constraints], locked: Mapping[str, Mapping[str, str]]) -> Selection:
    (first, default), *others = ((one, choose(replace(one, driver=""))) for one in each)
    releases = [one.release for _, one in ((first, default), *others) if isinstance(one.release, RocmRelease)]
    stays = "amd_driver" in locked or (first.host.amd_driver.ours and not first.update)
    present = release_of_driver(first.host, locked.get("amd_driver", {})) if stays else None
    driver, lead = choose_shared_driver(first, releases, present)
    default = replace(default, driver=driver, verdicts=(*default.verdicts, *driver.verdicts))
    return Selection(((first, default), *others), driver, lead)
