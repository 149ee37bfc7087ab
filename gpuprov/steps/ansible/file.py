"""`file`."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar

from gpuprov.core.settings import parse_boolean
from gpuprov.steps import values
from gpuprov.steps.ansible import attributes
from gpuprov.steps.ansible.module import Site, states
from gpuprov.steps.kinds.path import Attributes, NoTree, Symlink
from gpuprov.steps.step import Action, argument

# Directories that no host can lose. An empty variable turns `/usr/{{ name }}` into one of them.
_SYSTEM = re.compile(
    r"/(bin|boot|dev|etc|home|lib|lib64|opt|proc|root|run|sbin|srv|sys|tmp|usr|var)"
    r"|/usr/(bin|lib|lib64|local|sbin|share)|/var/(cache|lib|log)|/var/lib/(dpkg|gpuprov|rpm)"
    r"|/etc/(pam\.d|ssh|sudoers\.d|systemd|systemd/system)|(/usr)?/lib/modules"
)
_TIMES = values.choice("preserve")


@dataclass(frozen=True, kw_only=True)
class File(attributes.WithAttributes):
    aliases: ClassVar = {"dest": "path", "name": "path"}

    path: str = argument(attributes.path)
    state: str = argument(states("file", "directory", "touch", "link", "absent", left_out=["hard"]), "")
    src: str = argument(attributes.link_target, "")
    force: bool = argument(parse_boolean, False)
    follow: bool = argument(parse_boolean, True)
    recurse: bool = argument(parse_boolean, False)
    access_time: str = argument(_TIMES, "")
    modification_time: str = argument(_TIMES, "")

    def mistake(self, *, is_handler: bool) -> str:
        if bool(self.src) != (self.state == "link"):
            return "src and state: link go together"
        if self.recurse and self.state not in ("", "directory"):
            return "recurse needs state: directory"
        if self.state == "absent" and _SYSTEM.fullmatch(self.path):
            return f"{self.path} is one of the system's own directories, and is never removed"
        return ""

    def actions(self, site: Site) -> Iterator[Action]:
        if self.state == "absent":
            yield NoTree(path=self.path)
            return
        if self.state == "link":
            yield Symlink(path=self.path, target=self.src, force=self.force)
            if not (self.mode or self.owner or self.group):
                return
        state = "directory" if self.recurse else "any" if self.state in ("", "link") else self.state
        yield Attributes(
            path=self.path,
            state=state,
            masks=self.mode,
            owners=self.owners,
            recurse=self.recurse,
            follow=self.follow,
        )
