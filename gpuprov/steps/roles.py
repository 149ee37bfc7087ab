"""Finds and reads roles, with their dependencies."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from gpuprov.core.errors import InputError, suggest
from gpuprov.core.once import once
from gpuprov.core.resources import ROLES
from gpuprov.core.yamlfile import Map, load_yaml
from gpuprov.inventory.varfiles import files_under
from gpuprov.steps.arguments import check_templates
from gpuprov.steps.keywords import as_list
from gpuprov.steps.left_out import left_out_error
from gpuprov.steps.scope import check_settable
from gpuprov.steps.tags import split_tags
from gpuprov.steps.task import Task
from gpuprov.steps.tasks import MAX_DEPTH, TaskReader


@dataclass(frozen=True, eq=False)
class Role:
    name: str
    path: Path
    needs: Mapping[str, frozenset[str]]
    """Its dependencies, each with the tags that it gives their tasks."""
    defaults: tuple[Map, ...]
    variables: tuple[Map, ...]
    """From `vars/`. They win over the inventory's."""
    tasks: tuple[Task, ...]
    removal: tuple[Task, ...]
    handlers: tuple[Task, ...]
    files: frozenset[Path]
    """The YAML files that were read, with their links resolved."""
    dependencies: tuple["Role", ...] = ()
    """The roles that `needs` names, once they have been found."""

    def handler_key(self, name: str) -> str:
        return self._handler_keys[name]

    @cached_property
    def _handler_keys(self) -> dict[str, str]:
        """A key is a file's name on the host. Names that differ only in other characters get a number."""
        keys, taken = {}, Counter[str]()
        for name in dict.fromkeys(handler.name for handler in self.handlers):
            key = f"{self.name}.{re.sub('[^a-z0-9]+', '-', name.lower())}"
            taken[key] += 1
            keys[name] = key if taken[key] == 1 else f"{key}.{taken[key]}"
        return keys

    @cached_property
    def lineage(self) -> tuple["Role", ...]:
        """All that it depends on, however indirectly, and then itself."""
        return (*dict.fromkeys(role for each in self.dependencies for role in each.lineage), self)

    @cached_property
    def listeners(self) -> dict[str, list[tuple["Role", str]]]:
        """By what a task can notify, the handlers that then run, each as its role and its name.

        This role's handlers hide those of the same name in its dependencies.
        """
        handlers = [(role, handler) for role in self.lineage for handler in role.handlers]
        found = {handler.name: [(role, handler.name)] for role, handler in handlers}
        for role, handler in handlers:
            for topic in handler.topics:
                found.setdefault(topic, []).append((role, handler.name))
        return found


def inherited_tags(roles: Sequence[Role]) -> dict[str, frozenset[str]]:
    """By role, the tags that it has as a dependency. `roles` has each after its dependencies."""
    inherited: dict[str, frozenset[str]] = {}
    for role in reversed(roles):
        for name, tags in role.needs.items():
            inherited[name] = tags.union(inherited.get(name, ()), inherited.get(role.name, ()))
    return inherited


@once
def find_roles(names: tuple[str, ...], search: tuple[str, ...]) -> tuple[Role, ...]:
    """The named roles, each after its dependencies. A role in `search` replaces a built-in one."""
    directories = [*(Path(directory).expanduser() for directory in search), ROLES]
    found: dict[str, Role] = {}

    def visit(name: str, chain: tuple[str, ...], where: str) -> None:
        if name in chain:
            raise InputError(f"roles depend on each other in a circle: {' > '.join((*chain, name))}", where)
        if len(chain) > MAX_DEPTH:
            raise InputError(f"dependencies nest deeper than the limit of {MAX_DEPTH} levels", where)
        if name not in found:
            role = load_role(_locate(name, directories, where))
            for dependency in role.needs:
                visit(dependency, (*chain, name), str(role.path / "meta/main.yml"))
            found[name] = replace(role, dependencies=tuple(found[each] for each in role.needs))
            _check_notices(found[name])

    for name in names:
        visit(name, (), "")
    return tuple(found.values())


def _check_notices(role: Role) -> None:
    handlers = role.listeners
    for task in (*role.tasks, *role.removal):
        for name in task.keywords.notify:
            if name not in handlers:
                message = f"there is no handler {name!r}.{suggest(name, handlers)}"
                raise InputError(message, task.source.where("notify"))


@once
def built_in_roles() -> list[str]:
    return sorted(path.parent.name for path in ROLES.glob("*/tasks"))


