"""`group`: a Unix group, and accounts that belong to it."""

from dataclasses import dataclass

from gpuprov.core.settings import parse_boolean
from gpuprov.steps import values
from gpuprov.steps.step import Action, Call, Step, argument, yes_or_no
from gpuprov.steps.values import many


@dataclass(frozen=True, kw_only=True)
class Group(Action):
    name: str = argument(values.account)
    members: tuple[str, ...] = argument(many(values.account), ())
    create: bool = argument(parse_boolean, True)

    def calls(self, step: Step) -> list[Call]:
        return [
            Call(step, "group", (self.name, yes_or_no(self.create), user), f"+ {self.name}: {user}")
            for user in self.members or ("",)
        ]
