"""Whether the users' own shells find the programs and libraries that the checks found.

Checks run in a login of /bin/sh, which reads neither ~/.bashrc nor ~/.bash_profile. A difference is a warning
and no failure: the host is as it was asked to be, and a user may want another toolkit.
"""

import re
import secrets
from collections.abc import Callable
from dataclasses import dataclass
from itertools import product

from testinfra.host import Host

from gpuprov.core.findings import Finding, warning
from gpuprov.core.runtime import call, library
from gpuprov.steps.context import Context

_MAX_ACCOUNTS = 5
_SECONDS = 10
# The keys are the names that gp_ask_shells prints.
_SHELLS = {
    "login": "a login shell",
    "interactive": "an interactive shell",
    "terminal": "an interactive shell",
    "command": "`ssh HOST COMMAND`",
}
# The others read no /etc/profile.d, so they lack the toolkit's programs on any host.
_WITH_PROFILE = ("login", "interactive")


@dataclass(frozen=True)
class _Lookup:
    function: str
    name: str


class ShellSurvey:
    def __init__(self, context: Context) -> None:
        self._accounts = (context.users or ("root",))[:_MAX_ACCOUNTS]
        self._checks_found: dict[_Lookup, str] = {}
        self._unasked: list[_Lookup] = []
        self._shells_found: dict[tuple[str, _Lookup, str], str] = {}

    def watching(self, function: str, look_up: Callable[[str], str]) -> Callable[[str], str]:
        """Wraps a check's `look_up`, which calls the runtime's `function`, to record what it is asked."""

        def watched(name: str) -> str:
            lookup = _Lookup(function, name)
            if lookup not in self._checks_found:
                self._checks_found[lookup] = ""
                self._unasked.append(lookup)
            self._checks_found[lookup] = found = look_up(name)
            return found

        return watched

    def ask(self, host: Host) -> None:
        """Repeats in the users' shells the look-ups that the checks have made since the last call."""
        lookups, self._unasked = self._unasked, []
        if not lookups:
            return
        # The mark sets the answers apart from whatever the start-up files print.
        mark = secrets.token_hex(8)
        questions = library("", frozenset(each.function for each in lookups)) + "".join(
            f"printf '%s\\n' \"{mark} $GP_ASKED {index} $({call(each.function, each.name)})\"\n"
            for index, each in enumerate(lookups)
        )
        command = call("gp_ask_shells", _SECONDS, questions, *self._accounts)
        printed = host.run(library("", frozenset({"gp_ask_shells"})) + command).stdout
        answers = dict(re.findall(rf"{mark} (\S+ \w+ [0-9]+) (.*)", printed))
        for account, shell, (index, lookup) in product(self._accounts, _SHELLS, enumerate(lookups)):
            if (key := f"{account} {shell} {index}") in answers:
                self._shells_found[account, lookup, shell] = answers[key]

    def findings(self) -> list[Finding]:
        differing: dict[tuple[str, _Lookup, str], dict[str, None]] = {}
        for (account, lookup, shell), found in self._shells_found.items():
            expected = self._checks_found[lookup]
            if expected and found != expected and (found or shell in _WITH_PROFILE):
                differing.setdefault((account, lookup, found), {})[_SHELLS[shell]] = None
        return [
            warning(
                "shell-differs",
                f"for {account}, {lookup.name} is {found or 'missing'} in {' and in '.join(shells)}; "
                f"the checks saw {self._checks_found[lookup]}",
            )
            for (account, lookup, found), shells in differing.items()
        ]
