"""The judge phase: hands a rehearsal to the functions in packages/ that say what blocks it."""

from collections import Counter
from collections.abc import Iterator

from gpuprov.core.findings import Finding, blocker
from gpuprov.core.frames import Frames
from gpuprov.core.sizes import BOOT_BYTES
from gpuprov.core.wording import first_few
from gpuprov.host.rehearsal import Rehearsal
from gpuprov.packages.judge import judge_solution
from gpuprov.packages.space import BOOT, CACHE, Disk, build_needs, judge_space, package_needs


def judge(rehearsal: Rehearsal) -> Iterator[Finding]:
    yield from judge_solution(rehearsal.picked.rules, rehearsal.picked.facts, rehearsal.solution)
    yield from judge_space(_needs(rehearsal), _disks(rehearsal.frames))


def judge_links(tests: Frames, rehearsal: Rehearsal) -> Iterator[Finding]:
    """What is in a link's way is moved aside, which would leave packages without their files."""
    owners: dict[str, list[str]] = {}
    for name, path in tests.rows("owner", 2):
        if name not in rehearsal.solution.leaving:
            owners.setdefault(path, []).append(name)
    for path, names in owners.items():
        yield blocker("path-owned", f"{path} must become a link, and belongs to {first_few(names, 4, ', ')}")


def _needs(rehearsal: Rehearsal) -> Counter[str]:
    needs = package_needs(rehearsal.picked.rules, rehearsal.solution, rehearsal.records)
    needs[CACHE] -= 1024 * int("".join(rehearsal.frames.texts("cached")) or 0)
    changing = rehearsal.changing_sets
    if any(each.packages.boot_space for each in changing):
        needs[BOOT] += BOOT_BYTES
    builders = {call.step.role for call in rehearsal.program.calls if call.kind == "module"}
    headers = any(name.startswith(("linux-headers-", "kernel-devel")) for name in rehearsal.solution.arriving)
    if builders and (headers or any(each.step.role in builders for each in changing)):
        needs.update(build_needs(rehearsal.picked.facts))
    return needs


def _disks(frames: Frames) -> Iterator[Disk]:
    """Each frame has a path, its device, and the line that `df -Pk` printed for it."""
    devices: dict[str, dict[str, str]] = {}
    for path, device, line in frames.rows("space", 3):
        devices.setdefault(device, {})[path] = line
    for lines in devices.values():
        *_, free_kilobytes, _, mount = next(iter(lines.values())).split(None, 5)
        if free_kilobytes.isdigit():
            yield Disk(mount, 1024 * int(free_kilobytes), tuple(lines))
