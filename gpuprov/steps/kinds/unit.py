"""A systemd unit for Ansible's modules. Unlike the kind `service`, starting it does not enable it."""

from dataclasses import dataclass

from gpuprov.core.runtime import call, library, mentioned
from gpuprov.steps.kinds.service import reload_script
from gpuprov.steps.step import Action, Call, Step, yes_or_no


@dataclass(frozen=True, kw_only=True)
class Unit(Action):
    name: str
    state: str
    enabled: bool | None
    masked: bool | None
    daemon_reload: bool

    def calls(self, step: Step) -> list[Call]:
        if step.key:
            return [Call(step, "handler", (step.key, self._handler_script()))]
        reload = Call(step, "daemon_reload", (self.name or "*",), "~ systemd reads its units again")
        unit = Call(step, "unit", self._arguments(), f"~ {self.name}")
        return [*([reload] if self.daemon_reload else []), *([unit] if any(unit.arguments[1:]) else [])]

    def _arguments(self) -> tuple[str, ...]:
        running = {"started": True, "stopped": False}.get(self.state)
        flags = self.masked, self.enabled, running
        return self.name, *("" if flag is None else yes_or_no(flag) for flag in flags)

    def _handler_script(self) -> str:
        lines = ["systemctl daemon-reload"] if self.daemon_reload else []
        if any(self._arguments()[1:]):
            lines += [call(function, *self._arguments()) for function in ("gp_fix_unit", "gp_test_unit")]
        if self.state == "restarted":
            lines.append(call("gp_run_service", "restart", self.name))
        elif self.state == "reloaded":
            lines.append(reload_script(self.name))
        script = "\n".join(lines)
        # A handler runs in a shell of its own, which lacks the runtime.
        return library("", mentioned(script)) + script
