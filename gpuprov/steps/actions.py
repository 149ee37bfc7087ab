"""What a task can ask for. Each class is one keyword of a task, and its fields are the arguments."""

from collections.abc import Collection, Mapping
from dataclasses import MISSING, Field, dataclass, field, fields
from functools import cache
from typing import Any, get_args

from gpuprov.core.errors import suggest
from gpuprov.core.settings import parse_boolean
from gpuprov.steps import values
from gpuprov.steps.values import choice, many, maybe


def _argument(parse: values.Parser, default: Any = MISSING, **traits: Any) -> Any:
    return field(default=default, metadata={"parse": parse, **traits})


@dataclass(frozen=True, kw_only=True)
class Repository:
    name: str = _argument(values.name)
    url: str = _argument(values.url)
    key_url: str = _argument(values.url)
    fingerprints: tuple[str, ...] = _argument(many(values.fingerprint))
    suite: str = _argument(maybe(values.suite), "")
    prefer: bool = _argument(parse_boolean, False)
    borrowed: bool = _argument(parse_boolean, False)
    required: bool = _argument(parse_boolean, True)
    exclude: tuple[str, ...] = _argument(many(values.glob), ())
    supersedes: tuple[str, ...] = _argument(many(values.url_part), ())

    @property
    def stays(self) -> bool:
        return self.required and not self.borrowed


@dataclass(frozen=True, kw_only=True)
class Packages:
    name: tuple[str, ...] = _argument(many(values.wanted), ())
    state: str = _argument(choice("present", "absent"), "present")
    optional: tuple[str, ...] = _argument(many(values.wanted), ())
    needs: tuple[str, ...] = _argument(many(values.wanted), ())
    pin: str = _argument(values.name, "")
    release: str = _argument(maybe(values.label), "")
    repositories: tuple[str, ...] = _argument(many(values.name), ())
    limits: tuple[str, ...] = _argument(many(values.limit), ())
    lockstep: bool = _argument(parse_boolean, False)
    apart: tuple[str, ...] = _argument(many(values.package), ())
    members: tuple[str, ...] = _argument(many(values.glob), ())
    replace: tuple[str, ...] = _argument(many(values.package), ())
    retire: tuple[str, ...] = _argument(many(values.package), ())
    directories: tuple[str, ...] = _argument(many(values.path), ())
    supersedes: tuple[str, ...] = _argument(many(values.url_part), ())
    stream: str = _argument(maybe(values.label), "")
    location: str = _argument(values.path, "/usr")
    boot_space: bool = _argument(parse_boolean, False)
    devices: tuple[str, ...] = _argument(many(values.device), ())
    idle_programs: tuple[str, ...] = _argument(many(values.glob), ())
    compiler: str = _argument(maybe(values.name), "")
    remedy: str = _argument(values.text, "")


@dataclass(frozen=True, kw_only=True)
class File:
    path: str = _argument(values.path)
    state: str = _argument(choice("file", "directory", "absent"), "file")
    content: str | None = _argument(values.text, None)
    template: str = _argument(values.text, "")
    mode: str = _argument(values.mode, "")
    owner: str = _argument(values.account, "root")
    group: str = _argument(values.account, "root")
    version_of: str = _argument(values.package, "")


@dataclass(frozen=True, kw_only=True)
class Link:
    path: str = _argument(values.path)
    target: str = _argument(values.path, "")
    state: str = _argument(choice("present", "pruned"), "present")


@dataclass(frozen=True, kw_only=True)
class Group:
    name: str = _argument(values.account)
    members: tuple[str, ...] = _argument(many(values.account), ())
    create: bool = _argument(parse_boolean, True)


@dataclass(frozen=True, kw_only=True)
class Service:
    name: str = _argument(values.unit)
    state: str = _argument(choice("enabled", "started", "restarted", "reloaded"), "started")


@dataclass(frozen=True, kw_only=True)
class Venv:
    path: str = _argument(values.path)
    python: str = _argument(values.matching(r"/?\w[\w./-]*", "a program"), "python3")
    requirements: tuple[str, ...] = _argument(many(values.requirement), ())
    absent: tuple[str, ...] = _argument(many(values.name), ())
    index_url: str = _argument(maybe(values.url), "")
    find_links: str = _argument(maybe(values.url), "")
    fallback: bool = _argument(parse_boolean, False)


@dataclass(frozen=True, kw_only=True)
class Command:
    run: str = _argument(values.text, shell=True)
    test: str = _argument(values.text, "", shell=True)


@dataclass(frozen=True, kw_only=True)
class Module:
    name: str = _argument(values.name)
    aliases: tuple[str, ...] = _argument(many(values.name), ())


Action = Repository | Packages | File | Link | Group | Service | Venv | Command | Module

KINDS: Mapping[str, type[Action]] = {kind.__name__.lower(): kind for kind in get_args(Action)}


@cache
def arguments_of(kind: str) -> dict[str, Field[Any]]:
    return {argument.name: argument for argument in fields(KINDS[kind])}


def unknown_argument(kind: str, name: str) -> str:
    known = arguments_of(kind)
    return f"{kind} has no argument {name!r}.{suggest(name, known) or f' It takes {_listed(known)}.'}"


def missing_arguments(kind: str, given: Collection[str]) -> str:
    """What is wrong with a task that has only these arguments; empty when nothing is."""
    missing = [
        name for name, known in arguments_of(kind).items() if known.default is MISSING and name not in given
    ]
    if kind == "file" and "state" not in given and ("content" in given) == ("template" in given):
        return "file needs either content or template"
    if kind == "link" and "state" not in given and "target" not in given:
        missing.append("target")
    return f"{kind} needs {_listed(missing)}" if missing else ""


def _listed(names: Collection[str]) -> str:
    return ", ".join(names)


@dataclass(frozen=True)
class Step:
    """One task of one role, for one host, with its templates filled in."""

    role: str
    title: str
    where: str
    action: Action
    notify: tuple[str, ...] = ()
    """Handlers, by their `key`."""
    secret: bool = False
    key: str = ""
    """Set on a handler: the name of its notice on the host."""
