"""Each host's settings, checked as far as they can be before any host is contacted."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

from gpuprov.catalog.load import load_catalog
from gpuprov.catalog.model import Catalog
from gpuprov.core.codes import check_codes
from gpuprov.core.errors import InputError
from gpuprov.core.findings import Finding
from gpuprov.core.settings import Settings, flag_of
from gpuprov.host.jobs import Job
from gpuprov.inventory.model import Host
from gpuprov.packages.lockfile import refuse_versions
from gpuprov.resolve.validate import check_settings
from gpuprov.steps.context import check_roles, narrowed
from gpuprov.steps.tags import EVERY_TASK, Tags


@dataclass(frozen=True)
class Target:
    host: Host
    settings: Settings
    catalog: Catalog
    warnings: tuple[Finding, ...] = ()
    slurm_controller: Host | None = None


def targets_of(
    hosts: Sequence[Host],
    flags: Mapping[str, Any],
    job: Job,
    select: Callable[[str], Sequence[Host]] = lambda pattern: (),
    tags: Tags = EVERY_TASK,
) -> list[Target]:
    """`flags` are parsed settings, which win over the inventory's. `select` ignores `--limit`."""
    controller_named = cache(partial(_slurm_controller, select))
    if job.locked:
        refuse_versions(flags)
    if job.bundle:
        job.bundle.refuse_other_request(flags)
    targets = []
    checked: set[Settings] = set()
    for host in hosts:
        settings = Settings().overlaid({**host.settings, **flags})
        catalog = load_catalog(settings.catalog)
        if settings not in checked:
            checked.add(settings)
            where = {**host.origins, **{name: flag_of(name) for name in flags}}
            check_settings(settings, catalog, where)
            check_codes(settings.allow, where.get("allow", ""))
        settings = narrowed(settings, tags, is_locked=bool(job.locked or job.bundle))
        warnings = []
        if settings.roles or settings.roles_path:
            from gpuprov.verify.collect import role_warnings

            warnings = role_warnings(check_roles(settings, host.variables, tags))
        name = settings.slurm_controller if settings.drain == "slurm" and job.changes_hosts else ""
        controller = controller_named(name) if name else None
        targets.append(Target(host, settings, catalog, tuple(warnings), controller))
    if job.needs_request and not any(target.settings.asks_for_something for target in targets):
        if not tags.take_stack:
            raise InputError("the tags leave out the GPU stack, and there is no role of your own to run")
        raise InputError(
            "nothing is asked for. Pass --rocm, --cuda, --framework, --roles, --upgrade-kernel or --lock, "
            "or set gpuprov_rocm or gpuprov_cuda in the inventory"
        )
    return targets


def _slurm_controller(select: Callable[[str], Sequence[Host]], name: str) -> Host:
    try:
        found = select(name)
    except InputError as error:
        raise InputError(error.message, "slurm_controller") from error
    if len(found) != 1:
        raise InputError(
            f"{name!r} must be one host of the inventory, and is {len(found)}", "slurm_controller"
        )
    return found[0]
