"""`file`: a file with its content, a directory, or the absence of either."""

import re
from collections.abc import Collection
from dataclasses import dataclass

from gpuprov.steps import values
from gpuprov.steps.step import Action, Call, Step, argument
from gpuprov.steps.values import choice

_NO_CONTENT = "file needs either content or template"
# Root runs or trusts gpuprov's own files, so they never keep a mode or an owner that someone gave them.
_OURS = re.compile(r"/etc/.*gpuprov[^/]*")


@dataclass(frozen=True, kw_only=True)
class File(Action):
    path: str = argument(values.path)
    state: str = argument(choice("file", "directory", "absent"), "file")
    content: str | None = argument(values.text, None)
    template: str = argument(values.text, "")
    mode: str = argument(values.mode, "")
    owner: str = argument(values.account, "")
    group: str = argument(values.account, "")
    version_of: str = argument(values.package, "")

    @classmethod
    def missing_arguments(cls, given: Collection[str]) -> str:
        if "state" not in given and ("content" in given) == ("template" in given):
            return _NO_CONTENT
        return super().missing_arguments(given)

    def mistake(self, *, is_handler: bool) -> str:
        return _NO_CONTENT if self.state == "file" and self.content is None else ""

    def calls(self, step: Step) -> list[Call]:
        """An empty mode, owner or group stays as the host has it."""
        path, mode, owner = self.path, self.mode, f"{self.owner}:{self.group}"
        if self.state == "absent":
            return [Call(step, "absent", (path,), f"- {path}")]
        if self.state == "directory":
            return [Call(step, "directory", (path, mode, owner), f"+ {path}/")]
        if _OURS.fullmatch(path):
            mode, owner = mode or "644", f"{self.owner or 'root'}:{self.group or 'root'}"
        version = (self.version_of,) if self.version_of else ()
        return [Call(step, "file", (path, mode, owner, self.content or "", *version))]
