"""`packages`: a set of packages to install, pin or remove. transaction.py merges those of all roles."""

import re
from dataclasses import dataclass

from gpuprov.core.settings import parse_boolean
from gpuprov.steps import values
from gpuprov.steps.step import Action, argument
from gpuprov.steps.values import choice, many, maybe


@dataclass(frozen=True, kw_only=True)
class Packages(Action):
    name: tuple[str, ...] = argument(many(values.wanted), ())
    state: str = argument(choice("present", "absent"), "present")
    optional: tuple[str, ...] = argument(many(values.wanted), ())
    needs: tuple[str, ...] = argument(many(values.wanted), ())
    pin: str = argument(values.name, "")
    release: str = argument(maybe(values.label), "")
    repositories: tuple[str, ...] = argument(many(values.name), ())
    limits: tuple[str, ...] = argument(many(values.limit), ())
    lockstep: bool = argument(parse_boolean, False)
    apart: tuple[str, ...] = argument(many(values.package), ())
    members: tuple[str, ...] = argument(many(values.glob), ())
    replace: tuple[str, ...] = argument(many(values.package), ())
    carry: tuple[str, ...] = argument(many(values.package), ())
    retire: tuple[str, ...] = argument(many(values.package), ())
    directories: tuple[str, ...] = argument(many(values.path), ())
    preserve: tuple[str, ...] = argument(many(values.path), ())
    supersedes: tuple[str, ...] = argument(many(values.url_part), ())
    stream: str = argument(maybe(values.label), "")
    location: str = argument(values.path, "/usr")
    boot_space: bool = argument(parse_boolean, False)
    kernel: bool = argument(parse_boolean, False)
    devices: tuple[str, ...] = argument(many(values.device), ())
    trees: tuple[str, ...] = argument(many(values.path), ())
    idle_programs: tuple[str, ...] = argument(many(values.glob), ())
    compiler: str = argument(maybe(values.name), "")
    remedy: str = argument(values.text, "")
    unpack: str = argument(maybe(values.path), "")

    def mistake(self, *, is_handler: bool) -> str:
        if self.unpack and not (self.pin and self.name):
            return "unpack needs pin and name"
        if self.unpack and not re.fullmatch(r"(/\w[\w.+-]*){2,}", self.unpack, re.A):
            return "unpack takes a path of plain names, such as /opt/tool"
        return ""
