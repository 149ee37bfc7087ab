"""From a fabfile's connections to hosts."""

from collections import Counter
from collections.abc import Sequence

import fabric

from gpuprov.core.errors import InputError
from gpuprov.inventory.graph import Inventory
from gpuprov.inventory.model import Host, Login
from gpuprov.inventory.patterns import select
from gpuprov.inventory.scopes import Scopes
from gpuprov.inventory.variables import Variables
from gpuprov.inventory.vault import Vault


def hosts_of(given: object, limit: str = "") -> list[Host]:
    """`given` is a Connection, or a Group or other list of them."""
    connections = given if isinstance(given, list | tuple) else [given]
    for each in connections:
        if not isinstance(each, fabric.Connection):
            message = f"takes paths or Fabric connections, not a mixture and not a {type(each).__name__}"
            raise InputError(f"{message}. With `fab`, name the hosts in -H.", "inventory")
    if not connections:
        raise InputError("the group has no connections", "inventory")
    named = _named(connections)
    inventory = Inventory()
    for name in named:
        inventory.add_host(name, "ungrouped", "inventory")
    inventory.finish()
    scopes = Scopes(inventory, [], Vault(None))
    return [
        Host(name, _login(named[name]), scopes.of(name).groups, variables=Variables(name, scopes))
        for name in select(inventory, limit)
    ]


def _named(connections: Sequence[fabric.Connection]) -> dict[str, fabric.Connection]:
    """By the host as it was written, with its port where several connections share that."""
    counts = Counter(each.original_host for each in connections)
    named = {}
    for each in connections:
        name = each.original_host if counts[each.original_host] == 1 else f"{each.original_host}:{each.port}"
        if name in named:
            raise InputError(f"{name} is given twice", "inventory")
        named[name] = each
    return named


def _login(connection: fabric.Connection) -> Login:
    return Login(
        connection.original_host,
        port=connection.port,
        user=connection.user,
        password=connection.connect_kwargs.get("password") or "",
        become_password=str(connection.config.sudo.password or ""),
        connection=connection,
    )
