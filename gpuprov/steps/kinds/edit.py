"""A change to a part of a file. The host makes it, as a package of the same run may bring the file."""

from dataclasses import dataclass

from gpuprov.steps.step import Action, Call, Step


@dataclass(frozen=True, kw_only=True)
class Edit(Action):
    path: str
    masks: str
    owners: str
    validate: str
    missing: str
    """What to do where there is no such file: `create`, `pass` or `fail`."""
    editor: tuple[str, ...]
    """One of those in edit.sh, and its arguments."""

    def calls(self, step: Step) -> list[Call]:
        file = self.path, self.masks, self.owners, self.validate, self.missing
        return [Call(step, "edit", (*file, *self.editor), f"~ {self.path}")]
