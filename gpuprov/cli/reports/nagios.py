"""`--format nagios`: a plugin's output and exit codes."""

from collections.abc import Sequence
from enum import IntEnum

from gpuprov.cli.reports.model import STATES, HostView, names_by_finding, names_by_state, one_line
from gpuprov.inventory.ranges import fold_names

# Nagios 3 reads no more than this.
_OUTPUT_BYTES = 4096
_NAMES_BYTES, _MESSAGE_BYTES = 120, 400
# A bar starts the performance data, and some front ends take a plugin's output for HTML.
_LOOKALIKES = str.maketrans("|<>", "\u00a6\u2039\u203a")


class Code(IntEnum):
    OK = 0
    WARNING = 1
    CRITICAL = 2
    UNKNOWN = 3


def code_of(hosts: Sequence[HostView]) -> Code:
    # Bad input that shows only with a host's facts says nothing about that host.
    judged = [host for host in hosts if all(each.code != "role-error" for each in host.findings)]
    states = {host.state for host in judged}
    if states - {"ok", "warning"}:
        return Code.CRITICAL
    if not hosts or len(judged) < len(hosts):
        return Code.UNKNOWN
    return Code.WARNING if "warning" in states else Code.OK


def render(hosts: Sequence[HostView]) -> str:
    text = _headline(hosts)
    lines = [
        f"{_names(names)}: {finding.severity} {finding.code}: {_plain(finding.message, _MESSAGE_BYTES)}\n"
        for finding, names in names_by_finding(hosts).items()
    ]
    for shown, line in enumerate(lines):
        rest = f"and {len(lines) - shown} more; run gpuprov status\n"
        if len(f"{text}{line}{rest}".encode()) > _OUTPUT_BYTES:
            return text + rest
        text += line
    return text


def unknown(reason: str) -> str:
    return f"GPUPROV UNKNOWN - {_plain(reason, _MESSAGE_BYTES)}\n"


def _headline(hosts: Sequence[HostView]) -> str:
    by_state = names_by_state(hosts)
    counts = ", ".join(
        f"{len(names)} {STATES[state]}" + ("" if state == "ok" else f" ({_names(names)})")
        for state, names in by_state.items()
        if names
    )
    # A threshold of 0 means that any more is an alert.
    thresholds = {"ok": ";", "warning": "0;"}
    data = " ".join(
        f"{state}={len(names)};{thresholds.get(state, ';0')};0;{len(hosts)}"
        for state, names in by_state.items()
    )
    return f"GPUPROV {code_of(hosts).name} - {len(hosts)} host{'s' * (len(hosts) != 1)}: {counts} | {data}\n"


def _names(names: Sequence[str]) -> str:
    return _plain(fold_names(names), _NAMES_BYTES)


def _plain(text: str, limit: int) -> str:
    data = one_line(text).translate(_LOOKALIKES).encode()
    return data.decode() if len(data) <= limit else f"{data[: limit - 3].decode(errors='ignore')}..."
