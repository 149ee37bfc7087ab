"""What a user wrote in a role that has no effect. The role runs all the same, with a warning for each."""

from collections.abc import Iterator
from difflib import get_close_matches

from gpuprov.core.findings import Finding, warning
from gpuprov.core.once import once
from gpuprov.core.resources import ROLES
from gpuprov.core.yamlfile import Map
from gpuprov.steps.forms import short_name
from gpuprov.steps.roles import Role
from gpuprov.steps.task import Task

# Why a file in each folder is not read.
_FOLDERS = {
    "tasks": "nothing imports it",
    "handlers": "nothing imports it",
    "defaults": "only main.yml is, or else the files under main/",
    "vars": "only main.yml is, or else the files under main/",
    "meta": "only main.yml is",
}
_YAML = (".yml", ".yaml", ".json")
_OF_PINNED = {"limits", "lockstep", "apart", "stream"}
_OF_CONTENT = {"content", "template", "version_of"}
# The arguments that a kind of task has no use for in a state.
_IDLE_IN_STATE = {
    ("file", "directory"): _OF_CONTENT,
    ("file", "absent"): {*_OF_CONTENT, "mode", "owner", "group"},
    ("link", "pruned"): {"target"},
    ("packages", "absent"): {*_OF_PINNED, "optional", "needs", "release"},
}


def ignored(where: object, reason: str) -> Finding:
    return warning("role-ignored", f"{where}: {reason}")


@once
def unread_in(role: Role) -> tuple[Finding, ...]:
    if role.path.parent == ROLES:
        return ()
    tasks = (*role.tasks, *role.removal, *role.handlers)
    found = (*_files(role), *_handlers(role), *(each for task in tasks for each in _arguments(task)))
    return tuple(dict.fromkeys(found))


def _files(role: Role) -> Iterator[Finding]:
    # Which of its files include_vars reads can depend on the host.
    includes = any(short_name(task.kind) == "include_vars" for task in role.tasks)
    for folder, reason in _FOLDERS.items():
        if includes and folder in ("vars", "defaults"):
            continue
        for path in sorted((role.path / folder).rglob("*")):
            looks_meant = path.name == "main" or (path.suffix in _YAML and not path.name.startswith("."))
            if looks_meant and path.is_file() and path.resolve() not in role.files:
                yield ignored(path, f"this file is not read: {reason}")
    for path in sorted(role.path.glob("*/main.y*ml")):
        meant = get_close_matches(path.parent.name.lower(), [*_FOLDERS, "variables"], n=1, cutoff=0.8)
        if meant and path.parent.name not in _FOLDERS and path.resolve() not in role.files:
            yield ignored(path, f"this file is not read: a role's folders are {', '.join(_FOLDERS)}")
    for path in sorted((*role.path.glob("test_*.py"), *role.path.glob("conftest.py"))):
        yield ignored(path, "this file is not read: checks are in verify.py")


def _handlers(role: Role) -> Iterator[Finding]:
    first: dict[str, Map] = {}
    for each in role.handlers:
        if first.setdefault(each.name, each.source) is not each.source:
            yield ignored(
                each.source.where(), f"this handler never runs: {first[each.name].where()} has its name"
            )


def _arguments(task: Task) -> Iterator[Finding]:
    written, module = task.arguments, short_name(task.kind)
    if task.keywords.environment and module in ("apt", "dnf", "yum", "package", "packages", "venv"):
        yield ignored(task.source.where(), "environment has no effect on packages; there is a proxy setting")
    if not isinstance(written, Map):
        return
    state = str(written.get("state"))
    if module == "apt" and state == "absent" and "purge" not in written:
        yield ignored(written.where("state"), "the package's configuration goes too, as with purge: true")
    reasons = dict.fromkeys(_IDLE_IN_STATE.get((task.kind, state), ()), f"with state: {state}")
    if task.kind == "packages" and "pin" not in written:
        reasons |= dict.fromkeys(_OF_PINNED, "without pin")
    if task.kind == "file" and "template" in written:
        reasons.setdefault("content", "beside template")
    for name in written:
        if name in reasons:
            yield ignored(written.where(name), f"{name} has no effect {reasons[name]}")
