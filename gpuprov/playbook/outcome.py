"""A host's result as a task's: its JSON, and Ansible's `changed`, `failed`, `unreachable` and `diff`."""

import re
from collections.abc import Collection
from typing import Any

from gpuprov.core.errors import InputError
from gpuprov.core.findings import Finding
from gpuprov.core.redact import printable
from gpuprov.host.options import Options
from gpuprov.host.result import HostResult

# A failed result does not say whether the host was touched, so the phases that it reached must.
_CHANGING_PHASES = {"changing", "finishing an earlier change", "rebooting"}
_FLAGS = "In a task, a flag such as --lock-timeout is the argument lock_timeout."


def outcome(result: HostResult, phases: Collection[str], options: Options, *, diff: bool) -> dict[str, Any]:
    blockers = [finding for finding in result.findings if finding.blocks]
    document = result.to_json() | {"changed": _has_changed(result, phases, options)}
    if warnings := [f"{result.name}: {_described(each)}" for each in result.findings if not each.blocks]:
        document["warnings"] = warnings
    if diff and document["changed"] and (text := _diff(result)):
        document["diff"] = {"prepared": text}
    if result.status == "skipped":
        return document | {"skipped": True, "msg": " ".join(result.notes)}
    if not result.failed:
        return document
    lines = [_described(each) for each in blockers]
    lines += [f"{check.name}: {check.detail}" for check in result.checks if check.result == "failed"]
    lines += [_FLAGS] if any(re.search(r"(?<![\w-])--[a-z]", each.remedy) for each in blockers) else []
    # To Ansible, a host that has answered and refuses sudo has failed, and `rescue` applies.
    is_lost = result.status == "unreachable" and all(each.code != "sudo-failed" for each in blockers)
    return document | {"unreachable" if is_lost else "failed": True, "msg": "\n".join(lines)}


def bad_input(error: InputError) -> dict[str, Any]:
    where = error.where[2:].replace("-", "_") if error.where.startswith("--") else error.where
    return {"failed": True, "changed": False, "msg": printable(str(InputError(error.message, where)))}


def _has_changed(result: HostResult, phases: Collection[str], options: Options) -> bool:
    if options.check:
        return result.status == "pending" and not options.download_only
    if not result.failed:
        return result.status == "changed"
    was_locked_out = any(finding.code == "host-busy" for finding in result.findings)
    return not _CHANGING_PHASES.isdisjoint(phases) and not was_locked_out


def _described(finding: Finding) -> str:
    return f"{finding.code}: {finding.message.rstrip('.')}. {finding.remedy}".rstrip()


def _diff(result: HostResult) -> str:
    lines = []
    for package in result.packages:
        lines += [f"- {package.name} {package.old}"] if package.old else []
        lines += [f"+ {package.name} {package.new}"] if package.new else []
    for change in result.changes:
        lines += [f"{change.role}: {change.step}", *change.diff.splitlines()]
    return printable("".join(f"{line}\n" for line in lines))
