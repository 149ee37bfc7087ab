"""From `-i` and `--limit` to hosts."""

import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from gpuprov.core.errors import InputError
from gpuprov.core.settings import parse_setting
from gpuprov.inventory.ansible_config import AnsibleConfig
from gpuprov.inventory.errors import HOW_TO_UNLOCK, LockedError
from gpuprov.inventory.extra import ExtraVars, extra_layers
from gpuprov.inventory.graph import Inventory
from gpuprov.inventory.jsonfile import JsonNumber
from gpuprov.inventory.layer import PREFIX, Variable
from gpuprov.inventory.login import LoginReader
from gpuprov.inventory.model import Host, Login
from gpuprov.inventory.patterns import select
from gpuprov.inventory.scopes import Scopes
from gpuprov.inventory.sources import read_source
from gpuprov.inventory.variables import Variables
from gpuprov.inventory.vault import Vault


def load_hosts(
    sources: Sequence[str],
    limit: str = "",
    *,
    vault_password: Callable[[], str] | None = None,
    connecting: bool = True,
    user: str = "",
    private_key: str = "",
    extra_vars: ExtraVars = (),
) -> list[Host]:
    """The hosts of `sources` that `limit` selects, in the order of their first mention.

    When not `connecting`, passwords stay empty, and what could only stop a connection is a warning.
    As in Ansible, `user` and `private_key` win over ansible.cfg, and lose to a host's variables.
    """
    config = AnsibleConfig.find()
    flags = {
        "remote_user": Variable(user, "--user"),
        "private_key_file": Variable(private_key, "--private-key"),
    }
    config = replace(
        config, options=config.options | {name: flag for name, flag in flags.items() if flag.value}
    )
    if not (sources := sources or config.inventories()):
        raise InputError("no hosts were given. Pass -i INVENTORY, -i HOST1,HOST2, or --local.")
    inventory, vault = Inventory(), Vault(vault_password)
    inventory.warnings += config.warnings
    directories = [directory for source in sources if (directory := read_source(inventory, source, vault))]
    inventory.finish()
    if not inventory.hosts:
        raise InputError(
            " ".join(["the inventory has no hosts.", *inventory.warnings[:3]]), ", ".join(sources)
        )
    scopes = Scopes(inventory, directories, vault, extra_layers(extra_vars, vault))
    common = tuple(inventory.warnings[:20])
    return [_host(name, scopes, config, connecting, common) for name in select(inventory, limit)]


def local_host(extra_vars: ExtraVars = (), vault_password: Callable[[], str] | None = None) -> Host:
    """This machine, for `--local`."""
    if extra_vars:
        local = (*extra_vars, "ansible_connection=local")
        return load_hosts(["localhost,"], vault_password=vault_password, extra_vars=local)[0]
    variables = {
        "inventory_hostname": "localhost",
        "inventory_hostname_short": "localhost",
        "group_names": [],
    }
    return Host("localhost", Login("localhost", local=True), variables=variables)


def _host(
    name: str, scopes: Scopes, config: AnsibleConfig, connecting: bool, common: tuple[str, ...]
) -> Host:
    variables = Variables(name, scopes)
    used: dict[str, Variable] = {}
    warnings = [*common, *(warning for _, warning in variables.scope.conflicts)]
    for layer in variables.scope.layers:
        used.update(layer.used)
        warnings += layer.warnings
        for file in layer.locked:
            warnings.append(f"{file} is encrypted and was skipped; it could hold settings. {HOW_TO_UNLOCK}")
    settings, origins = {}, {}
    for key, variable in used.items():
        if key.startswith(PREFIX):
            setting = key.removeprefix(PREFIX)
            try:
                settings[setting] = _setting(setting, variables[key], variable)
                origins[setting] = variable.where
            except LockedError as error:
                if connecting:
                    raise
                warnings.append(str(error))
    reader = LoginReader(used, variables, config, connecting)
    login = reader.read(name, scopes.inventory.hosts[name].where)
    warnings += reader.warnings
    return Host(
        name, login, variables.scope.groups, settings, origins, variables, tuple(dict.fromkeys(warnings))
    )


def _setting(name: str, value: Any, variable: Variable) -> Any:
    if name == "rocm" and isinstance(value, JsonNumber) and value == "3.1":
        raise InputError(
            'rocm: the JSON number 3.1 may have been 3.10. Write "3.1" or "3.10".', variable.where
        )
    parsed = parse_setting(name, value, variable.where)
    if name == "roles_path":
        return tuple(_beside(variable.file, path) for path in parsed)
    return _beside(variable.file, parsed) if name == "catalog" and parsed else parsed


def _beside(file: str, path: str) -> str:
    return str(Path(file).parent.absolute() / os.path.expanduser(path))  # noqa: PTH111
