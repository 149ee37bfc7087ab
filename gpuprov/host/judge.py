"""The judge phase: hands a rehearsal to the functions in packages/ that say what blocks it."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from posixpath import basename, dirname

from gpuprov.core.findings import Finding, blocker
from gpuprov.core.frames import Frames
from gpuprov.core.wording import first_few
from gpuprov.host.rehearsal import Rehearsal
from gpuprov.host.session import Session
from gpuprov.packages import space
from gpuprov.packages.judge import judge_solution
from gpuprov.steps.kinds import PATH_CALLS
from gpuprov.steps.step import Call

_WRITES_AT_ITS_PATH = ("file", "directory", "link", "absent", *PATH_CALLS)
_BLOCK_BYTES = 4096
# Without these packages, the host could not be repaired over SSH.
_WAY_IN = ("apt", "dnf", "openssh-server")


def judge(session: Session, rehearsal: Rehearsal, pending: Collection[int]) -> Iterator[Finding]:
    """`pending` has the indexes of the calls that will change something."""
    yield from judge_solution(rehearsal.picked.rules, rehearsal.picked.facts, rehearsal.solution)
    if pending or rehearsal.solution.moving or rehearsal.drifted:
        needs = _needs(rehearsal, pending)
        yield from space.judge_space(needs, _disks(session, sorted(needs)))


def judge_scratch(session: Session) -> list[Finding]:
    return [finding for disk in _disks(session, [space.SCRATCH]) for finding in space.judge_scratch(disk)]


def judge_essential(rehearsal: Rehearsal) -> Iterator[Finding]:
    """No `--allow` reaches this one."""
    solution, essential = rehearsal.solution, {*rehearsal.frames.texts("essential"), *_WAY_IN}
    if lost := sorted(essential & solution.leaving.keys() - solution.arriving.keys()):
        yield blocker("essential-removal", f"the change would remove {', '.join(lost)}, which the host needs")


def judge_steps(tests: Frames, rehearsal: Rehearsal) -> Iterator[Finding]:
    """What the steps' own tests have found in the way."""
    yield from _judge_links(tests, rehearsal)
    yield from _judge_lacking(tests, rehearsal)


def _judge_links(tests: Frames, rehearsal: Rehearsal) -> Iterator[Finding]:
    """A directory at a link's path is moved aside. That is refused where packages own its files."""
    owners: dict[str, list[str]] = {}
    for name, path in tests.rows("owner", 2):
        if name not in rehearsal.solution.leaving:
            owners.setdefault(path, []).append(name)
    for path, names in owners.items():
        yield blocker("path-owned", f"{path} must become a link, and belongs to {first_few(names, 4, ', ')}")


def _judge_lacking(tests: Frames, rehearsal: Rehearsal) -> Iterator[Finding]:
    """A step cannot succeed if it lacks something, and nothing that runs before it could bring that."""
    if rehearsal.solution.moving:
        return
    calls, passed = rehearsal.program.calls, set(tests.texts("step"))
    for index, text in tests.rows("lacks", 2):
        call = calls[int(index)]
        earlier = [each for at, each in enumerate(calls[: int(index)]) if f"{at}\tok" not in passed]
        if not any(_may_provide(each, call) for each in earlier):
            reason = "a task with no_log cannot succeed" if call.step.secret else text
            yield blocker("role-refused", f"{reason} ({call.step.where})")


def _may_provide(earlier: Call, call: Call) -> bool:
    if call.kind in ("edit", "path") and earlier.kind in ("file", "edit"):
        # Only the names are compared, since a link may lead to the same directory.
        is_above = earlier.arguments[0].startswith(f"{call.arguments[0]}/")
        return is_above or basename(earlier.arguments[0]) == basename(call.arguments[0])
    return True


def _needs(rehearsal: Rehearsal, pending: Collection[int]) -> Counter[str]:
    facts, solution, frames = rehearsal.picked.facts, rehearsal.solution, rehearsal.frames
    needs = space.package_needs(rehearsal.picked.rules, solution, rehearsal.records)
    needs.update(space.working_space(facts.manager, moves_packages=bool(solution.moving)))
    needs[space.CACHE] -= 1024 * int("".join(frames.texts("cached")) or 0)
    for call in (rehearsal.program.calls[index] for index in pending):
        if call.kind in _WRITES_AT_ITS_PATH:
            needs[dirname(call.arguments[0])] += _BLOCK_BYTES + sum(map(len, call.arguments))
    changing = rehearsal.changing_sets
    if any(each.packages.boot_space for each in changing):
        needs.update(space.initramfs_needs(map(int, frames.texts("initramfs"))))
    builders = {call.step.role for call in rehearsal.program.calls if call.kind == "module"}
    headers = any(name.startswith(("linux-headers-", "kernel-devel")) for name in solution.arriving)
    if builders and (headers or any(each.step.role in builders for each in changing)):
        needs.update(space.build_needs(facts))
    return needs


def _disks(session: Session, paths: Iterable[str]) -> Iterator[space.Disk]:
    # One file system may be mounted in several places, and read-only in some.
    mounts: dict[tuple[str, str], list[list[str]]] = {}
    for row in session.ask_runtime("gp_report_space", *paths).rows("space", 8):
        mounts.setdefault((row[1], row[2]), []).append(row)
    for rows in mounts.values():
        _, _, writable, block, blocks, inodes, free_inodes, mount = rows[0]
        on_it = tuple(row[0] for row in rows)
        yield space.Disk(
            mount,
            int(block) * int(blocks),
            on_it,
            int(free_inodes) if int(inodes) else None,
            writable == "yes",
        )
