"""The actions of Ansible's `file`: set a path's type, mode and owner, make a link, or remove a tree."""

from dataclasses import dataclass

from gpuprov.steps.step import Action, Call, Step, yes_or_no

_ANY_DEPTH = "4096"


@dataclass(frozen=True, kw_only=True)
class Attributes(Action):
    path: str
    state: str
    """`directory` and `touch` create the path; `file` and `any` need it. A `new` directory is left alone
    if it exists.
    """
    masks: str
    owners: str
    recurse: bool = False
    follow: bool = True

    def calls(self, step: Step) -> list[Call]:
        subject = f"+ {self.path}/" if self.state in ("directory", "new") else f"+ {self.path}"
        if self.state == "new":
            return [Call(step, "new_directory", (self.path, self.masks, self.owners), subject)]
        reach = _ANY_DEPTH if self.recurse else "0", yes_or_no(self.follow)
        return [Call(step, "path", (self.path, self.state, self.masks, self.owners, *reach), subject)]


@dataclass(frozen=True, kw_only=True)
class Symlink(Action):
    path: str
    target: str
    force: bool

    def calls(self, step: Step) -> list[Call]:
        arguments = self.path, self.target, yes_or_no(self.force)
        return [Call(step, "symlink", arguments, f"+ {self.path} -> {self.target}")]


@dataclass(frozen=True, kw_only=True)
class NoTree(Action):
    path: str

    def calls(self, step: Step) -> list[Call]:
        return [Call(step, "no_tree", (self.path,), f"- {self.path}")]
