"""`assert`, `fail` and `debug`. They are decided on the controller, before anything changes."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, ClassVar

import jinja2

from gpuprov.core.settings import parse_boolean
from gpuprov.steps import templating, values
from gpuprov.steps.ansible.module import AnsibleModule, RoleRefusedError, Site
from gpuprov.steps.step import Action, argument


def _message(value: Any) -> str:
    return " ".join(map(str, value)) if isinstance(value, list) else str(value).strip()


@dataclass(frozen=True, kw_only=True)
class Assert(AnsibleModule):
    aliases: ClassVar = {"msg": "fail_msg"}

    that: tuple[str, ...] = argument(values.many(templating.condition))
    fail_msg: str = argument(_message, "")
    success_msg: str = argument(_message, "")
    quiet: bool = argument(parse_boolean, False)

    @classmethod
    def verbatim_arguments(cls) -> tuple[str, ...]:
        return ("that",)

    def actions(self, site: Site) -> Iterable[Action]:
        for condition in self.that:
            if not templating.holds(condition, site.scope):
                raise RoleRefusedError(self.fail_msg or f"it is not true that {condition}")
        if self.success_msg and not self.quiet:
            site.say(self.success_msg)
        return ()


@dataclass(frozen=True, kw_only=True)
class Fail(AnsibleModule):
    msg: str = argument(_message, "the role fails this host")

    def actions(self, site: Site) -> Iterable[Action]:
        raise RoleRefusedError(self.msg)


@dataclass(frozen=True, kw_only=True)
class Debug(AnsibleModule):
    msg: str = argument(_message, "Hello world!")
    var: str = argument(values.text, "")
    verbosity: str = argument(values.matching("[0-9]+", "a number"), "0")

    def actions(self, site: Site) -> Iterable[Action]:
        if not int(self.verbosity):
            site.say(f"{self.var}: {self._value(site)}" if self.var else self.msg)
        return ()

    def _value(self, site: Site) -> Any:
        try:
            return templating.expression(self.var).render(site.scope)
        except jinja2.UndefinedError:
            return "not defined"
