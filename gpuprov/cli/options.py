"""Options that several commands share. Each decorator hands its options to the command as one argument."""

import functools
import os
from collections.abc import Callable, Container, Iterable, Sequence
from dataclasses import dataclass, fields
from typing import Any

import click

from gpuprov.cli.terminal import ask_secret
from gpuprov.core.errors import InputError
from gpuprov.core.settings import REQUEST, SETTINGS, flag_of, parse_setting
from gpuprov.host.options import Options, parse_duration, parse_size
from gpuprov.inventory.model import Host

Command = Callable[..., Any]
Decorator = Callable[[Command], Command]

json_option: Decorator = click.option("--json", "as_json", is_flag=True, help="Print one JSON document.")
verbose_option: Decorator = click.option(
    "-v", "--verbose", is_flag=True, help="Show more: changes, notes and the logs' place."
)
extra_vars_option: Decorator = click.option(
    "-e", "--extra-vars", multiple=True, metavar="KEY=VALUE|@FILE", help="Variables that win over all others."
)


def variable_files(extra_vars: Sequence[str]) -> list[str]:
    return [each[1:] for each in extra_vars if each.startswith("@")]


def _bundle(name: str, options: dict[str, Decorator], build: Callable[..., Any]) -> Decorator:
    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def bundled(**arguments: Any) -> Any:
            values = {key: arguments.pop(key) for key in options}
            return command(**arguments, **{name: build(**values)})

        return functools.reduce(lambda inner, option: option(inner), reversed(options.values()), bundled)  # type: ignore[arg-type,return-value]

    return decorate


@dataclass(frozen=True)
class HostSelection:
    inventory: Sequence[str]
    limit: str
    local: bool
    vault_password_file: str | None
    ask_vault_pass: bool
    user: str
    private_key: str | None
    extra_vars: Sequence[str] = ()

    @property
    def files(self) -> list[str | None]:
        from gpuprov.inventory.ansible_config import AnsibleConfig

        inventories = self.inventory or AnsibleConfig.find().inventories()
        return [*inventories, self.vault_password_file, self.private_key, *variable_files(self.extra_vars)]

    @property
    def given(self) -> bool:
        return bool(self.inventory or self.limit or self.local)

    def load(self, connecting: bool = True) -> list[Host]:
        from gpuprov.inventory.load import local_host

        if self.local:
            if self.inventory or self.limit:
                raise InputError("--local means this machine alone; leave out -i and --limit")
            return [local_host(self.extra_vars, self._vault_password if self.extra_vars else None)]
        return self.select(self.limit, connecting)

    @functools.cached_property
    def _vault_password(self) -> Callable[[], str] | None:
        from gpuprov.inventory.vault import password_source

        ask = functools.partial(ask_secret, "Vault password") if self.ask_vault_pass else None
        source = password_source(self.vault_password_file, ask)
        return functools.cache(source) if source else None

    def select(self, limit: str, connecting: bool = True) -> list[Host]:
        from gpuprov.inventory.load import load_hosts

        return load_hosts(
            self.inventory,
            limit,
            vault_password=self._vault_password,
            connecting=connecting,
            user=self.user,
            private_key=self.private_key or "",
            extra_vars=self.extra_vars,
        )


host_options = _bundle(
    "selection",
    {
        "inventory": click.option(
            "-i",
            "--inventory",
            multiple=True,
            type=click.Path(),
            help="An Ansible inventory, or a list: gpu01,me@gpu02:22",
        ),
        "limit": click.option(
            "-l", "--limit", default="", metavar="PATTERN", help="Only these hosts or groups."
        ),
        "local": click.option("--local", is_flag=True, help="This machine, instead of an inventory."),
        "user": click.option(
            "-u",
            "--user",
            default="",
            metavar="NAME",
            help="Log in as this user, unless ansible_user is set.",
        ),
        "private_key": click.option(
            "--private-key",
            "--key-file",
            type=click.Path(exists=True, dir_okay=False),
            help="Log in with this key, unless the inventory names one.",
        ),
        "vault_password_file": click.option("--vault-password-file", type=click.Path(), help="As Ansible's."),
        "ask_vault_pass": click.option(
            "-J", "--ask-vault-pass", is_flag=True, help="Ask for the vault password."
        ),
        "extra_vars": extra_vars_option,
    },
    HostSelection,
)


@dataclass(frozen=True)
class Passwords:
    ask_pass: bool
    ask_become_pass: bool


password_options = _bundle(
    "passwords",
    {
        "ask_pass": click.option("-k", "--ask-pass", is_flag=True, help="Ask for the SSH password."),
        "ask_become_pass": click.option(
            "-K", "--ask-become-pass", is_flag=True, help="Ask for the sudo password."
        ),
    },
    Passwords,
)


def _setting_option(name: str, hidden: bool = False) -> Decorator:
    setting = SETTINGS[name]
    option = functools.partial(click.option, help=setting.metadata["help"], hidden=hidden)
    if not (metavar := setting.metadata["metavar"]):
        return option(f"{flag_of(name)}/{flag_of(f'no_{name}')}", default=None)
    if name in ("rocm", "cuda"):
        return option(flag_of(name), multiple=True, callback=_last_given, metavar=metavar)
    return option(flag_of(name), multiple=isinstance(setting.default, tuple), metavar=metavar)


def _last_given(context: click.Context, option: click.Parameter, values: Sequence[str]) -> str | None:
    """Wrappers rely on the last one winning, but a person may expect to get both."""
    if len(set(values)) > 1:
        hint = (
            f". For all of them, write {option.opts[0]} {','.join(values)}"
            if option.name in ("cuda", "rocm")
            else ""
        )
        click.echo(
            f"warning: {option.opts[0]} is given more than once, and only the last counts{hint}", err=True
        )
    return values[-1] if values else None


