"""`link`: a symbolic link, or the removal of a dead one."""

from collections.abc import Collection
from dataclasses import dataclass

from gpuprov.steps import values
from gpuprov.steps.step import Action, Call, Step, argument
from gpuprov.steps.values import choice


@dataclass(frozen=True, kw_only=True)
class Link(Action):
    path: str = argument(values.path)
    target: str = argument(values.path, "")
    state: str = argument(choice("present", "pruned"), "present")

    @classmethod
    def needed_arguments(cls, given: Collection[str]) -> list[str]:
        return ["path"] if "state" in given else ["path", "target"]

    def mistake(self, *, is_handler: bool) -> str:
        return "link needs target" if self.state == "present" and not self.target else ""

    def calls(self, step: Step) -> list[Call]:
        if self.state == "pruned":
            return [Call(step, "unlink", (self.path,), f"- {self.path}")]
        return [Call(step, "link", (self.path, self.target))]
