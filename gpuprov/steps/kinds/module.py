"""`module`: a kernel module that DKMS must have built."""

from dataclasses import dataclass

from gpuprov.steps import values
from gpuprov.steps.step import Action, Call, Step, argument
from gpuprov.steps.values import many


@dataclass(frozen=True, kw_only=True)
class Module(Action):
    name: str = argument(values.name)
    aliases: tuple[str, ...] = argument(many(values.name), ())

    def calls(self, step: Step) -> list[Call]:
        return [Call(step, "module", (self.name, *self.aliases), f"+ {self.name}.ko")]
