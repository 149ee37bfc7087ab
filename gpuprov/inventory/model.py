"""A host as the inventory describes it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Login:
    """How to reach a host. What is left empty comes from the user's SSH configuration."""

    address: str
    port: int | None = None
    user: str = ""
    local: bool = False
    key_file: str = ""
    ssh_args: tuple[str, ...] = ()
    password: str = field(default="", repr=False)
    become_password: str = field(default="", repr=False)
    connection: Any = field(default=None, repr=False, compare=False)
    """A `fabric.Connection` from a fabfile, which then says where to go and how to log in."""


@dataclass(frozen=True)
class Host:
    name: str
    login: Login
    groups: tuple[str, ...] = ()
    settings: Mapping[str, Any] = field(default_factory=dict)
    """Parsed `gpuprov_*` variables, without the prefix."""
    origins: Mapping[str, str] = field(default_factory=dict)
    """The `file:line` of each setting."""
    variables: Mapping[str, Any] = field(default_factory=dict, repr=False)
    """Every variable, for roles. Vault and Jinja are resolved on look-up, which may raise InputError."""
    warnings: tuple[str, ...] = ()