def _locate(name: str, directories: Sequence[Path], where: str) -> Path:
    for directory in directories:
        if (directory / name).is_dir():
            return directory / name
    known = sorted({path.parent.name for directory in directories for path in directory.glob("*/tasks")})
    hint = suggest(name, known) or f" There are: {', '.join(known)}. Your own need --roles-path."
    raise InputError(f"there is no role {name!r}.{hint}", where)


@once
def load_role(path: Path) -> Role:
    files = _Files(path)
    needs = {name: tags for meta in files.maps("meta") for name, tags in _dependencies(meta).items()}
    handlers = files.tasks("handlers/main")
    only_lends_handlers = handlers and not (path / "tasks").exists() and path.name not in built_in_roles()
    if not needs and not only_lends_handlers:
        _check_main_tasks(path)
    defaults, variables = files.maps("defaults"), files.maps("vars")
    for each in (*defaults, *variables):
        for key, value in each.items():
            check_templates(value, each.where(key))
    for each in variables:
        check_settable(each)
    tasks = files.tasks("tasks/main")
    removal = files.tasks("tasks/remove") if path.name in built_in_roles() else ()
    files.raise_problems()
    return Role(path.name, path, needs, defaults, variables, tasks, removal, handlers, frozenset(files.read))


class _Files:
    """Reads a role's YAML files, and remembers which."""

    def __init__(self, role: Path) -> None:
        self._role = role
        self.read: set[Path] = set()
        self._readers: list[TaskReader] = []

    def raise_problems(self) -> None:
        """Unsupported features are reported before mistakes, since they may rule out the whole role."""
        if places := [place for reader in self._readers for place in reader.left_out]:
            raise left_out_error(self._role.name, places)
        for reader in self._readers:
            for mistake in reader.mistakes:
                raise mistake

    def tasks(self, stem: str) -> tuple[Task, ...]:
        path = _file(self._role, stem)
        reader = TaskReader(self._role, are_handlers=stem.startswith("handlers"))
        self._readers.append(reader)
        tasks = reader.read(path) if path else ()
        self.read.update(map(Path.resolve, reader.files))
        return tasks

    def maps(self, folder: str) -> tuple[Map, ...]:
        """FOLDER/main.yml, or else the files under FOLDER/main/. A later one wins."""
        main = _file(self._role, f"{folder}/main")
        several = files_under(self._role / folder / "main", lambda path: path.suffix in ("", ".yml", ".yaml"))
        paths = [main] if main else list(several)
        self.read.update(map(Path.resolve, paths))
        return tuple(map(_map, paths))


def _check_main_tasks(role: Path) -> None:
    """As in Ansible the file may be blank, but a mere skeleton must not hide a built-in role."""
    main = _file(role, "tasks/main")
    if not main:
        raise InputError("a role needs tasks/main.yml, or dependencies in meta/main.yml", str(role))
    if role.parent != ROLES and role.name in built_in_roles() and load_yaml(main) is None:
        raise InputError(
            f"has no tasks, and would replace the built-in role {role.name}; write [] if that is meant",
            str(main),
        )


def _file(role: Path, stem: str) -> Path | None:
    return next((path for suffix in ("yml", "yaml") if (path := role / f"{stem}.{suffix}").is_file()), None)


def _map(path: Path) -> Map:
    document = load_yaml(path)
    if document is not None and not isinstance(document, Map):
        raise InputError("expected a map of names to values", f"{path}:1")
    return document or Map(str(path))


def _dependencies(meta: Map) -> dict[str, frozenset[str]]:
    meta.refuse_unknown(("description", "dependencies", "galaxy_info", "collections"))
    entries = as_list(meta.get("dependencies"))
    for entry in entries:
        for key in entry if isinstance(entry, Map) else ():
            if key not in ("role", "tags"):
                advice = "Name it with `role`. Put a variable in vars/main.yml, and a condition on its tasks."
                raise InputError(f"a dependency takes no {key!r}. {advice}", entry.where(key))
    names = [entry.get("role") if isinstance(entry, Map) else entry for entry in entries]
    if not all(isinstance(name, str) and re.fullmatch(r"\w[\w.-]*", name) for name in names):
        raise InputError("dependencies is a list of roles' names", meta.where("dependencies"))
    tags = [as_list(entry.get("tags")) if isinstance(entry, Map) else [] for entry in entries]
    return dict(zip(map(str, names), map(split_tags, tags), strict=True))
