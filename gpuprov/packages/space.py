"""Whether a host's file systems have room for a change."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

from gpuprov.core.findings import Finding, blocker
from gpuprov.core.sizes import BOOT_BYTES, BUILD_BYTES, MODULE_BYTES, UNPACKED_RATIO, human_size
from gpuprov.facts.model import Facts, PinnedSet
from gpuprov.packages.rules import Rules
from gpuprov.packages.solution import Solution

CACHE = "/var/cache/gpuprov"
BOOT = "/boot"
DKMS = "/var/lib/dkms"
MODULES = "/lib/modules"
SCRATCH = "/tmp"
_ELSEWHERE = "/usr"
_MIB = 2**20
# No index says how many files a package has.
_BYTES_PER_INODE = 100_000


@dataclass(frozen=True)
class Disk:
    mount: str
    free_bytes: int
    paths: tuple[str, ...]
    """The paths that the change writes to and that are on this file system."""
    free_inodes: int | None = None
    """None where the file system allocates inodes on demand."""
    writable: bool = True


def working_space(manager: str, *, moves_packages: bool) -> Counter[str]:
    """What any change writes: its directory, its log and its pins; then the package database and its logs."""
    needs = Counter({"/var/lib/gpuprov": _MIB, "/var/log/gpuprov": _MIB, "/etc": _MIB})
    if moves_packages:
        needs.update(
            {"/var/lib/dpkg" if manager == "apt" else "/var/lib/rpm": 32 * _MIB, "/var/log": 4 * _MIB}
        )
    return needs


def initramfs_needs(sizes: Iterable[int]) -> dict[str, int]:
    """The new initramfs is staged uncompressed, written beside the old, and may grow by a driver."""
    largest = max(sizes, default=0)
    return {BOOT: max(BOOT_BYTES, largest * 5 // 4), "/var/tmp": 2 * largest}


def package_needs(rules: Rules, solution: Solution, records: Mapping[str, PinnedSet]) -> Counter[str]:
    """Bytes by location: negative where more leaves than arrives."""
    location = {each.name: each.location for each in rules.sets}
    owners = {name: owner for owner, record in records.items() for name in record.packages}
    needs: Counter[str] = Counter()
    arrivals = [
        (location.get(owners.get(name, ""), _ELSEWHERE), one) for name, one in solution.arriving.items()
    ]
    arrivals += [
        (rules.by_name[owner].tree, one)
        for owner, some in solution.unpacking.items()
        for one in some.values()
    ]
    for place, arrival in arrivals:
        needs[CACHE] += arrival.download_bytes
        needs[place] += arrival.installed_bytes or UNPACKED_RATIO * arrival.download_bytes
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
        # The download ends before anything is removed, so removals make no room for it.
        downloading = needs[CACHE] if CACHE in disk.paths else 0
        installing = sum(needs[path] for path in disk.paths if path != CACHE)
        needed = max(downloading, 0) + max(installing, 0)
        paths = ", ".join(path for path in disk.paths if needs[path] > 0)
        inodes = max(installing, 0) // _BYTES_PER_INODE + 10 if needed else 0
        if not disk.writable and any(needs[path] for path in disk.paths):
            written = ", ".join(path for path in disk.paths if needs[path])
            yield blocker("read-only", f"the change writes where the host is mounted read-only: {written}")
        elif needed > disk.free_bytes:
            sizes = f"{human_size(disk.free_bytes)} free and needs {human_size(needed)} for {paths}"
            yield blocker(
                "disk-space", f"{disk.mount} has {sizes}: {human_size(needed - disk.free_bytes)} short"
            )
        elif disk.free_inodes is not None and inodes > disk.free_inodes:
            message = f"{disk.mount} has {disk.free_inodes} free inodes, and needs about {inodes} for {paths}"
            yield blocker("disk-space", message, "Delete files there, however small, and run again.")


def judge_scratch(disk: Disk) -> Iterator[Finding]:
    """For a failed rehearsal. apt and dnf blame the repository for an index that they could not store."""
    if not disk.writable:
        yield blocker("read-only", f"the rehearsal writes to {SCRATCH}, which is mounted read-only")
    elif disk.free_bytes < 64 * _MIB or (disk.free_inodes is not None and disk.free_inodes < 100):
        room = (
            f"{human_size(disk.free_bytes)} and {disk.free_inodes} inodes"
            if disk.free_inodes is not None
            else human_size(disk.free_bytes)
        )
        yield blocker(
            "disk-space", f"{disk.mount} has only {room} free for the rehearsal in {SCRATCH}, which failed"
        )
