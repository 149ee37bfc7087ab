"""Commands in an account's login shell. A login is slow, so those that are asked together share one."""

import re
import secrets
import shlex
from collections.abc import Iterable
from dataclasses import dataclass, field

Answer = tuple[int, bytes, bytes]
"""An exit status, standard output and standard error."""


@dataclass(frozen=True)
class LoginCommand:
    command: str
    account: str
    seconds: int


@dataclass(frozen=True)
class SharedLogin:
    """One login, for commands of one account and one time limit."""

    commands: tuple[LoginCommand, ...]
    _mark: str = field(default_factory=lambda: secrets.token_hex(8))

    def shell_command(self) -> str:
        # Markers set the profile's output apart. Each stream has its own, as a profile may redirect one.
        mark = f'echo "{self._mark}:$?"; echo {self._mark}. >&2'
        script = "\n".join([mark, *(f"(eval {shlex.quote(each.command)}); {mark}" for each in self.commands)])
        first = self.commands[0]
        login = f"runuser -l {shlex.quote(first.account)} -s /bin/sh -c {shlex.quote(script)}"
        return f"exec timeout -k 5 {first.seconds:d} {login}"

    def split(self, answer: Answer) -> dict[LoginCommand, Answer]:
        """Each command's answer. Those after a command that timed out or ended the login have none."""
        status, stdout, stderr = answer
        marks = re.compile(rb"%s:([0-9]+)\n" % self._mark.encode())
        divider = f"{self._mark}.\n".encode()
        printed, complaints = marks.split(stdout.replace(divider, b""))[2:], stderr.split(divider)[1:]
        if not printed:
            return dict.fromkeys(self.commands, (status or 1, b"", stderr))
        complaints += [b""] * len(self.commands)
        ended = zip(self.commands, printed[1::2], printed[::2], complaints, strict=False)
        answers = {command: (int(code), output, errors) for command, code, output, errors in ended}
        return answers or {self.commands[0]: (status or 1, printed[0], complaints[0])}


def shared_logins(commands: Iterable[LoginCommand]) -> list[SharedLogin]:
    groups: dict[tuple[str, int], dict[LoginCommand, None]] = {}
    for each in commands:
        groups.setdefault((each.account, each.seconds), {})[each] = None
    return [SharedLogin(tuple(group)) for group in groups.values()]
