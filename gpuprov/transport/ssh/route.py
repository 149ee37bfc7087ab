"""The way to a host, through its bastions."""

import math
import re
import shlex
import threading
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from gpuprov.core.errors import UnreachableError
from gpuprov.inventory.model import Host
from gpuprov.transport.ssh.config import Destination, destination_of, resolve, split_flags
from gpuprov.transport.ssh.endpoint import Endpoint, config_error

_JUMP = re.compile(
    r"(?:ssh://)?(?:(?P<user>.+)@)?(?:\[(?P<address>[^]]+)\]|(?P<name>[^:@]+))(?::(?P<port>\d+))?"
)
_SHELL_SYNTAX = re.compile(r"[$`;&|<>(){}*?\\]")
_MAX_JUMPS = 10


@dataclass(frozen=True, eq=False)
class Hop:
    destination: Destination
    endpoint: Endpoint
    via: "Hop | None"
    connection: Any = None
    """The `fabric.Connection` from a fabfile that describes this hop."""

    @property
    def address(self) -> str:
        """It includes the route, since two networks can use the same private address."""
        route = self.via.address if self.via else self.endpoint.expand(self.endpoint.option("proxycommand"))
        return f"{self.endpoint} {route}"


class Routes:
    """Hosts behind one bastion get the same Hop for it."""

    def __init__(self, timeout: float) -> None:
        self._timeout = timeout
        self._lock = threading.RLock()
        self._bastions: dict[Destination, Hop] = {}
        self._gateways: dict[tuple[Destination, Hop | None, int], Hop] = {}

    def to(self, host: Host) -> Hop:
        if (connection := host.login.connection) is not None:
            hop = self._follow(connection, self._gateway_of(connection))
        else:
            hop = self._find(destination_of(host.login), 0)
        return replace(hop, endpoint=replace(hop.endpoint, inventory_name=host.name))

    def _follow(self, connection: Any, via: Hop | None) -> Hop:
        destination = _destination_in(connection)
        return Hop(destination, resolve(destination, self._timeout), via, connection)

    def _gateway_of(self, connection: Any) -> Hop | None:
        gateway = connection.gateway
        # Fabric reads `ProxyJump none` as a jump host of that name.
        if getattr(gateway, "original_host", "none") == "none":
            return None
        via = self._gateway_of(gateway)
        # Fabric makes a gateway for each connection, so closed ones with one address count as the same.
        key = (_destination_in(gateway), via, id(gateway) if gateway.is_connected else 0)
        with self._lock:
            if key not in self._gateways:
                self._gateways[key] = self._follow(gateway, via)
            return self._gateways[key]

    def _find(self, destination: Destination, depth: int) -> Hop:
        if depth > _MAX_JUMPS:
            raise config_error(
                f"the jump hosts form a loop through {destination.name}",
                "Set `ProxyJump none` for the first bastion in the SSH configuration.",
            )
        endpoint = resolve(destination, self._timeout)
        if (bastion := _bastion_of(destination, endpoint)) is None:
            return Hop(destination, endpoint, None)
        with self._lock:
            if bastion not in self._bastions:
                self._bastions[bastion] = self._find(bastion, depth + 1)
            return Hop(destination, endpoint, self._bastions[bastion])


def _destination_in(connection: Any) -> Destination:
    """Fabric's address for the connection, spelt out so that ssh_config cannot redirect it."""
    command = connection.gateway if isinstance(connection.gateway, str) else ""
    options = [f"HostName={connection.host.replace('%', '%%')}", f"ProxyCommand={command or 'none'}"]
    if seconds := connection.connect_timeout or connection.connect_kwargs.get("timeout"):
        options.append(f"ConnectTimeout={math.ceil(seconds)}")
    flags = [("-l", connection.user), ("-p", str(connection.port)), *(("-o", option) for option in options)]
    if file := connection.config.ssh_config_path:
        flags.append(("-F", _expand_home(str(file))))
    return Destination(connection.original_host, tuple(flags))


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
