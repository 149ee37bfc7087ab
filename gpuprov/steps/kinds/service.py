"""`service`: a systemd unit."""

from dataclasses import dataclass

from gpuprov.core.runtime import call, library, mentioned
from gpuprov.steps import values
from gpuprov.steps.step import Action, Call, Step, argument, yes_or_no
from gpuprov.steps.values import choice


def reload_script(unit: str) -> str:
    """As in Ansible, a unit that does not run is started, since systemd would refuse to reload it."""
    reload, start = (call("gp_run_service", verb, unit) for verb in ("reload", "start"))
    return f"if {call('systemctl', 'is-active', unit)}; then {reload}; else {start}; fi"


@dataclass(frozen=True, kw_only=True)
class Service(Action):
    name: str = argument(values.unit)
    state: str = argument(choice("enabled", "started", "restarted", "reloaded"), "started")

    def mistake(self, *, is_handler: bool) -> str:
        if self.state in ("restarted", "reloaded") and not is_handler:
            return f"only a handler can have a service {self.state}"
        return ""

    def calls(self, step: Step) -> list[Call]:
        if step.key:
            return [Call(step, "handler", (step.key, self._handler_script()))]
        arguments = (self.name, yes_or_no(self.state == "started"))
        return [Call(step, "service", arguments, f"+ {self.name} {self.state}")]

    def _handler_script(self) -> str:
        if self.state == "enabled":
            script = call("gp_fix_service", self.name, "no")
        elif self.state == "reloaded":
            script = reload_script(self.name)
        else:
            script = call("gp_run_service", self.state.removesuffix("ed"), self.name)
        # A handler runs in a shell of its own, which lacks the runtime.
        return library("", mentioned(script)) + script
