"""A task as it was written, with what it inherits from its blocks and imports."""

from dataclasses import dataclass, replace

from gpuprov.core.yamlfile import Map
from gpuprov.steps.loops import Loop


@dataclass(frozen=True)
class Condition:
    text: str
    where: str


@dataclass(frozen=True)
class Keywords:
    """Those that a block or an import hands to its tasks."""

    conditions: tuple[Condition, ...] = ()
    notify: tuple[str, ...] = ()
    secret: bool = False
    tags: tuple[frozenset[str], ...] = (frozenset(),)
    """The task's own, and those of each `include_tasks` above it. The run must choose every one."""
    variables: tuple[Map, ...] = ()
    environment: tuple[Map, ...] = ()
    """The tasks and blocks that have one."""

    def around(self, inner: "Keywords", *, passes_tags_on: bool = True) -> "Keywords":
        (tags,) = self.tags
        return Keywords(
            (*self.conditions, *inner.conditions),
            inner.notify or self.notify,
            self.secret or inner.secret,
            tuple(tags | each for each in inner.tags) if passes_tags_on else (*inner.tags, tags),
            (*self.variables, *inner.variables),
            (*self.environment, *inner.environment),
        )


@dataclass(frozen=True)
class Task:
    source: Map
    kind: str
    """Its keyword, such as `file` or `ansible.builtin.copy`."""
    arguments: Map | str
    """Text is an expression that gives all the arguments."""
    keywords: Keywords
    loop: Loop | None
    is_handler: bool
    topics: tuple[str, ...]
    """What a handler listens to, besides its name."""

    @property
    def name(self) -> str:
        return str(self.source.get("name") or " ".join((self.kind, *self.topics)))

    def inside(self, outer: Keywords, *, passes_tags_on: bool = True) -> "Task":
        return replace(self, keywords=outer.around(self.keywords, passes_tags_on=passes_tags_on))
