"""From flags, an inventory and a lock to a Request."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from gpuprov.catalog.load import load_catalog
from gpuprov.core.errors import InputError
from gpuprov.core.settings import Settings, flag_of
from gpuprov.export.request import Request, without_vault
from gpuprov.inventory.extra import ExtraVars
from gpuprov.inventory.load import load_hosts
from gpuprov.inventory.model import Host, Login
from gpuprov.packages.lockfile import load_locks, refuse_versions
from gpuprov.resolve.answer import check_kernel
from gpuprov.resolve.validate import check_settings
from gpuprov.steps.context import narrowed
from gpuprov.steps.tags import EVERY_TASK, Tags


@without_vault()
def gather(
    flags: Mapping[str, Any],
    *,
    os: str,
    gpus: Sequence[str],
    kernel: str,
    container: bool,
    lock: Path | None,
    inventory: Sequence[str],
    limit: str,
    extra_vars: ExtraVars = (),
    tags: Tags = EVERY_TASK,
) -> Request:
    """`flags` are parsed settings, which win over the inventory's."""
    if limit and not (inventory or lock):
        raise InputError("goes with -i or --lock", "--limit")
    host = _one_host(inventory, limit, extra_vars)
    locks = load_locks(lock) if lock else {}
    if locks:
        refuse_versions(flags)
        if limit and not inventory and limit not in locks:
            raise InputError(f"the lock has no host {limit!r}, only {', '.join(locks)}", "--limit")
    check_kernel(kernel)
    given = {**host.settings, **flags}
    settings = Settings().overlaid(given)
    origins = {**host.origins, **{name: flag_of(name) for name in flags}}
    check_settings(settings, load_catalog(settings.catalog), origins)
    return Request(
        settings=narrowed(settings, tags, is_locked=bool(locks)),
        tags=tags,
        origins=origins,
        reboot=given.get("reboot"),
        os=os,
        gpus=tuple(gpus),
        kernel=kernel,
        container=container,
        locks=locks,
        host=host,
    )


def _one_host(inventory: Sequence[str], limit: str, extra_vars: ExtraVars) -> Host:
    if not inventory and not extra_vars:
        return Host(limit, Login(""))
    if not inventory:
        # An export runs on the host that it sets up, as a playbook for localhost does.
        (host,) = load_hosts(["localhost,"], connecting=False, extra_vars=extra_vars)
        return replace(host, name=limit)
    first, *others = load_hosts(inventory, limit, connecting=False, extra_vars=extra_vars)
    if others:
        raise InputError(f"an export is for one host, and {len(others) + 1} match; name one", "--limit")
    return first
