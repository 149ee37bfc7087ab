"""Reads a role's files of tasks, and finds every mistake in them that does not depend on a host."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import jinja2

from gpuprov.core.errors import InputError
from gpuprov.core.once import once
from gpuprov.core.settings import parse_boolean
from gpuprov.core.textfile import read_text
from gpuprov.core.yamlfile import Map, load_yaml
from gpuprov.steps import templating
from gpuprov.steps.kinds import KINDS
from gpuprov.steps.kinds.command import NEEDS_TEST

MAX_TASKS = 10_000
MAX_DEPTH = 100

_KEYWORDS = ("name", "when", "loop", "notify", "no_log", "become")
_HANDLER_KEYS = ("name", "when", "no_log", "become", "command", "service")
_IMPORTS = ("import_tasks", "include_tasks")
_IMPORT_KEYS = ("name", "when", "no_log", "become")
_ANSIBLE_MODULES = {
    "copy": "file",
    "template": "file",
    "shell": "command",
    "systemd": "service",
    "pip": "venv",
}
_ANSIBLE_MODULES |= dict.fromkeys(("apt", "dnf", "yum", "package"), "packages") | {"with_items": "loop"}


@dataclass(frozen=True)
class Condition:
    text: str
    where: str


@dataclass(frozen=True)
class Task:
    source: Map
    kind: str
    arguments: Map | str
    """Text is an expression that gives all the arguments."""
    conditions: tuple[Condition, ...]
    notify: tuple[str, ...]
    secret: bool
    is_handler: bool

    @property
    def name(self) -> str:
        return str(self.source.get("name") or self.kind)


@once
def read_template(role: Path, name: str) -> str:
    return read_text(role / "templates" / name)


class BadValueError(InputError):
    """What a template or an argument's parser raised. Its message may quote the value."""


@contextmanager
def blamed_on(where: str, subject: str = "") -> Iterator[None]:
    """Turns whatever a user's template or value raises into an error at `where`."""
    try:
        yield
    except InputError as error:
        if error.where:
            raise
        raise InputError(error.message, where) from error
    except (
        jinja2.TemplateError,
        ValueError,
        TypeError,
        LookupError,
        ArithmeticError,
        AttributeError,
        RecursionError,
        SyntaxError,
    ) as error:
        raise BadValueError(f"{subject}: {error}" if subject else str(error), where) from error


def as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


class TaskReader:
    """Reads one list of tasks. Each file is read once, however often it is imported."""

    def __init__(self, role: Path, *, are_handlers: bool) -> None:
        self.files: dict[Path, tuple[Task, ...]] = {}
        self._role = role
        self._are_handlers = are_handlers

    def read(self, path: Path, importers: tuple[Path, ...] = ()) -> tuple[Task, ...]:
        """The file's tasks, with those of an imported file in the place of each import."""
        key = path.parent.resolve() / path.name
        if key not in self.files:
            tasks: list[Task] = []
            for source in _sources(path):
                tasks += self._tasks_of(source, (*importers, path))
                if len(tasks) > MAX_TASKS:
                    raise InputError(f"there are more than the limit of {MAX_TASKS:,} tasks", source.where())
            self.files[key] = tuple(tasks)
        return self.files[key]

    def _tasks_of(self, source: Map, chain: tuple[Path, ...]) -> list[Task]:
        _check_become(source)
        keyword = next((key for key in _IMPORTS if key in source), "")
        if not keyword:
            return [_task(self._role, source, self._are_handlers)]
        source.refuse_unknown((*_IMPORT_KEYS, keyword))
        if len(chain) > MAX_DEPTH:
            raise InputError(f"imports nest deeper than the limit of {MAX_DEPTH} levels", source.where())
        conditions, secret = _conditions(source), _is_secret(source)
        return [
            replace(task, conditions=(*conditions, *task.conditions), secret=secret or task.secret)
            for task in self.read(_imported_file(source, keyword, chain), chain)
        ]


def _sources(path: Path) -> list[Map]:
    document = load_yaml(path)
    if document is None:
        return []
    if not isinstance(document, list) or not all(isinstance(item, Map) for item in document):
        raise InputError("expected a list of tasks, each beginning with `- name:`", f"{path}:1")
    return document


