"""A task's `loop`, or one of the older `with_` forms, to the variables of each pass."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from gpuprov.core.errors import InputError
from gpuprov.core.yamlfile import Map
from gpuprov.inventory.filters import dict2items, flatten
from gpuprov.steps.ansible.module import source_path
from gpuprov.steps.blame import blamed_on
from gpuprov.steps.scope import fill
from gpuprov.steps.templating import OMIT

LOOPS = ("loop", "with_items", "with_list", "with_dict", "with_first_found")
CONTROLS = ("loop_var", "index_var", "label")


@dataclass(frozen=True)
class Loop:
    source: Map
    keyword: str
    control: Map

    @property
    def names(self) -> list[str]:
        """Of the item, and of its index if that has one."""
        index = [self.control["index_var"]] if "index_var" in self.control else []
        return [str(name) for name in (self.control.get("loop_var", "item"), *index)]

    def passes(self, scope: Mapping[str, Any], role: Path, folder: str) -> list[dict[str, Any]]:
        """`folder` is where in the role the task looks for files."""
        with blamed_on(self.source.where(self.keyword), self.keyword):
            items = self._items(fill(self.source[self.keyword], scope), role, folder)
        items = [item for item in items if item != OMIT]
        return [dict(zip(self.names, (item, index), strict=False)) for index, item in enumerate(items)]

    def _items(self, value: Any, role: Path, folder: str) -> list[Any]:
        match self.keyword, value:
            case "with_dict", Mapping():
                return dict2items(value)
            case "with_dict", _:
                raise ValueError("expected a map")
            case "with_items", _:
                return flatten(value, 1, skip_nulls=False) if isinstance(value, list) else [value]
            case "with_first_found", _:
                return _first_found(flatten([value]), role, folder)
            case _, list():
                return value
        raise ValueError("expected a list")


def _first_found(entries: list[Any], role: Path, folder: str) -> list[str]:
    names: list[str] = []
    may_skip = False
    for entry in entries:
        terms = entry if isinstance(entry, Mapping) else {"files": entry}
        places = flatten([terms.get("paths", ".")])
        names += [str(Path(place, name)) for place in places for name in flatten([terms.get("files")])]
        may_skip = may_skip or bool(terms.get("skip"))
    for name in names:
        with suppress(InputError):
            return [str(source_path(role, folder, name).absolute())]
    if may_skip:
        return []
    raise ValueError(f"the role has none of {', '.join(names)}")
