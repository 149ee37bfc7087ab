"""Finds and reads roles, with their dependencies."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from pathlib import Path

from gpuprov.core.errors import InputError, suggest
from gpuprov.core.once import once
from gpuprov.core.resources import ROLES
from gpuprov.core.yamlfile import Map, load_yaml
from gpuprov.steps.tasks import Task, as_list, check_templates, read_tasks


@dataclass(frozen=True, eq=False)
class Role:
    name: str
    path: Path
    needs: tuple[str, ...]
    defaults: Map
    tasks: tuple[Task, ...]
    removal: tuple[Task, ...]
    handlers: tuple[Task, ...]
    dependencies: tuple["Role", ...] = ()
    """The roles that `needs` names, once they have been found."""

    def handler_key(self, name: str) -> str:
        return f"{self.name}.{re.sub('[^a-z0-9]+', '-', name.lower())}"

    def lineage(self) -> tuple["Role", ...]:
        """All that it depends on, however indirectly, and then itself."""
        return (*dict.fromkeys(role for each in self.dependencies for role in each.lineage()), self)

    @cached_property
    def handler_owners(self) -> dict[str, "Role"]:
        """By handler name, the role that defines it. This role's handlers hide those of its dependencies."""
        return {handler.name: role for role in self.lineage() for handler in role.handlers}


@once
def find_roles(names: tuple[str, ...], search: tuple[str, ...]) -> tuple[Role, ...]:
    """The named roles, each after its dependencies. A role in `search` replaces a built-in one."""
    directories = [*(Path(directory).expanduser() for directory in search), ROLES]
    found: dict[str, Role] = {}

    def visit(name: str, chain: tuple[str, ...], where: str) -> None:
        if name in chain:
            raise InputError(f"roles depend on each other in a circle: {' > '.join((*chain, name))}", where)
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
    handlers = role.handler_owners
    for task in (*role.tasks, *role.removal):
        for name in task.notify:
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


@cache
def load_role(path: Path) -> Role:
    needs = _dependencies(_map(path, "meta/main"))
    handlers = _tasks(path, "handlers/main")
    only_lends_handlers = handlers and not (path / "tasks").exists() and path.name not in built_in_roles()
    if not needs and not only_lends_handlers:
        _check_main_tasks(path)
    defaults = _map(path, "defaults/main")
    for key, value in defaults.items():
        check_templates(value, defaults.where(key))
    return Role(
        name=path.name,
        path=path,
        needs=needs,
        defaults=defaults,
        tasks=_tasks(path, "tasks/main"),
        removal=_tasks(path, "tasks/remove"),
        handlers=handlers,
    )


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


def _tasks(role: Path, stem: str) -> tuple[Task, ...]:
    path = _file(role, stem)
    return tuple(read_tasks(role, path, are_handlers=stem.startswith("handlers"))) if path else ()


def _map(role: Path, stem: str) -> Map:
    path = _file(role, stem)
    document = load_yaml(path) if path else None
    if document is not None and not isinstance(document, Map):
        raise InputError("expected a map of names to values", f"{path}:1")
    return document or Map(str(path))


def _dependencies(meta: Map) -> tuple[str, ...]:
    meta.refuse_unknown(("description", "dependencies", "galaxy_info"))
    names = [
        item.get("role") if isinstance(item, Map) else item for item in as_list(meta.get("dependencies"))
    ]
    if not all(isinstance(name, str) and re.fullmatch(r"\w[\w.-]*", name) for name in names):
        raise InputError("dependencies is a list of roles' names", meta.where("dependencies"))
    return tuple(map(str, names))
