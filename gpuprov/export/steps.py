"""A Program's calls as lines of the script, for the functions in templates/export/script/kinds.sh.j2."""

from collections.abc import Iterable, Iterator
from itertools import groupby

from gpuprov.core.runtime import library
from gpuprov.export.templating import Shell, command, quote
from gpuprov.steps.kinds import PATH_CALLS
from gpuprov.steps.kinds.repository import keep_repository
from gpuprov.steps.program import RIVALS, Program
from gpuprov.steps.step import Call

RUNTIME_KINDS = (*PATH_CALLS, "unit", "daemon_reload", "account")
"""The kinds that an export runs with the runtime's own functions. No built-in role uses one."""

_PLAIN_FILE = ("644", "root", "root")


def split_calls(program: Program) -> tuple[list[Call], list[Call]]:
    """The keys and sources of repositories, which go with the packages; and the roles' other steps."""
    transaction = program.transaction
    repositories = [
        each
        for step, repository in transaction.repositories
        if repository.stays
        for each in keep_repository(step, repository, transaction.manager, program.arch)
    ]
    calls = [each for index, each in enumerate(program.calls) if index != RIVALS]
    return repositories, [each for each in calls if each not in repositories]


def lines_of(calls: Iterable[Call]) -> Iterator[str]:
    for (title, notify), group in groupby(calls, lambda each: (each.step.title, each.step.notify)):
        yield command("step", title, *([" ".join(notify)] if notify else []))
        yield from map(_line, group)


def kinds_of(calls: Iterable[Call]) -> set[str]:
    """The calls' kinds, and the variants that need a function of their own."""
    kinds = set()
    for each in calls:
        kinds.add(each.kind)
        if each.kind in ("file", "directory") and any(isinstance(word, Shell) for word in _attributes(each)):
            kinds.add("kept")
        match each.kind, each.arguments:
            case "file", (_, _, _, _, _):
                kinds.add("versioned")
            case "service", (_, "yes"):
                kinds.add("started")
            case "group", (_, _, "@login"):
                kinds.add("login")
    return kinds


def runtime_functions(calls: Iterable[Call]) -> str:
    kinds = {each.kind for each in calls}.intersection(RUNTIME_KINDS)
    return library("", frozenset(f"gp_{verb}_{kind}" for kind in kinds for verb in ("test", "fix")))


def _line(call: Call) -> str:
    if call.kind in RUNTIME_KINDS:
        return command("ensure_step", call.kind, *call.arguments)
    match call.kind, call.arguments:
        case "file", (path, _, _, content, *package):
            attributes = _attributes(call)
            text = _with_version(content, package[0]) if package else content
            return command("ensure_file", path, text, *(attributes if attributes != _PLAIN_FILE else ()))
        case "directory", (path, _, _):
            return command("ensure_directory", path, *_attributes(call))
        case "key", (path, _, name):
            return command("ensure_key", name, path)
        case "group", (name, create, user):
            line = command("ensure_group", name, Shell('"$login"') if user == "@login" else user)
            return line if create == "yes" else f"! {command('getent', 'group', name)} || {line}"
        case "service", (unit, start):
            line = command("enable_service", unit)
            return f"{line}; {command('start_service', unit)}" if start == "yes" else line
        case "command", (test, run):
            return command("ensure", test.rstrip("\n"), run.rstrip("\n"))
        case "handler", (key, run):
            return command("handler", key, run.rstrip("\n"))
        case "unlink", arguments:
            return command("prune_link", *arguments)
        case "module", names:
            return command("ensure_module", module_pattern(*names))
    assert call.kind in ("absent", "link", "venv"), call.kind
    return command(f"ensure_{call.kind}", *call.arguments)


def attributes_of(call: Call) -> list[tuple[str, str, str]]:
    """For the mode, owner and group: what the task states, stat's format, and what a new path gets."""
    _, mode, owner, *_ = call.arguments
    user, group = owner.split(":")
    return [(mode, "%a", "644" if call.kind == "file" else "755"), (user, "%u", "0"), (group, "%g", "0")]


def _attributes(call: Call) -> tuple[str, ...]:
    return tuple(
        stated or Shell(f'"$({command("kept", call.arguments[0], *kept)})"')
        for stated, *kept in attributes_of(call)
    )


def _with_version(content: str, package: str) -> Shell:
    version = f'"$({command("upstream_version", package)})"'
    return Shell(version.join(quote(part) if part else "" for part in content.split("@VERSION@")))


def module_pattern(name: str, *aliases: str) -> str:
    """What the script's has_module takes: a regular expression for the name of a module's file."""
    return f"({'|'.join((name, *aliases))})" if aliases else name
