"""`blockinfile`."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar

from gpuprov.core.settings import parse_boolean
from gpuprov.steps import patterns, values
from gpuprov.steps.ansible.editing import Editor
from gpuprov.steps.ansible.module import Site
from gpuprov.steps.left_out import LeftOutError
from gpuprov.steps.step import Action, argument, yes_or_no

_ONE_LINE = values.matching(r"[^\n]*", "one line")


@dataclass(frozen=True, kw_only=True)
class Blockinfile(Editor):
    aliases: ClassVar = {**Editor.aliases, "content": "block"}

    block: str = argument(values.text, "")
    marker: str = argument(_ONE_LINE, "# {mark} ANSIBLE MANAGED BLOCK")
    marker_begin: str = argument(_ONE_LINE, "BEGIN")
    marker_end: str = argument(_ONE_LINE, "END")
    prepend_newline: bool = argument(parse_boolean, False)
    append_newline: bool = argument(parse_boolean, False)

    def mistake(self, *, is_handler: bool) -> str:
        if "{mark}" not in self.marker or self.marker_begin == self.marker_end:
            return "marker needs {mark}, to tell the block's beginning from its end"
        return super().mistake(is_handler=is_handler)

    def actions(self, site: Site) -> Iterator[Action]:
        if re.compile(self.insertafter or self.insertbefore).flags & re.M:
            raise LeftOutError("a pattern for several lines")
        begin, end = (
            self.marker.replace("{mark}", word) + "\n" for word in (self.marker_begin, self.marker_end)
        )
        present = self.state == "present"
        text = begin + self.block.removesuffix("\n") + "\n" + end if present and self.block else ""
        markers = (rf"\A{patterns.literal(line)}" for line in (begin, end))
        blanks = (yes_or_no(present and wanted) for wanted in (self.prepend_newline, self.append_newline))
        yield self._edit("block", text, *markers, *self._place(), *blanks)
