"""What `lineinfile` and `blockinfile` share."""

from dataclasses import dataclass
from typing import ClassVar

from gpuprov.core.settings import parse_boolean
from gpuprov.steps import patterns, values
from gpuprov.steps.ansible import attributes
from gpuprov.steps.kinds.edit import Edit
from gpuprov.steps.step import argument


@dataclass(frozen=True, kw_only=True)
class Editor(attributes.WithContent):
    aliases: ClassVar = {"dest": "path", "destfile": "path", "name": "path"}

    path: str = argument(attributes.path)
    state: str = argument(values.choice("present", "absent"), "present")
    insertafter: str = argument(patterns.parse, "")
    insertbefore: str = argument(patterns.parse, "")
    create: bool = argument(parse_boolean, False)

    def mistake(self, *, is_handler: bool) -> str:
        return "insertafter cannot go with insertbefore" if self.insertafter and self.insertbefore else ""

    def _place(self) -> tuple[str, str]:
        """Where new text goes, and the pattern of the line that this refers to."""
        if self.insertbefore == "BOF":
            return "start", ""
        if self.insertbefore:
            return "before", patterns.for_grep(self.insertbefore)
        if self.insertafter in ("", "EOF"):
            return "end", ""
        return "after", patterns.for_grep(self.insertafter)

    def _edit(self, *editor: str) -> Edit:
        missing = "pass" if self.state == "absent" else "create" if self.create else "fail"
        return Edit(
            path=self.path,
            masks=self.mode,
            owners=self.owners,
            validate=self.validate,
            missing=missing,
            editor=editor,
        )