def _parse_settings(**values: Any) -> dict[str, Any]:
    flags = {}
    for name, value in values.items():
        if value is not None and value != ():
            if name == "roles_path":
                value = [part for each in value for part in each.split(os.pathsep)]
            try:
                flags[name] = parse_setting(name, value)
            except InputError as error:
                raise InputError(error.message.removeprefix(f"{name}: "), flag_of(name)) from None
    return flags


def some_settings(names: Iterable[str]) -> Decorator:
    return _bundle("flags", {name: _setting_option(name) for name in names}, _parse_settings)


setting_options = some_settings(SETTINGS)
_KERNEL = ("upgrade_kernel", "hold_kernel")
_OF_A_LIVE_HOST = (
    *_KERNEL,
    "download",
    "drain",
    "slurm_controller",
    "nvidia_modules",
    "signing_key",
    "signing_certificate",
)
request_options = some_settings(name for name in SETTINGS if name not in _OF_A_LIVE_HOST)
"""For the commands that are about a fresh host."""

_DRIVERS = ("amd_driver", "nvidia_driver")


def settings_without_request(
    reason: str, drivers: Sequence[str] = ("keep",), shown: Container[str] = SETTINGS
) -> Decorator:
    """For a command that chooses the packages itself, and so would ignore a version.

    Settings that are not `shown` in its help are still accepted, so that a wrapper can pass the same to all.
    """

    def build(**values: Any) -> dict[str, Any]:
        for name in REQUEST:
            if values.pop(name):
                raise InputError(f"{reason}; leave this flag out", flag_of(name))
        flags = _parse_settings(**values)
        for name in _DRIVERS:
            if flags.get(name, "keep") not in drivers:
                raise InputError(f"{reason}; this flag can only be {' or '.join(drivers)}", flag_of(name))
        return flags

    options = {name: _setting_option(name, name not in shown) for name in SETTINGS if name not in _KERNEL}
    options |= {name: click.option(flag_of(name), hidden=True) for name in REQUEST}
    options |= {
        name: click.option(
            flag_of(name), metavar="keep", help="Leave this driver as it is.", hidden=name not in shown
        )
        for name in _DRIVERS
    }
    return _bundle("flags", options, build)


_DURATIONS = {
    "wait": "Wait this long for jobs to end.",
    "timeout": "Give up on a silent host or mirror after this long [30s].",
    "lock_timeout": "Wait this long for another process's lock [15m].",
    "reboot_timeout": "Wait this long for a rebooted host [15m].",
}
TAG_OPTIONS: dict[str, Decorator] = {
    "tags": click.option(
        "-t",
        "--tags",
        multiple=True,
        metavar="TAGS",
        help="Only tasks with these tags. The GPU stack's is stack.",
    ),
    "skip_tags": click.option("--skip-tags", multiple=True, metavar="TAGS", help="No tasks with these tags."),
}
_RUN_OPTIONS: dict[str, Decorator] = {
    **TAG_OPTIONS,
    "check": click.option("-C", "--check", is_flag=True, help="Only show what would change."),
    "download_only": click.option(
        "--download-only", is_flag=True, help="Rehearse and download, and leave the change for later."
    ),
    "max_downloads": click.option(
        "--max-downloads",
        type=click.IntRange(1, 1000),
        metavar="N",
        help="Hosts that download at once [all].",
    ),
    "cache_limit": click.option(
        "--cache-limit", metavar="SIZE", help="Keep this much in the controller's cache [20GB]."
    ),
    "verify": click.option(
        "--verify/--no-verify", default=True, help="Run the checks afterwards (the default)."
    ),
    "update": click.option(
        "--update", is_flag=True, help="Move to the newest versions that meet the request."
    ),
    "compute": click.option("--compute", is_flag=True, help="Also run known-answer work on every GPU."),
    "repeat": click.option(
        "--repeat", type=click.IntRange(1, 100_000), metavar="N", help="Runs of that work [10]."
    ),
    "forks": click.option(
        "-f", "--forks", type=click.IntRange(1, 1000), metavar="N", help="Hosts at once [50]."
    ),
    "serial": click.option("--serial", metavar="N|N%", help="Batches of this size, one after the other."),
    "canary": click.option(
        "--canary", type=click.IntRange(0), metavar="N", help="A first batch that must not fail."
    ),
    "max_fail": click.option(
        "--max-fail", metavar="N|N%", help="Stop when more hosts than this have failed."
    ),
    "before_change": click.option(
        "--before-change", metavar="COMMAND", help="Run this here before each host's change."
    ),
    "after_change": click.option("--after-change", metavar="COMMAND", help="Run this here after it."),
    **{
        name: click.option(flag_of(name), metavar="DURATION", help=about)
        for name, about in _DURATIONS.items()
    },
}


def _build_options(**values: Any) -> Options:
    if values.get("repeat") and not values["compute"]:
        raise InputError("goes with --compute", "--repeat")
    given = {name: value for name, value in values.items() if value is not None}
    given |= {name: parse_duration(given[name], flag_of(name)) for name in _DURATIONS if name in given}
    if "cache_limit" in given:
        given["cache_limit"] = parse_size(given["cache_limit"], "--cache-limit")
    return Options(**given)


def run_options(*, without: Sequence[str] = (), only: Sequence[str] = (), tags: bool = False) -> Decorator:
    names = [
        each.name for each in fields(Options) if each.name not in without and (not only or each.name in only)
    ]
    names = [name for name in names if name not in TAG_OPTIONS] + list(TAG_OPTIONS if tags else ())
    return _bundle("options", {name: _RUN_OPTIONS[name] for name in names}, _build_options)
