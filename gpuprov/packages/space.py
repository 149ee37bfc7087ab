"""Whether a host's file systems have room for a change."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

from gpuprov.core.findings import Finding, blocker
from gpuprov.core.sizes import BUILD_BYTES, MODULE_BYTES, UNPACKED_RATIO, human_size
from gpuprov.facts.model import Facts, PinnedSet
from gpuprov.packages.rules import Rules
from gpuprov.packages.solution import Solution

CACHE = "/var/cache/gpuprov"
BOOT = "/boot"
DKMS = "/var/lib/dkms"
MODULES = "/lib/modules"
_ELSEWHERE = "/usr"


@dataclass(frozen=True)
class Disk:
    mount: str
    free_bytes: int
    paths: tuple[str, ...]
    """Those of `locations` that are on it."""


def locations(rules: Rules) -> list[str]:
    return sorted({CACHE, BOOT, DKMS, MODULES, _ELSEWHERE, *(each.location for each in rules.sets)})


def package_needs(rules: Rules, solution: Solution, records: Mapping[str, PinnedSet]) -> Counter[str]:
    """Bytes by location: negative where more leaves than arrives."""
    location = {each.name: each.location for each in rules.sets}
    owners = {name: owner for owner, record in records.items() for name in record.packages}
    needs: Counter[str] = Counter()
    for name, arrival in solution.arriving.items():
        needs[CACHE] += arrival.download_bytes
        needs[location.get(owners.get(name, ""), _ELSEWHERE)] += (
            arrival.installed_bytes or UNPACKED_RATIO * arrival.download_bytes
        )
    for name, removal in solution.leaving.items():
        needs[location.get(rules.purge.get(name, ""), _ELSEWHERE)] -= removal.installed_bytes
    return needs


def build_needs(facts: Facts) -> dict[str, int]:
    """DKMS builds for one kernel at a time, and keeps a copy of each result."""
    kernels = {facts.kernel, *(one.release for one in facts.kernels[-1:])}
    kernels |= {one.release for one in facts.kernels if one.has_headers}
    return {DKMS: BUILD_BYTES + len(kernels) * MODULE_BYTES, MODULES: len(kernels) * MODULE_BYTES}


def judge_space(needs: Counter[str], disks: Iterable[Disk]) -> Iterator[Finding]:
    for disk in disks:
        # The download is complete before anything leaves, so what leaves makes no room for it.
        downloading = needs[CACHE] if CACHE in disk.paths else 0
        installing = sum(needs[path] for path in disk.paths if path != CACHE)
        needed = max(downloading, 0) + max(installing, 0)
        if needed > disk.free_bytes:
            paths = ", ".join(path for path in disk.paths if needs[path] > 0)
            sizes = f"{human_size(disk.free_bytes)} free and needs {human_size(needed)} for {paths}"
            yield blocker(
                "disk-space", f"{disk.mount} has {sizes}: {human_size(needed - disk.free_bytes)} short"
            )
