"""A Step is one task for one host. Its Action turns the arguments into Calls of the runtime."""

from collections.abc import Collection
from dataclasses import MISSING, Field, dataclass, field, fields, replace
from typing import Any

from gpuprov.core.errors import suggest
from gpuprov.steps.values import Parser


def argument(parse: Parser, default: Any = MISSING, *, shell: bool = False) -> Any:
    """A field of an Action. With `shell` it is a script, in which template values are quoted."""
    return field(default=default, metadata={"parse": parse, "shell": shell})


def yes_or_no(flag: bool) -> str:
    return "yes" if flag else "no"


@dataclass(frozen=True, kw_only=True)
class Action:
    """A kind of task. A subclass's name is the task's keyword, and its fields are the task's arguments."""

    @classmethod
    def keyword(cls) -> str:
        return cls.__name__.lower()

    @classmethod
    def arguments(cls) -> dict[str, Field[Any]]:
        return {each.name: each for each in fields(cls)}

    @classmethod
    def unknown_argument(cls, name: str) -> str:
        known = cls.arguments()
        hint = suggest(name, known) or f" It takes {', '.join(known)}."
        return f"{cls.keyword()} has no argument {name!r}.{hint}"

    @classmethod
    def needed_arguments(cls, given: Collection[str]) -> list[str]:
        return [name for name, each in cls.arguments().items() if each.default is MISSING]

    @classmethod
    def missing_arguments(cls, given: Collection[str]) -> str:
        """What is wrong with a task that has only these arguments; empty when nothing is."""
        missing = [name for name in cls.needed_arguments(given) if name not in given]
        return f"{cls.keyword()} needs {', '.join(missing)}" if missing else ""

    def mistake(self, *, is_handler: bool) -> str:
        """What is wrong with the arguments once their templates are filled in; empty when nothing is."""
        return ""

    def calls(self, step: "Step") -> list["Call"]:
        """Repositories and packages have none of their own: they merge into the transaction."""
        return []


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

    def calls(self) -> list["Call"]:
        calls = self.action.calls(self)
        return [replace(each, subject="") for each in calls] if self.secret else calls


@dataclass(frozen=True)
class Call:
    step: Step
    kind: str
    """The runtime has gp_test_KIND and gp_fix_KIND."""
    arguments: tuple[str, ...]
    subject: str = ""
    """What tells this call from the step's others, or says what it will do."""
    is_early: bool = False
    """Whether it runs before the packages move, as their scripts need it."""

    @property
    def failure_code(self) -> str:
        """A driver without its module fails the whole stack, which is then restored."""
        return "stack-failed" if self.kind in ("module", "signatures") else "step-failed"
