"""`gpuprov inventory`: the hosts, groups and settings as they were read."""

import re
import shlex
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import click
from rich.cells import cell_len

from gpuprov.catalog.load import load_catalog
from gpuprov.cli.console import Piece, err, out, print_pieces
from gpuprov.cli.json_output import print_json
from gpuprov.cli.options import HostSelection, host_options, json_option
from gpuprov.core.codes import check_codes
from gpuprov.core.errors import InputError
from gpuprov.core.redact import printable, without_credentials
from gpuprov.core.settings import Settings
from gpuprov.inventory.model import Host, Login
from gpuprov.inventory.ranges import fold_names
from gpuprov.resolve.validate import check_settings

# A label, a value and the place that set it.
Row = tuple[str, str, str]

_VALUE_COLUMN = 16
_VALUE_WIDTH = 12
_JUMP = re.compile(r"(?:^|\s)(?:-J\s*|'?(?:-o)?ProxyJump[= ]\s*)'?([^\s']+)", re.IGNORECASE)


@click.command("inventory")
@host_options
@json_option
def command(selection: HostSelection, as_json: bool) -> None:
    """Show the hosts, groups and settings as read.

    Each setting comes with the file and line that set it. No host is contacted, and no password is shown.
    """
    hosts = _with_refusals(selection.load(connecting=False))
    if as_json:
        print_json({"hosts": {host.name: _document(host) for host in hosts}})
        return
    alike: dict[tuple[Row, ...], list[Host]] = {}
    for host in hosts:
        alike.setdefault(_rows(host), []).append(host)
    room = out().width
    blocks = [piece for rows, members in alike.items() for piece in _block(rows, members, room)]
    groups = {group for host in hosts for group in host.groups} - {"ungrouped"}
    total = _count(len(hosts), "host") + (f" in {_count(len(groups), 'group')}" if groups else "")
    print_pieces(out(), [*blocks, (f"{total}\n", "")])
    warnings = dict.fromkeys(warning for host in hosts for warning in host.warnings)
    print_pieces(err(), ((f"warning: {warning}\n", "yellow") for warning in warnings))


def _with_refusals(hosts: list[Host]) -> list[Host]:
    """A setting that `plan` would refuse becomes a warning."""
    known: dict[object, tuple[str, ...]] = {(): ()}
    checked = []
    for host in hosts:
        key = (*host.settings.items(), *host.origins.values())
        if key not in known:
            known[key] = _refusals(host)
        checked.append(replace(host, warnings=host.warnings + known[key]) if known[key] else host)
    return checked


def _refusals(host: Host) -> tuple[str, ...]:
    settings = Settings().overlaid(host.settings)
    try:
        check_settings(settings, load_catalog(settings.catalog), host.origins)
        check_codes(settings.allow, host.origins.get("allow", ""))
    except InputError as error:
        return (str(error),)
    return ()


def _document(host: Host) -> dict[str, Any]:
    return {
        "address": host.login.address,
        "port": host.login.port,
        "user": host.login.user or None,
        "local": host.login.local,
        "groups": list(host.groups),
        "settings": {
            name: without_credentials(value) if isinstance(value, str) else value
            for name, value in host.settings.items()
        },
        "origins": dict(host.origins),
        "warnings": [without_credentials(warning) for warning in host.warnings],
    }


def _rows(host: Host) -> tuple[Row, ...]:
    login = host.login
    facts = {
        "groups": ", ".join(group for group in host.groups if group != "ungrouped"),
        "connection": "local" if login.local else "",
        "user": login.user,
        "port": str(login.port or ""),
        "key": login.key_file,
        "through": _route(login),
    }
    settings = [(name, _text(value), host.origins[name]) for name, value in sorted(host.settings.items())]
    return (*((label, value, "") for label, value in facts.items() if value), *settings)


def _route(login: Login) -> str:
    """A ProxyCommand is only named, since it may hold a password."""
    if any(re.match("(-o)?ProxyCommand", word, re.IGNORECASE) for word in login.ssh_args):
        return "a ProxyCommand"
    return jump[1] if (jump := _JUMP.search(shlex.join(login.ssh_args))) else ""


def _text(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return (", ".join(value) if isinstance(value, tuple) else value) or "(not set)"


def _block(rows: tuple[Row, ...], hosts: list[Host], room: int) -> Iterator[Piece]:
    yield fold_names(host.name for host in hosts) if len(hosts) > 1 else hosts[0].name, "bold"
    if len(hosts) > 1:
        yield f"  {len(hosts)} hosts", "dim"
    addresses = [
        host.login.address + (f" ({host.name})" if len(hosts) > 1 else "")
        for host in hosts
        if host.login.address != host.name
    ]
    lines = [("" if index else "address", address, "") for index, address in enumerate(addresses)]
    widest = room - _VALUE_COLUMN - 2 - max((len(origin) for _, _, origin in rows), default=0)
    width = max([_VALUE_WIDTH, *(len(value) for _, value, origin in rows if origin and len(value) <= widest)])
    # Plain lines, not a table: a path stays whole, so that it can be clicked or copied.
    for label, value, origin in (*lines, *rows):
        yield f"\n  {label:<14}", "cyan"
        yield value, ""
        if origin:
            used = max(len(label) + 2, _VALUE_COLUMN) + cell_len(printable(value))
            column = max(used, _VALUE_COLUMN + width) + 2
            yield " " * (column - used) if column + len(origin) <= room else "\n" + " " * 18, ""
            yield origin, "dim"
    yield "\n\n", ""


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
