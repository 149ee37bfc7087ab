"""What a pending step would change, as people read it."""

import re
from collections.abc import Mapping, Set, Sized
from difflib import unified_diff

from gpuprov.core.frames import Frames
from gpuprov.facts.model import Facts, PinnedSet
from gpuprov.host.rehearsal import Rehearsal
from gpuprov.host.result import Change, PackageChange
from gpuprov.steps.program import RIVALS
from gpuprov.steps.step import Call

_PASSWORD = re.compile(r"^(\s*\w*password\s*=\s*).*")


def package_changes(rehearsal: Rehearsal, facts: Facts) -> list[PackageChange]:
    changes = []
    for name in sorted(rehearsal.solution.moving):
        old = facts.packages[name].version if name in facts.packages else None
        row = rehearsal.solution.arriving.get(name)
        sizes = (row.download_bytes, row.installed_bytes) if row else ()
        changes.append(PackageChange(name, old, row.version if row else None, *sizes))
    return changes


def pin_changes(rehearsal: Rehearsal, facts: Facts) -> list[Change]:
    changes = []
    pinned = {row for record in facts.sets.values() for row in record.packages.items()}
    held = {(name, version) for name, version in pinned if name in facts.holds and name in facts.pins}
    staying = held & {row for members in rehearsal.members.values() for row in members.items()}
    for each in rehearsal.program.transaction.sets:
        members = rehearsal.members.get(each.name, {})
        before = facts.sets[each.name].packages if each.name in facts.sets else {}
        if each.name in rehearsal.drifted and (members or before):
            changes.append(Change(each.step.role, each.step.title, _pin_diff(members, before, staying)))
        if diff := _tree_diff(facts.sets.get(each.name), rehearsal.records.get(each.name)):
            changes.append(Change(each.step.role, each.step.title, diff))
    for gone in rehearsal.program.transaction.unpinning:
        if gone.owner in rehearsal.members:
            changes.append(Change(gone.step.role, gone.step.title, f"- {_packages(gone.names)} pinned"))
    return changes


def _pin_diff(members: Mapping[str, str], before: Mapping[str, str], staying: Set[tuple[str, str]]) -> str:
    """`staying` has the packages that are held now, and will be pinned at the same version in some set."""
    if (members or before).items() <= staying:
        return f"~ {_packages(members or before)} still pinned{'' if members else ', in another set'}"
    return f"+ {_packages(members)} pinned" if members else f"- {_packages(before)} pinned"


def _packages(names: Sized) -> str:
    return f"{len(names)} package{'s' * (len(names) != 1)}"


def _tree_diff(old: PinnedSet | None, new: PinnedSet | None) -> str:
    before, after = (
        [f"{name} {version}, unpacked in {record.tree}" for name, version in record.unpacked.items()]
        if record
        else []
        for record in (old, new)
    )
    lines = [f"- {line}" for line in before if line not in after]
    return "\n".join(lines + [f"+ {line}" for line in after if line not in before])


def step_changes(tests: Frames, rehearsal: Rehearsal) -> dict[int, Change]:
    """By index, the calls whose test failed, and the handlers that those will notify."""
    program = rehearsal.program
    # The rehearsal tests the sources again, with more rivals.
    evidence = {RIVALS: rehearsal.frames} if "step" in rehearsal.frames else {}
    notified = {key for each in rehearsal.changing_sets for key in each.step.notify}
    changes: dict[int, Change] = {}
    for index, call in enumerate(program.calls):
        frames = evidence.get(index, tests)
        follows = (
            call.kind == "file" and call.arguments[4:] and call.arguments[4] in rehearsal.solution.arriving
        )
        follows = follows or (
            call.kind == "daemon_reload" and any(map(_is_unit, (program.calls[each] for each in changes)))
        )
        if f"{index}\tok" not in frames.texts("step") or call.step.key in notified or follows:
            notified.update(call.step.notify)
            changes[index] = Change(
                call.step.role, call.step.title, _diff(str(index), call, frames, rehearsal)
            )
    return changes


def _is_unit(call: Call) -> bool:
    return call.kind in ("file", "put", "edit") and "/systemd/system/" in call.arguments[0]


def _diff(index: str, call: Call, frames: Frames, rehearsal: Rehearsal) -> str:
    old, new = _files(frames, "old", index), _files(frames, "new", index)
    path = call.arguments[0]
    if call.step.secret:
        return ""
    if call.kind == "sources":
        return "".join(_unified(file, old[file], new.get(file, [])) for file in old)
    if call.kind == "link":
        if old.get(path) == [call.arguments[1]]:
            return f"~ {path} (still leads to {call.arguments[1]}, and is set to stay so)"
        lines = [f"- {path} -> {target}" for target in old.get(path, [])]
        lines += [f"- {path} (kept as {path}.before-gpuprov)"] if index in frames.texts("aside") else []
        return "\n".join([*lines, f"+ {path} -> {call.arguments[1]}"])
    if call.kind not in ("file", "directory"):
        return _reported_diff(index, frames, call.subject)
    has = next((row[1:] for row in frames.rows("attributes", 6) if row[0] == index), None)
    attributes = _attribute_changes(call, has)
    if call.kind == "directory":
        return attributes or call.subject
    _, mode, _, content, *package = call.arguments
    # A file that passed its test has not reported its mode.
    if not mode and f"{index}\tok" in frames.texts("step"):
        return f"+ {path}"
    if not all(int(each, 8) & 0o004 for each in (mode, has and has[0]) if each):
        return f"+ {path} (not shown: it is not readable by all)\n{attributes}".rstrip()
    if package:
        pinned = {
            name: version for members in rehearsal.members.values() for name, version in members.items()
        }
        content = content.replace(
            "@VERSION@", pinned.get(package[0], "").rpartition(":")[2].rpartition("-")[0]
        )
    return _unified(path, old.get(path, []), content.splitlines()) + attributes or f"+ {path}"


def _reported_diff(index: str, frames: Frames, subject: str) -> str:
    """For the kinds whose `gp_show_KIND` says what differs."""
    old, new = _files(frames, "old", index), _files(frames, "new", index)
    texts = "".join(_unified(path, old.get(path, []), new.get(path, [])) for path in {**old, **new})
    lines = [text for each, text in frames.rows("differs", 2) if each == index]
    lines = lines if lines or texts else [subject]
    lines += [f"? for now, {text}" for each, text in frames.rows("lacks", 2) if each == index]
    return texts + "\n".join(lines)


def _attribute_changes(call: Call, has: list[str] | None) -> str:
    """`has` is the mode, owner, owner's id, group and group's id of what exists."""
    if not has:
        return ""
    path, mode, owner, *_ = call.arguments
    user, group = owner.split(":")
    pairs = ("mode", mode, has[:1]), ("owner", user, has[1:3]), ("group", group, has[3:])
    changes = [f"{what} {old[0]} -> {new}" for what, new, old in pairs if new and new not in old]
    return f"~ {path} ({', '.join(changes)})" if changes else ""


def _files(frames: Frames, kind: str, index: str) -> dict[str, list[str]]:
    files: dict[str, list[str]] = {}
    for each, path, line in frames.rows(kind, 3):
        if each == index:
            files.setdefault(path, []).append(_PASSWORD.sub(r"\1***", line))
    return files


def _unified(path: str, old: list[str], new: list[str]) -> str:
    return "".join(f"{line}\n" for line in unified_diff(old, new, path, path, n=1, lineterm=""))
