"""`command` and `shell`. `creates` and `removes` are their test."""

import re
import shlex
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Any

from gpuprov.core.runtime import call
from gpuprov.core.settings import parse_boolean
from gpuprov.steps import values
from gpuprov.steps.ansible.module import AnsibleModule, Site
from gpuprov.steps.kinds.command import Command as Script
from gpuprov.steps.left_out import LeftOutError
from gpuprov.steps.step import Action, argument

NEEDS_GUARD = "a command needs a test, or creates or removes"

_EXPANDED = re.compile(r"(\A~(?:[a-z_][\w.-]*)?(?:/|\Z)|\$\w+|\$\{\w+\})", re.A)
# With no field separator, the shell expands the pattern and does not split it.
# As in Ansible, a dead link exists.
_EXISTS = (
    'exists() { IFS=; for path in $1; do [ ! -e "$path" ] && [ ! -h "$path" ] || return 0; done; return 1; }'
)


def _word(text: str) -> str:
    """One word. Ansible fills in `~`, `~account` and the variables that are set, even without a shell."""

    def filled(part: str) -> str:
        if part in ("~", "~/"):
            return '"${HOME-/root}"' + part[1:]
        if part.startswith("~"):
            return part
        name = part.strip("${}")
        kept = part.replace("$", r"\$").replace("}", r"\}")
        return shlex.quote(part) if name[0].isdigit() else f'"${{{name}-{kept}}}"'

    parts = enumerate(_EXPANDED.split(text))
    return "".join(filled(part) if index % 2 else shlex.quote(part) for index, part in parts if part) or "''"


def _argv(value: Any) -> tuple[str, ...]:
    if not isinstance(value, list):
        raise ValueError("expected a list")
    return tuple(map(values.text, value))


@dataclass(frozen=True, kw_only=True)
class Runner(AnsibleModule):
    free_form = "cmd"

    creates: str = argument(values.text, "")
    removes: str = argument(values.text, "")
    chdir: str = argument(values.text, "")
    stdin: str | None = argument(values.text, None)
    stdin_add_newline: bool = argument(parse_boolean, True)

    def _script(self) -> str:
        raise NotImplementedError

    def actions(self, site: Site) -> Iterator[Action]:
        if not (self.creates or self.removes or site.is_handler):
            raise LeftOutError(NEEDS_GUARD)
        setup = [call("export", f"{name}={value}") for name, value in site.environment.items()]
        setup += [f"cd -- {_word(self.chdir)}"] if self.chdir else []
        tests = [f"exists {_word(self.creates)}"] if self.creates else []
        tests += [f"! exists {_word(self.removes)}"] if self.removes else []
        run = self._script()
        if self.stdin is not None:
            run = (
                call("printf", "%s\\n" if self.stdin_add_newline else "%s", self.stdin) + f" | {{\n{run}\n}}"
            )
        test = "\n".join([*setup, _EXISTS, " || ".join(tests)]) if tests else ""
        yield Script(test=test, run="\n".join([*setup, run]))


@dataclass(frozen=True, kw_only=True)
class Command(Runner):
    cmd: str = argument(values.text, "")
    argv: tuple[str, ...] = argument(_argv, ())
    expand_argument_vars: bool = argument(parse_boolean, True)

    @classmethod
    def missing_arguments(cls, given: Collection[str]) -> str:
        return "" if ("cmd" in given) != ("argv" in given) else "command needs either cmd or argv"

    def _script(self) -> str:
        words = self.argv or shlex.split(self.cmd)
        if not words:
            raise ValueError("the command is empty")
        if "=" in words[0] or words[0].startswith("-"):
            raise ValueError("a command begins with a program. Put variables in environment, or use shell")
        # env finds a program, and never one of the shell's own commands, such as eval.
        return " ".join(["env", *map(_word if self.expand_argument_vars else shlex.quote, words)])


@dataclass(frozen=True, kw_only=True)
class Shell(Runner):
    cmd: str = argument(values.text, shell=True)
    executable: str = argument(values.path, "/bin/sh")

    def _script(self) -> str:
        """Ansible's shell has no -e. The script may hold a secret, so it is no program's argument."""
        if self.executable == "/bin/sh":
            return f"set +e\n{self.cmd}"
        shell = call(shlex.quote(self.executable), "-c", 'eval "unset gp_script; $gp_script"')
        return f"gp_script={shlex.quote(self.cmd)} {shell}"
