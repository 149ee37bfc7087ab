"""An account, and the groups that it belongs to."""

from dataclasses import dataclass

from gpuprov.steps.step import Action, Call, Step, yes_or_no


@dataclass(frozen=True, kw_only=True)
class Account(Action):
    name: str
    groups: tuple[str, ...]
    is_exclusive: bool
    """Whether it leaves all other groups."""

    def calls(self, step: Step) -> list[Call]:
        arguments = self.name, yes_or_no(self.is_exclusive), *self.groups
        return [Call(step, "account", arguments, f"~ {self.name}: {', '.join(self.groups)}")]
