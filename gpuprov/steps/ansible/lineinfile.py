"""`lineinfile`."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, ClassVar

from gpuprov.core.settings import parse_boolean
from gpuprov.steps import patterns, values
from gpuprov.steps.ansible.editing import Editor
from gpuprov.steps.ansible.module import Site
from gpuprov.steps.step import Action, argument


def _line(value: Any) -> str:
    line = values.text(value).removesuffix("\n")
    if "\n" in line:
        raise ValueError("has several lines, which would be added on every run; use blockinfile")
    return line


@dataclass(frozen=True, kw_only=True)
class Lineinfile(Editor):
    aliases: ClassVar = {**Editor.aliases, "regex": "regexp", "value": "line"}

    line: str | None = argument(_line, None)
    regexp: str | None = argument(patterns.parse, None)
    search_string: str | None = argument(values.text, None)
    backrefs: bool = argument(parse_boolean, False)
    firstmatch: bool = argument(parse_boolean, False)

    def mistake(self, *, is_handler: bool) -> str:
        if self.regexp is not None and self.search_string is not None:
            return "regexp cannot go with search_string"
        if self.line is None and (self.state == "present" or not self._pattern()):
            return "lineinfile needs line"
        if self.backrefs and self.regexp is None:
            return "backrefs needs regexp"
        return super().mistake(is_handler=is_handler)

    def _pattern(self) -> str:
        if self.regexp is not None:
            return patterns.for_grep(self.regexp)
        return "" if self.search_string is None else patterns.literal(self.search_string)

    def _place(self) -> tuple[str, str]:
        return ("start", "") if self.insertafter == "BOF" else super()._place()

    def actions(self, site: Site) -> Iterator[Action]:
        line, which = self.line or "", "first" if self.firstmatch else "last"
        itself = rf"\A{patterns.literal(line)}[\r\n]*\z"
        if self.state == "absent":
            yield self._edit("without", self._pattern() or itself)
        elif self.backrefs:
            yield self._edit("backrefs", self._pattern(), which, *patterns.pieces(line, self.regexp or ""))
        else:
            yield self._edit("line", line, self._pattern(), itself, which, *self._place())
