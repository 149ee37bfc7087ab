"""`package`, `apt` and `dnf`. They join the one transaction, as `packages` does."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, ClassVar

from gpuprov.core.settings import parse_boolean
from gpuprov.steps import values
from gpuprov.steps.ansible.module import AnsibleModule, RoleRefusedError, Site, only, states
from gpuprov.steps.kinds.packages import Packages
from gpuprov.steps.left_out import LeftOutError
from gpuprov.steps.step import Action, argument

_STATE = states("present", "installed", "absent", "removed", left_out=["latest", "build-dep", "fixed"])


def _names(value: Any) -> tuple[str, ...]:
    names = [name.strip() for each in values.many(values.text)(value) for name in each.split(",")]
    for name in names:
        if name.startswith(("@", "/")) or "://" in name or set("*<>") & set(name.partition("=")[0]):
            raise LeftOutError("a package that is given as a group, a file, a glob or a range")
    return tuple(map(values.wanted, filter(None, names)))


@dataclass(frozen=True, kw_only=True)
class Package(AnsibleModule):
    aliases: ClassVar = {"pkg": "name", "package": "name", "update-cache": "update_cache"}
    manager: ClassVar[str] = ""

    name: tuple[str, ...] = argument(_names, ())
    state: str = argument(_STATE, "present")
    # A transaction always reads fresh indexes, and waits for the lock as long as the run does.
    update_cache: bool = argument(parse_boolean, False)
    lock_timeout: str = argument(values.text, "")

    def actions(self, site: Site) -> Iterator[Action]:
        if self.manager and site.manager not in ("", self.manager):
            raise RoleRefusedError(f"the task is for {self.manager}, and the host has {site.manager}")
        if self.name:
            yield Packages(
                name=self.name, state="absent" if self.state in ("absent", "removed") else "present"
            )


@dataclass(frozen=True, kw_only=True)
class Apt(Package):
    manager = "apt"

    cache_valid_time: str = argument(values.text, "")
    force_apt_get: bool = argument(parse_boolean, False)
    purge: bool = argument(only("purge", True), True)
    install_recommends: bool = argument(only("install_recommends", False), False)


@dataclass(frozen=True, kw_only=True)
class Dnf(Package):
    manager = "dnf"

    install_weak_deps: bool = argument(only("install_weak_deps", False), False)
    disable_gpg_check: bool = argument(only("disable_gpg_check", False), False)
