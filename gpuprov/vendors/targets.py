"""The GPU targets for which a release's compiler is asked to build."""

from collections.abc import Iterable

from gpuprov.catalog.model import Catalog
from gpuprov.catalog.rows import Level, Release, RocmRelease, Support
from gpuprov.vendors.stack import Gpu
from gpuprov.vendors.support import support_for


def compile_targets(gpus: Iterable[Gpu], release: Release, catalog: Catalog) -> list[str]:
    """The targets of these GPUs, leaving out unknown cards and those that the release does not run on."""
    entries = _entries(release, catalog)
    usable = [gpu.target for gpu in gpus if gpu.target in entries]
    return sorted({overridden_target(entries[target].override) or target for target in usable})


def supported_targets(release: Release, catalog: Catalog) -> list[str]:
    return [target for target, entry in _entries(release, catalog).items() if entry.level is Level.SUPPORTED]


def _entries(release: Release, catalog: Catalog) -> dict[str, Support]:
    vendor = "amd" if isinstance(release, RocmRelease) else "nvidia"
    return {
        key: entry
        for key, target in catalog.targets.items()
        if target.vendor == vendor
        and (entry := support_for(target, release))
        and entry.level is not Level.BROKEN
    }


def overridden_target(version: str) -> str:
    """The target that HSA_OVERRIDE_GFX_VERSION selects: 9.0.10 is gfx90a."""
    return version and "gfx{}{:x}{:x}".format(*map(int, version.split(".")))
