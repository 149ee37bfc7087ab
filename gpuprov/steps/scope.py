"""The variables that a task sees, in Ansible's order of precedence."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from gpuprov.core.errors import InputError
from gpuprov.core.yamlfile import Map, Tagged
from gpuprov.steps import templating
from gpuprov.steps.blame import blamed_on

HOST_VARIABLES = ("stack", "facts", "gpu_users", "reboot_owed")


def check_settable(variables: Map) -> Map:
    for key in variables.keys() & {"settings", *HOST_VARIABLES}:
        raise InputError(f"{key} is gpuprov's own variable, and cannot be set", variables.where(key))
    return variables


@dataclass(frozen=True)
class Withheld:
    """Stands for a variable that cannot be had. Its use raises what `error` gives."""

    error: Callable[[], Exception]


@dataclass(frozen=True)
class Scope(Mapping[str, Any]):
    """The fields go from the strongest to the weakest. In each list of files, a later one wins."""

    loop: Mapping[str, Any] = field(default_factory=dict)
    extra: frozenset[str] = frozenset()
    """The names among `given` that `-e` set."""
    included: list[Map] = field(default_factory=list)
    """From `include_vars`. All roles of a host share the list."""
    fixed: Sequence[Map] = ()
    """From `vars/`, and then the `vars` of blocks and of the task."""
    given: Mapping[str, Any] = field(default_factory=dict)
    """gpuprov's own variables and the inventory's."""
    defaults: Sequence[Map] = ()
    implied: Mapping[str, Any] = field(default_factory=dict)
    """What Ansible would define, such as its facts."""
    _filled: dict[str, Any] = field(default_factory=dict)

    def within(self, variables: Sequence[Map]) -> "Scope":
        """For one task. What an earlier one filled in may be out of date, after `include_vars`."""
        if not (variables or self.included):
            return self
        return replace(self, fixed=(*self.fixed, *variables), _filled={})

    def for_item(self, loop: Mapping[str, Any]) -> "Scope":
        """What was filled in without the loop's variables, such as its list, is not worked out again."""
        return replace(self, loop=loop, _filled=dict(self._filled))

    def include(self, variables: Map) -> None:
        self.included.append(variables)

    def _source(self, name: object) -> Mapping[str, Any] | None:
        strongest = (self.loop, self.given) if name in self.extra else (self.loop,)
        files = reversed((*self.fixed, *self.included))
        sources = (*strongest, *files, self.given, *reversed(self.defaults), self.implied)
        return next((each for each in sources if name in each), None)

    def __contains__(self, name: object) -> bool:
        return self._source(name) is not None

    def __getitem__(self, name: str) -> Any:
        source = self._source(name)
        if source is None:
            raise KeyError(name)
        if not isinstance(source, Map):
            if isinstance(value := source[name], Withheld):
                raise value.error()
            return value
        if name not in self._filled:
            with blamed_on(source.where(name), name):
                self._filled[name] = fill(source[name], self)
        return self._filled[name]

    def __iter__(self) -> Iterator[str]:
        sources = (self.loop, *self.included, *self.fixed, self.given, *self.defaults, self.implied)
        return iter({name for each in sources for name in each})

    def __len__(self) -> int:
        return sum(1 for _ in self)


def fill(value: Any, scope: Mapping[str, Any]) -> Any:
    """`value` with its templates filled in."""
    if isinstance(value, str):
        return templating.variable(value, scope)
    if isinstance(value, Tagged):
        if value.tag == "!unsafe":
            return value.text
        raise ValueError(f"{value.tag} is not read in a role; put the value in the inventory")
    if isinstance(value, list):
        return [fill(item, scope) for item in value]
    if isinstance(value, Mapping):
        return {key: fill(item, scope) for key, item in value.items()}
    return value