def _imported_file(source: Map, keyword: str, chain: tuple[Path, ...]) -> Path:
    """The imported file: next to the importing file, or else next to the role's main.yml."""
    name, where = source[keyword], source.where(keyword)
    if isinstance(name, Map):
        name.refuse_unknown(("file",))
        name = name.get("file")
    if not isinstance(name, str) or "{{" in name:
        raise InputError(f"{keyword} takes a file's name, without variables; choose with `when`", where)
    places = [chain[-1].parent / name, chain[0].parent / name]
    path = next((place for place in places if place.is_file()), None)
    if not path:
        raise InputError(f"there is no file {places[0]}", where)
    if any(map(path.samefile, chain)):
        circle = " > ".join(each.name for each in (*chain, path))
        raise InputError(f"files import each other in a circle: {circle}", where)
    return path


def _task(role: Path, source: Map, is_handler: bool) -> Task:
    known = _HANDLER_KEYS if is_handler else (*_KEYWORDS, *KINDS)
    source.refuse_unknown((*known, *_IMPORTS), _ANSIBLE_MODULES)
    kinds = [key for key in source if key in KINDS]
    if len(kinds) != 1:
        raise InputError(f"a task has exactly one of {', '.join(KINDS)}", source.where())
    kind = kinds[0]
    arguments = _arguments(source, kind)
    if isinstance(arguments, Map):
        _check_arguments(role, kind, arguments, source.where(kind))
        if kind == "command" and not is_handler and "test" not in arguments:
            raise InputError(NEEDS_TEST, source.where(kind))
    conditions = _conditions(source)
    for key in ("name", "loop"):
        check_templates(source.get(key), source.where(key))
    notify = tuple(map(str, as_list(source.get("notify"))))
    return Task(source, kind, arguments, conditions, notify, _is_secret(source), is_handler)


def _conditions(source: Map) -> tuple[Condition, ...]:
    texts, where = tuple(map(str, as_list(source.get("when")))), source.where("when")
    with blamed_on(where, "when"):
        for text in texts:
            if "{{" in text:
                raise ValueError("a condition is written without {{ }}")
            templating.expression(text)
    return tuple(Condition(text, where) for text in texts)


def _check_become(source: Map) -> None:
    with blamed_on(source.where()):
        if not parse_boolean(source.get("become", True)):
            raise ValueError("become: every task runs as root")


def _is_secret(source: Map) -> bool:
    with blamed_on(source.where()):
        return parse_boolean(source.get("no_log", False))


def _arguments(source: Map, kind: str) -> Map | str:
    arguments = source[kind]
    if isinstance(arguments, Map):
        return arguments
    if kind == "command":
        short = Map(source.file, source.lines[kind])
        short["run"] = arguments
        return short
    if not isinstance(arguments, str) or not arguments.startswith("{{"):
        raise InputError(f"{kind} takes a map of arguments, one to a line", source.where(kind))
    check_templates(arguments, source.where(kind))
    return arguments


def _check_arguments(role: Path, kind: str, arguments: Map, where: str) -> None:
    known = KINDS[kind].arguments()
    for name, value in arguments.items():
        if name not in known:
            raise InputError(KINDS[kind].unknown_argument(name), arguments.where(name))
        if not check_templates(value, arguments.where(name), known[name].metadata["shell"]):
            with blamed_on(arguments.where(name), name):
                known[name].metadata["parse"](value)
            if name == "template":
                _check_template_file(role, str(value), arguments.where(name))
    if problem := KINDS[kind].missing_arguments(arguments):
        raise InputError(problem, where)


def _check_template_file(role: Path, name: str, where: str) -> None:
    if not (role / "templates" / name).is_file():
        raise InputError(f"there is no template {role / 'templates' / name}", where)
    try:
        templating.template(read_template(role, name))
    except jinja2.TemplateSyntaxError as error:
        raise InputError(str(error.message), f"{role / 'templates' / name}:{error.lineno}") from error


def check_templates(value: Any, where: str, shell: bool = False) -> bool:
    """Compiles the templates in `value`, and says whether there are any."""
    if isinstance(value, str):
        with blamed_on(where):
            templating.template(value, shell)
        return "{{" in value or "{%" in value
    items = value.values() if isinstance(value, Mapping) else value if isinstance(value, list) else ()
    return any([check_templates(item, where) for item in items])  # noqa: C419 - every one is compiled
