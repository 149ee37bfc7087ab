"""The way to a host, through its bastions. It needs no SSH library, and can be found while one loads."""

import re
import shlex
import threading
from dataclasses import dataclass, replace
from pathlib import Path

from gpuprov.core.errors import UnreachableError
from gpuprov.inventory.model import Host
from gpuprov.transport.ssh.alike import Endpoints
from gpuprov.transport.ssh.config import Destination, destination_of, split_flags
from gpuprov.transport.ssh.endpoint import Endpoint, config_error

_JUMP = re.compile(
    r"(?:ssh://)?(?:(?P<user>.+)@)?(?:\[(?P<address>[^]]+)\]|(?P<name>[^:@]+))(?::(?P<port>\d+))?"
)
_SHELL_SYNTAX = re.compile(r"[$`;&|<>(){}*?\\]")
_MAX_JUMPS = 10


@dataclass(frozen=True, eq=False)
class Hop:
    endpoint: Endpoint
    via: "Hop | None"

    @property
    def is_direct(self) -> bool:
        return self.via is None and not self.endpoint.option("proxycommand")


class Routes:
    """Hosts behind one bastion get the same Hop for it."""

    def __init__(self, timeout: float) -> None:
        self._endpoints = Endpoints(timeout)
        self._lock = threading.RLock()
        self._bastions: dict[Destination, Hop] = {}

    def to(self, host: Host) -> Hop:
        hop = self._find(destination_of(host.login), 0)
        return Hop(replace(hop.endpoint, inventory_name=host.name), hop.via)

    def _find(self, destination: Destination, depth: int) -> Hop:
        if depth > _MAX_JUMPS:
            raise config_error(
                f"the jump hosts form a loop through {destination.name}",
                "Set `ProxyJump none` for the first bastion in the SSH configuration.",
            )
        endpoint = self._endpoints.of(destination)
        if (bastion := _bastion_of(destination, endpoint)) is None:
            return Hop(endpoint, None)
        with self._lock:
            if bastion not in self._bastions:
                self._bastions[bastion] = self._find(bastion, depth + 1)
            return Hop(endpoint, self._bastions[bastion])


def _bastion_of(destination: Destination, endpoint: Endpoint) -> Destination | None:
    if jumps := endpoint.option("proxyjump"):
        return _last_jump(destination, endpoint.expand(jumps))
    return _bastion_in_command(endpoint)


def _last_jump(destination: Destination, jumps: str) -> Destination:
    """As in OpenSSH, a jump host inherits the configuration file and none of the other flags."""
    earlier, _, last = jumps.rpartition(",")
    jump = _JUMP.fullmatch(last.strip())
    if not jump:
        raise config_error(f"ProxyJump {jumps} is not a list of [user@]host[:port]")
    files = [("-F", file) for file in destination.values("-F")]
    flags = [*files, ("-l", jump["user"]), ("-p", jump["port"]), ("-J", earlier)]
    return Destination(jump["address"] or jump["name"], tuple(flag for flag in flags if flag[1]))


def _bastion_in_command(endpoint: Endpoint) -> Destination | None:
    """`ProxyCommand ssh -W %h:%p bastion` is a jump by another name, so its connection can be shared too."""
    command = endpoint.option("proxycommand")
    if not command or _SHELL_SYNTAX.search(command):
        return None
    try:
        program, *words = shlex.split(endpoint.expand(command))
        flags, rest = split_flags(words)
    except (ValueError, UnreachableError):
        return None
    forwards = [re.sub(r"[][]", "", value) for flag, value in flags if flag == "-W"]
    wanted = f"{endpoint.hostname}:{endpoint.port}"
    if program not in ("ssh", "/usr/bin/ssh") or len(rest) != 1 or forwards != [wanted] or "://" in rest[0]:
        return None
    user, _, name = rest[0].rpartition("@")
    kept = [(flag, _expand_home(value)) for flag, value in flags if flag not in ("-W", "-q")]
    return Destination(name, (*kept, ("-l", user)) if user else tuple(kept))


def _expand_home(word: str) -> str:
    return str(Path.home() / word[2:]) if word.startswith("~/") else word
