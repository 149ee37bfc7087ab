"""One `ssh -G` for all the hosts that the configuration cannot tell apart: each costs half a login.

OpenSSH still does all the reading. This only looks for lines that could single a host out, and in any doubt
asks again.
"""

import re
import threading
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace

from gpuprov.transport.ssh.config import Destination, Flags, resolve
from gpuprov.transport.ssh.endpoint import Endpoint
from gpuprov.transport.ssh.known_hosts import matches

# Seconds to wait for the first answer, which a `Match exec` may hold up.
_PATIENCE = 0.5
_LINE = re.compile(r"(\w+)[\s=]+(.*)")
# ssh rewrites other names: capitals, and addresses such as 127.1.
_BYTE = r"(25[0-5]|2[0-4][0-9]|1[0-9][0-9]|[1-9]?[0-9])"
_PLAIN_NAME = re.compile(rf"[a-z][a-z0-9._-]*|({_BYTE}\.){{3}}{_BYTE}")
# ssh leaves the tokens in these two as they are, and the third has no effect here.
_MAY_HOLD_TOKENS = ("proxycommand", "identityfile", "controlpath")


@dataclass(frozen=True)
class _Names:
    """What the Host and HostName lines mention."""

    literal: frozenset[str]
    wild: tuple[str, ...]


@dataclass
class _Family:
    """Hosts with the same flags, apart from the port."""

    looked_at: threading.Event = field(default_factory=threading.Event)
    names: _Names | None = None
    lock: threading.Lock = field(default_factory=threading.Lock)
    answers: dict[tuple[str, ...], Endpoint] = field(default_factory=dict)

    def kind_of(self, name: str) -> tuple[str, ...] | None:
        """Equal for hosts that get the same options. None for a host that must be asked about by itself."""
        if not self.names or name in self.names.literal or not _PLAIN_NAME.fullmatch(name):
            return None
        return tuple(pattern for pattern in self.names.wild if matches(name, [pattern]))


class Endpoints:
    def __init__(self, timeout: float) -> None:
        self._timeout = timeout
        self._families: dict[Flags, _Family] = {}

    def of(self, destination: Destination) -> Endpoint:
        name, port = destination.name, _own_port(destination)
        flags = tuple((flag, "" if port and flag == "-p" else value) for flag, value in destination.flags)
        new = _Family()
        family = self._families.setdefault(flags, new)
        if family is new:
            return self._first_of(family, destination)
        family.looked_at.wait(_PATIENCE)
        if (kind := family.kind_of(name)) is None:
            return resolve(destination, self._timeout)
        with family.lock:
            if kind not in family.answers:
                family.answers[kind] = resolve(destination, self._timeout)
            model = family.answers[kind]
        own = {"host": name, "hostname": name if model.hostname == model.alias else "", "port": port}
        changed = {keyword: [value] for keyword, value in own.items() if value and keyword in model.options}
        return replace(model, alias=name, options={**model.options, **changed})

    def _first_of(self, family: _Family, destination: Destination) -> Endpoint:
        try:
            endpoint = resolve(destination, self._timeout)
            with suppress(OSError), family.lock:
                if endpoint.files and all(file.is_file() for file in endpoint.files):
                    texts = [file.read_bytes().decode(errors="replace") for file in endpoint.files]
                    family.names = _names_in("\n".join([*destination.values("-o"), *texts]).split("\n"))
                if (kind := family.kind_of(destination.name)) is not None:
                    family.answers[kind] = endpoint
            return endpoint
        finally:
            family.looked_at.set()


def _own_port(destination: Destination) -> str:
    """The value of `-p`, where no other flag competes with it."""
    ports = destination.values("-p")
    if len(ports) != 1 or any("port" in option.lower() for option in destination.values("-o")):
        return ""
    return ports[0] if re.fullmatch("[1-9][0-9]{0,4}", ports[0]) and int(ports[0]) < 65536 else ""


def _names_in(lines: Iterable[str]) -> _Names | None:
    """None where a host's options can depend on more than which of these it matches."""
    names: set[str] = set()
    for line in map(str.strip, lines):
        if line[:1] in ("", "#"):
            continue
        if not (parts := _LINE.fullmatch(line)):
            return None
        keyword, value = parts[1].lower(), parts[2].lower()
        if re.search("[%$]", value) and keyword not in _MAY_HOLD_TOKENS:
            return None
        if keyword.startswith("canonicalize") or (keyword == "match" and value not in ("all", "final all")):
            return None
        if keyword == "hostname" and not _PLAIN_NAME.fullmatch(value):
            return None
        if keyword in ("host", "hostname"):
            if re.search(r"""["'\\[=]""", value):
                return None
            names.update(word.removeprefix("!") for word in value.split())
    wild = {name for name in names if re.search("[*?]", name)}
    return _Names(frozenset(names - wild), tuple(wild))
