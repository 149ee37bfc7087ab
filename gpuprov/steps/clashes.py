"""Steps that undo each other. Ansible would change the host twice on every run; here one would never pass."""

from collections.abc import Sequence

from gpuprov.core.errors import InputError
from gpuprov.steps.kinds.edit import Edit
from gpuprov.steps.kinds.file import File
from gpuprov.steps.kinds.path import Attributes, NoTree, Symlink
from gpuprov.steps.kinds.put import Put
from gpuprov.steps.step import Step


def refuse_clashes(steps: Sequence[Step]) -> None:
    written: dict[str, Step] = {}
    made: dict[str, Step] = {}
    for step in steps:
        match step.action:
            case File(path=path, state="file") | Put(path=path, force=True):
                written[path] = made[path] = step
            case File(path=path, state="directory") | Put(path=path) | Symlink(path=path):
                made[path] = step
            case Attributes(path=path) | Edit(path=path, missing="create" | "fail"):
                made[path] = step
    for step in steps:
        match step.action:
            case Edit(path=path) if path in written:
                advice = "Put the text in that task, or give it force: false"
                raise InputError(
                    f"{written[path].where} writes the whole file that this edits. {advice}", step.where
                )
            case NoTree(path=path):
                for other in (each for name, each in made.items() if f"{name}/".startswith(f"{path}/")):
                    raise InputError(
                        f"this removes what {other.where} needs, so no run could end with both done",
                        step.where,
                    )
