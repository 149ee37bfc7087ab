"""Reads a role's files of tasks, and finds every mistake in them that does not depend on a host."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from gpuprov.core.errors import InputError, suggest
from gpuprov.core.yamlfile import Map, load_yaml
from gpuprov.steps import forms
from gpuprov.steps.ansible import MODULES
from gpuprov.steps.arguments import Place, check_arguments, check_templates, is_slip
from gpuprov.steps.keywords import INHERITED, as_list, is_left_out, keywords_of, left_out_keywords, loop_of
from gpuprov.steps.kinds import KINDS
from gpuprov.steps.loops import LOOPS
from gpuprov.steps.task import Task

MAX_TASKS = 10_000
MAX_DEPTH = 100

_OF_TASKS = (*INHERITED, *LOOPS, "loop_control", "notify", "args")
_OF_HANDLERS = (*INHERITED, "listen", "args")
_HANDLERS = ("command", "shell", "service", "systemd", "systemd_service")
_IMPORTS = ("import_tasks", "include_tasks")
_OURS = {
    "pip": "venv",
    "group": "group",
    **dict.fromkeys(
        ("apt_key", "apt_repository", "deb822_repository", "rpm_key", "yum_repository"), "repository"
    ),
}


class TaskReader:
    """Reads one list of tasks. Each file is read once, however often it is imported.

    It reads on after a mistake, so that `left_out` is whole.
    """

    def __init__(self, role: Path, *, are_handlers: bool) -> None:
        self.files: dict[Path, tuple[Task, ...]] = {}
        self.left_out: list[Place] = []
        self.mistakes: list[InputError] = []
        self._role = role
        self._are_handlers = are_handlers

    def read(self, path: Path, importers: tuple[Path, ...] = ()) -> tuple[Task, ...]:
        """The file's tasks, with those of a block or an imported file in its place."""
        key = path.parent.resolve() / path.name
        if key not in self.files:
            self.files[key] = tuple(self._list(load_yaml(path), f"{path}:1", (*importers, path)))
        return self.files[key]

    def _list(self, sources: Any, where: str, chain: tuple[Path, ...]) -> list[Task]:
        if sources is None:
            return []
        if not isinstance(sources, list) or not all(isinstance(item, Map) for item in sources):
            raise InputError("expected a list of tasks, each beginning with `- name:`", where)
        tasks: list[Task] = []
        for source in sources:
            try:
                tasks += self._tasks_of(source, chain)
            except InputError as error:
                self.mistakes.append(error)
            if len(tasks) > MAX_TASKS:
                raise InputError(f"there are more than the limit of {MAX_TASKS:,} tasks", source.where())
        return tasks

    def _tasks_of(self, source: Map, chain: tuple[Path, ...]) -> list[Task]:
        self.left_out += left_out_keywords(source, is_handler=self._are_handlers)
        if "block" in source:
            _refuse_unknown(source, (*INHERITED, "block", "notify"))
            parts = [key for key in ("block", "rescue", "always") if key in source]
            inner = [task for key in parts for task in self._list(source[key], source.where(key), chain)]
            return [task.inside(keywords_of(source)) for task in inner]
        if keyword := next((key for key in source if forms.short_name(key) in _IMPORTS), ""):
            return self._imported(source, keyword, chain)
        return self._task(source)

    def _imported(self, source: Map, keyword: str, chain: tuple[Path, ...]) -> list[Task]:
        name, where = source[keyword], source.where(keyword)
        loops = [key for key in source if key in LOOPS]
        self.left_out += [(source.where(key), f"{keyword} with {key}") for key in loops]
        _refuse_unknown(source, (*INHERITED, keyword, *loops, "loop_control"))
        if isinstance(name, Map):
            self.left_out += [(name.where(key), f"{keyword} with {key}") for key in name if key != "file"]
            name = name.get("file")
        if not isinstance(name, str):
            raise InputError(f"{keyword} takes a file's name", where)
        if "{{" in name:
            self.left_out.append((where, f"{keyword} takes a name without variables; choose with `when`"))
        if loops or "{{" in name:
            return []
        if len(chain) > MAX_DEPTH:
            raise InputError(f"imports nest deeper than the limit of {MAX_DEPTH} levels", source.where())
        outer, passes_tags_on = keywords_of(source), keyword.endswith("import_tasks")
        tasks = self.read(_imported_file(name, where, chain), chain)
        return [task.inside(outer, passes_tags_on=passes_tags_on) for task in tasks]

    def _task(self, source: Map) -> list[Task]:
        keywords = _OF_HANDLERS if self._are_handlers else _OF_TASKS
        kinds = [key for key in source if forms.is_known(key)]
        misplaced = [key for key in source if self._are_handlers and key in _OF_TASKS and key not in keywords]
        misplaced += [key for key in kinds if self._are_handlers and forms.short_name(key) not in _HANDLERS]
        self.left_out += [(source.where(key), f"{key} in a handler") for key in misplaced]
        if not kinds and self._is_other_module(source, (*keywords, *misplaced)):
            return []
        _refuse_unknown(source, (*keywords, *misplaced, *kinds), (*KINDS, *MODULES, *_IMPORTS, "block"))
        if len(kinds) != 1:
            raise InputError(f"a task has exactly one of {', '.join({**KINDS, **MODULES})}", source.where())
        (kind,), is_handler = kinds, self._are_handlers
        arguments, where = forms.written_arguments(source, kind), source.where(kind)
        if isinstance(arguments, Map):
            self.left_out += check_arguments(self._role, kind, arguments, where, is_handler=is_handler)
        else:
            check_templates(arguments, where)
        topics = tuple(map(str, as_list(source.get("listen"))))
        return [Task(source, kind, arguments, keywords_of(source), loop_of(source), is_handler, topics)]

    def _is_other_module(self, source: Map, keywords: Sequence[str]) -> bool:
        for key in source:
            if key in keywords or is_left_out(key):
                continue
            word = forms.short_name(key)
            if word in KINDS or not is_slip(word, (*keywords, *KINDS, *MODULES, *_IMPORTS, "block")):
                hint = f" (gpuprov has {_OURS[word]})" if word in _OURS else ""
                self.left_out.append((source.where(key), f"the module {key}{hint}"))
                return True
        return False


def _refuse_unknown(source: Map, known: Sequence[str], others: Sequence[str] = ()) -> None:
    for key in source:
        if key not in known and not is_left_out(key):
            hint = suggest(forms.short_name(key), (*known, *others)) or f" Known: {', '.join(known)}."
            raise InputError(f"unknown key {key!r}.{hint}", source.where(key))


def _imported_file(name: str, where: str, chain: tuple[Path, ...]) -> Path:
    """Next to the importing file, or else next to the role's main.yml."""
    places = [chain[-1].parent / name, chain[0].parent / name]
    path = next((place for place in places if place.is_file()), None)
    if not path:
        raise InputError(f"there is no file {places[0]}", where)
    if any(map(path.samefile, chain)):
        circle = " > ".join(each.name for each in (*chain, path))
        raise InputError(f"files import each other in a circle: {circle}", where)
    return path
