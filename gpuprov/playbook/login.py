"""How the play reaches a host, as a Login."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from ansible import context

from gpuprov.core.errors import InputError
from gpuprov.inventory.ansible_config import AnsibleConfig
from gpuprov.inventory.layer import Variable
from gpuprov.inventory.login import LoginReader
from gpuprov.inventory.model import Login
from gpuprov.playbook.variables import PlayVariables, plain

# A connection plugin's options, and the variables under which LoginReader takes them.
_VARIABLES = {
    "port": "ansible_port",
    "remote_user": "ansible_user",
    "private_key_file": "ansible_private_key_file",
    "password": "ansible_password",
    "host_key_checking": "ansible_host_key_checking",
    "timeout": "ansible_ssh_timeout",
    "ssh_args": "ansible_ssh_args",
    "ssh_common_args": "ansible_ssh_common_args",
    "ssh_extra_args": "ansible_ssh_extra_args",
}
# To ignore one of these could lead to another host or account. Each has its default, and the way out.
_UNSUPPORTED = {
    "ssh_executable": ("ssh", "put the route into the SSH configuration or ansible_ssh_common_args"),
    "proxy_command": ("", "put the ProxyCommand into ansible_ssh_common_args"),
    "private_key": ("", "name a file in ansible_private_key_file, or use an agent"),
    "pkcs11_provider": ("", "put PKCS11Provider into the SSH configuration"),
    "become_exe": ("sudo", "it becomes root with sudo only"),
}
_BECOME_PASSWORDS = ("ansible_sudo_pass", "ansible_become_pass", "ansible_become_password")
_PASSWORDS = ("ansible_ssh_password", "ansible_ssh_pass", "ansible_password")


def task_login(name: str, connection: Any, play_context: Any, variables: PlayVariables) -> Login:
    """Ansible has already weighed flags, keywords, variables and ansible.cfg into the plugins' options."""
    become = connection.become
    for option, (default, advice) in _UNSUPPORTED.items():
        value = _option(connection, option) or _option(become, option)
        if value and value not in (default, f"/usr/bin/{default}"):
            raise InputError(f"gpuprov cannot use this option; {advice}", option)
    values = {variable: _option(connection, option) for option, variable in _VARIABLES.items()}
    address = _option(connection, "host") or _option(connection, "remote_addr") or play_context.remote_addr
    values |= {
        "inventory_hostname": name,
        "ansible_connection": connection.ansible_name,
        "ansible_host": address,
        "ansible_become_method": become and become.ansible_name,
        "ansible_become_user": _option(become, "become_user"),
        "ansible_become_password": _option(become, "become_pass")
        or next((variables[each] for each in _BECOME_PASSWORDS if each in variables), None)
        or play_context.become_pass,
    }
    return _read(name, plain(values), AnsibleConfig())


def other_login(
    name: str, variables: PlayVariables, task: Any, play_context: Any, own: PlayVariables
) -> Login:
    """For a host that Ansible has made no connection for. `own` are the variables of the task's host."""
    given = {
        flag: context.CLIARGS.get(flag) for flag in ("private_key_file", "ssh_common_args", "ssh_extra_args")
    }
    given |= {"remote_user": task.remote_user, "remote_port": task.port}
    # The passwords of -k and -K are for every host, but those of a variable are for its host alone.
    if not any(each in own for each in _PASSWORDS):
        given["password"] = play_context.password
    if not any(each in own for each in _BECOME_PASSWORDS):
        given["become_password"] = play_context.become_pass
    config = AnsibleConfig.find()
    options = {option: Variable(plain(value), "") for option, value in given.items() if value}
    return _read(name, variables, replace(config, options=config.options | options))


def declines_become(task: Any, connection: Any, variables: Mapping[str, Any]) -> bool:
    """Whether the play sets `become: false`. Ansible gives the same connection when it is unset."""
    if connection.become:
        return False
    scopes, scope = [task.get_play()], task
    while scope:
        scopes.append(scope)
        scope = scope._parent
    # A role keeps no text, only the keywords that it was given.
    roles = filter(None, [task._role, *(task.get_dep_chain() or ())])
    return (
        "ansible_become" in variables
        or any("become" in (each.get_ds() or ()) for each in scopes)
        or any(isinstance(role._become, bool | str) for role in roles)
    )


def _option(plugin: Any, name: str) -> Any:
    return plugin.get_option(name) if plugin and plugin.has_option(name) else None


def _read(name: str, variables: Mapping[str, Any], config: AnsibleConfig) -> Login:
    used = {key: Variable(None, "") for key in variables}
    return LoginReader(used, variables, config, connecting=True).read(name, "")
