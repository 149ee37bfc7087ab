"""The variables that one place sets: a host's line, a group's `vars`, a file under `group_vars`."""

import re
from difflib import SequenceMatcher, get_close_matches
from functools import lru_cache
from typing import Any, NamedTuple

from gpuprov.core.errors import InputError
from gpuprov.core.settings import SETTINGS
from gpuprov.core.yamlfile import Map

PREFIX = "gpuprov_"
USED_PREFIXES = (PREFIX, "ansible_")

_SETTING_VARIABLES = [PREFIX + name for name in SETTINGS]


class Variable(NamedTuple):
    """A value as it was written, before vault and Jinja."""

    value: Any
    file: str
    line: int = 0

    @property
    def where(self) -> str:
        return f"{self.file}:{self.line}" if self.line else self.file


class Layer:
    __slots__ = ("group", "locked", "used", "variables", "warnings")

    def __init__(self, group: str = "") -> None:
        self.group = group
        self.variables: dict[str, Variable] = {}
        # The variables that gpuprov reads are kept apart, so that all others cost no time per host.
        self.used: dict[str, Variable] = {}
        self.locked: tuple[str, ...] = ()  # encrypted files that could not be read
        self.warnings: tuple[str, ...] = ()

    def set(self, name: str, variable: Variable) -> None:
        if _is_misspelt(name):
            raise InputError(f"there is no variable {name}.{_hint(name)}", variable.where)
        earlier = self.variables.get(name)
        self.variables[name] = variable
        if name.startswith(USED_PREFIXES):
            self.used[name] = variable
        repeated = earlier and earlier.file == variable.file and earlier.value != variable.value
        if earlier and repeated and name.startswith(PREFIX) and len(self.warnings) < 10:
            self.warnings += (f"{name} is set at {earlier.where} and again at {variable.where}, which wins.",)

    def update(self, values: Any, what: str, where: str) -> None:
        for name, variable in variables_in(values, what, where).items():
            self.set(name, variable)


def variables_in(values: Any, what: str, where: str) -> dict[str, Variable]:
    """`values` should be a map; `what` and `where` describe it when it is not."""
    mapping = expect_map(values, what, where)
    return {name: Variable(value, mapping.file, mapping.lines[name]) for name, value in mapping.items()}


def expect_map(value: Any, what: str, where: str) -> Map:
    if value is None or value == []:
        return Map()
    if isinstance(value, Map):
        return value
    if isinstance(value, list):
        hint = "not a list. Drop the dashes, and put a colon after each name"
    elif isinstance(value, str) and "\xa0" in value:
        hint = "but a no-break space below makes it one value. Use plain spaces"
    else:
        hint = "not a single value. Write each entry as `name: value`, with a blank after the colon"
    raise InputError(f"{what} must be a map, {hint}.", where)


@lru_cache(maxsize=4096)
def _is_misspelt(name: str) -> bool:
    if re.match(r"gpuprov($|[_.-])|gpu[_-]prov[_-]", name, re.IGNORECASE):
        return name not in _SETTING_VARIABLES
    head, _, tail = name.partition("_")
    return tail in SETTINGS and SequenceMatcher(None, head.lower(), "gpuprov").ratio() > 0.8


def _hint(name: str) -> str:
    """Compares without the prefix, which would make every setting look close."""
    tail = re.sub("^(gpu[_-]?prov[_.-]?|[^_]*_)", "", name.lower()).replace("-", "_")
    close = [tail] if tail in SETTINGS else get_close_matches(tail, SETTINGS)
    close = close or [setting for setting in SETTINGS if setting in tail.split("_")]
    if close:
        return f" Did you mean {' or '.join(PREFIX + setting for setting in close)}?"
    return f" The settings are {PREFIX} followed by {', '.join(SETTINGS)}."
