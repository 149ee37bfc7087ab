"""A play's variables, as the plain values that gpuprov's settings and roles take."""

import contextvars
import threading
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from ansible.errors import AnsibleError

from gpuprov.core.errors import InputError
from gpuprov.inventory.variables import OnDemand
from gpuprov.playbook.numbers import as_written


class PlayVariables(Mapping[str, Any]):
    """Ansible templates each one on look-up, since most are never needed and some cannot be had."""

    def __init__(self, written: Mapping[str, Any], templar: Any) -> None:
        # A play that has gathered no facts has an empty map of them, which must not hide the probe's.
        self.written = {name: value for name, value in written.items() if name != "ansible_facts" or value}
        self._templar = templar.copy_with_new_env(available_variables=written)
        # Roles look variables up from other threads, and Ansible's lookups need the task's context.
        self._context, self._lock = contextvars.copy_context(), threading.Lock()

    def __iter__(self) -> Iterator[str]:
        return iter(self.written)

    def __len__(self) -> int:
        return len(self.written)

    def __contains__(self, name: object) -> bool:
        return name in self.written

    def __getitem__(self, name: str) -> Any:
        value = self.written[name]
        if name == "hostvars":  # Templating it whole would resolve every variable of every host.
            return OnDemand(value, lambda host: self._of_host(value, host))
        return self._resolved(name, lambda: self._templar.template(value))

    def _of_host(self, hostvars: Any, host: str) -> Mapping[str, Any]:
        theirs = hostvars[host]
        return OnDemand(theirs, lambda name: self._resolved(name, lambda: theirs[name]))

    def _resolved(self, name: str, resolve: Callable[[], Any]) -> Any:
        try:
            with self._lock:
                return self._context.run(lambda: plain(resolve()))
        except AnsibleError as error:
            raise InputError(f"{name} cannot be resolved: {error}") from None


def plain(value: Any) -> Any:
    """Without Ansible's subclasses. A decimal number is its text, as in gpuprov's own inventories."""
    if isinstance(value, Mapping):
        return {plain(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, float):
        return as_written(value) or float(value)
    if isinstance(value, str):
        return "".join(value)
    return int(value) if isinstance(value, int) and not isinstance(value, bool) else value
