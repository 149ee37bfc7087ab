"""Whether the host's file systems have room for a rehearsed transaction."""

from collections import Counter
from collections.abc import Iterator

from gpuprov.core.codes import refusal
from gpuprov.core.findings import Finding
from gpuprov.core.sizes import BOOT_BYTES, BUILD_BYTES, MODULE_BYTES, human_size
from gpuprov.facts.model import Facts
from gpuprov.host.rehearsal import BOOT, CACHE, DKMS, MODULES, Rehearsal


def space_findings(rehearsal: Rehearsal, facts: Facts) -> Iterator[Finding]:
    needs = _package_needs(rehearsal)
    needs.update(_driver_needs(rehearsal, facts))
    disks: dict[str, list[tuple[str, list[str]]]] = {}
    for path, device, line in rehearsal.frames.rows("space", 3):
        disks.setdefault(device, []).append((path, line.split(None, 5)))
    for places in disks.values():
        *_, free_kilobytes, _, mount = places[0][1]
        paths = [path for path, _ in places if needs[path] > 0]
        # The download is complete before anything leaves, so what leaves makes no room for it.
        installing = sum(needs[path] for path, _ in places if path != CACHE)
        needed = max(installing, 0) + sum(needs[path] for path in paths if path == CACHE)
        if free_kilobytes.isdigit() and needed > (free := 1024 * int(free_kilobytes)):
            sizes = f"{human_size(free)} free and needs {human_size(needed)} for {', '.join(paths)}"
            yield refusal("disk-space", f"{mount} has {sizes}: {human_size(needed - free)} short")


def _package_needs(rehearsal: Rehearsal) -> Counter[str]:
    transaction = rehearsal.program.transaction
    location = {each.name: each.packages.location for each in transaction.sets}
    owner = {name: set_name for set_name, members in rehearsal.members.items() for name in members}
    needs: Counter[str] = Counter()
    for name, row in rehearsal.arriving.items():
        needs[CACHE] += row.download_bytes
        needs[location.get(owner.get(name, ""), "/usr")] += row.installed_bytes
    for name, row in rehearsal.leaving.items():
        needs[location.get(transaction.purge.get(name, ""), "/usr")] -= row.installed_bytes
    needs[CACHE] -= 1024 * int("".join(rehearsal.frames.texts("cached")) or 0)
    return needs


def _driver_needs(rehearsal: Rehearsal, facts: Facts) -> dict[str, int]:
    needs = {BOOT: BOOT_BYTES} if any(each.packages.boot_space for each in rehearsal.changing_sets) else {}
    builders = {call.step.role for call in rehearsal.program.calls if call.kind == "module"}
    brings_headers = any(name.startswith(("linux-headers-", "kernel-devel")) for name in rehearsal.arriving)
    if builders and (brings_headers or any(each.step.role in builders for each in rehearsal.changing_sets)):
        # DKMS builds for one kernel at a time, and keeps a copy of each result.
        built = {facts.kernel, *(one.release for one in facts.kernels[-1:])}
        built |= {one.release for one in facts.kernels if one.has_headers}
        needs |= {DKMS: BUILD_BYTES + len(built) * MODULE_BYTES, MODULES: len(built) * MODULE_BYTES}
    return needs
