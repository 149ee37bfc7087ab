"""`service` and `systemd`."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar

from gpuprov.core.settings import parse_boolean
from gpuprov.steps import values
from gpuprov.steps.ansible.module import AnsibleModule, Site
from gpuprov.steps.kinds.unit import Unit
from gpuprov.steps.left_out import LeftOutError
from gpuprov.steps.step import Action, argument

EVERY_RUN = ("restarted", "reloaded")
"""States that are events, so that only a handler can have them."""


@dataclass(frozen=True, kw_only=True)
class Service(AnsibleModule):
    aliases: ClassVar = {"service": "name", "unit": "name", "daemon-reload": "daemon_reload"}

    name: str = argument(values.unit, "")
    state: str = argument(values.choice("started", "stopped", *EVERY_RUN), "")
    enabled: bool | None = argument(parse_boolean, None)
    # Ansible's service hands these on to systemd.
    masked: bool | None = argument(parse_boolean, None)
    daemon_reload: bool = argument(parse_boolean, False)

    def mistake(self, *, is_handler: bool) -> str:
        if self.state or self.enabled is not None or self.masked is not None:
            return "" if self.name else f"{self.keyword()} needs name"
        return "" if self.daemon_reload else f"{self.keyword()} needs state, enabled, masked or daemon_reload"

    def actions(self, site: Site) -> Iterator[Action]:
        if self.state in EVERY_RUN and not site.is_handler:
            raise LeftOutError(f"state: {self.state} outside a handler")
        yield Unit(
            name=self.name,
            state=self.state,
            enabled=self.enabled,
            masked=self.masked,
            daemon_reload=self.daemon_reload,
        )


@dataclass(frozen=True, kw_only=True)
class Systemd(Service):
    scope: str = argument(values.choice("system"), "system")
