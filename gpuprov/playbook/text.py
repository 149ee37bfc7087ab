"""A task's arguments as its author wrote them, before Ansible has merged and templated them."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from ansible.parsing.mod_args import ModuleArgsParser

_NAME = "gpuprov.gpu.stack"
_WHOLE_MAPS = ("_variable_params", "_raw_params")


@dataclass(frozen=True)
class TaskText:
    own: Mapping[str, Any]
    """Those that the task itself names."""
    others: list[Any]
    """The maps of `module_defaults`, and templates that give a whole map."""

    @classmethod
    def of(cls, task: Any) -> "TaskText":
        _, own, _ = ModuleArgsParser(task.get_ds(), task.collections).parse(skip_action_validation=True)
        defaults = [each[_NAME] for each in task.module_defaults or () if _NAME in each]
        return cls(own, [*defaults, *(own[key] for key in _WHOLE_MAPS if key in own)])

    def sources(self, name: str) -> list[Any]:
        """Every text that this argument may have come from."""
        return [each.get(name) if isinstance(each, dict) else each for each in (self.own, *self.others)]
