"""A file that needs more than the kind `file` has: any bytes, a validation, or a directory for its path."""

from dataclasses import dataclass

from gpuprov.steps.step import Action, Call, Step, yes_or_no


@dataclass(frozen=True, kw_only=True)
class Put(Action):
    path: str
    masks: str
    owners: str
    validate: str
    name: str
    """The file's name in `path`, should that be a directory."""
    force: bool
    is_text: bool
    content: str
    """In base64, unless it is text."""

    def calls(self, step: Step) -> list[Call]:
        file = self.path, self.masks, self.owners, self.validate, self.name, yes_or_no(self.force)
        content = "text" if self.is_text else "base64", self.content
        return [Call(step, "put", (*file, *content), f"+ {self.path}")]
