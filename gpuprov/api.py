"""gpuprov for Python programs. docs/api.md describes it; these names and their arguments are stable.

Keyword arguments are the settings (`rocm="6.1"`) and the fields of Options (`forks=10`).
Bad input raises InputError before any host is contacted. What happens on a host is in the Report.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import fields
from os import PathLike, fspath
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from gpuprov.core.codes import check_codes
from gpuprov.core.errors import GpuprovError, InputError
from gpuprov.core.findings import Finding
from gpuprov.core.once import forget
from gpuprov.core.outfile import check_not_input, check_writable, write_text
from gpuprov.core.settings import parse_setting
from gpuprov.core.textfile import read_text
from gpuprov.export.cloud_init import read_user_data
from gpuprov.export.gather import gather
from gpuprov.export.render import EC2_BYTES, Export, render
from gpuprov.fleet.host_vars import check_directory, write_host_vars
from gpuprov.fleet.rollout import Observer, roll_out
from gpuprov.fleet.targets import Target, targets_of
from gpuprov.host import jobs
from gpuprov.host.options import Options
from gpuprov.host.result import HostResult, Report
from gpuprov.inventory.extra import ExtraVars
from gpuprov.inventory.load import load_hosts
from gpuprov.inventory.model import Host
from gpuprov.inventory.vault import password_source
from gpuprov.packages.lockfile import load_locks
from gpuprov.resolve.answer import Answer, ask
from gpuprov.steps.tags import EVERY_TASK, Tags
from gpuprov.transport.connect import Connector

if TYPE_CHECKING:
    import fabric

    from gpuprov.fleet.bundling import Bundling

__all__ = [
    "Answer",
    "Export",
    "Finding",
    "GpuprovError",
    "HostResult",
    "InputError",
    "Report",
    "adopt",
    "apply",
    "bundle",
    "bundle_from",
    "explain",
    "export",
    "history",
    "lock",
    "plan",
    "remove",
    "rollback",
    "status",
    "verify",
]

File = str | PathLike[str]
Inventory = File | Sequence[File]
Hosts: TypeAlias = "Inventory | fabric.Connection | Sequence[fabric.Connection]"
Variables = str | Mapping[str, Any] | ExtraVars

_OPTIONS = {option.name for option in fields(Options)}


def apply(
    inventory: Hosts, *, lock: File | None = None, bundle: File | None = None, **arguments: Any
) -> Report:
    job = jobs.apply_job(load_locks(Path(lock)) if lock else None, Path(bundle) if bundle else None)
    return _run(job, inventory, **arguments)


def plan(inventory: Hosts, **arguments: Any) -> Report:
    return apply(inventory, check=True, **arguments)


def verify(inventory: Hosts, **arguments: Any) -> Report:
    return _run(jobs.VERIFY, inventory, **arguments)


def status(inventory: Hosts, **arguments: Any) -> Report:
    return _run(jobs.STATUS, inventory, **arguments)


def remove(what: str, inventory: Hosts, **arguments: Any) -> Report:
    return _run(jobs.remove_job(what), inventory, **arguments)


def rollback(
    inventory: Hosts, *, bundle: File | None = None, to: str | None = None, **arguments: Any
) -> Report:
    return _run(jobs.rollback_job(Path(bundle) if bundle else None, to), inventory, **arguments)


def history(inventory: Hosts, **arguments: Any) -> Report:
    return _run(jobs.HISTORY, inventory, **arguments)


def adopt(inventory: Hosts, output: File | None = None, **arguments: Any) -> Report:
    if output:
        check_directory(Path(output))
    report = _run(jobs.ADOPT, inventory, **arguments)
    if output and not arguments.get("check"):
        write_host_vars(report, Path(output))
    return report


def lock(inventory: Hosts, output: File, **arguments: Any) -> Report:
    report = _run(jobs.LOCK, inventory, **arguments)
    if text := report.lock_text():
        write_text(Path(output), text)
    return report


def bundle(
    inventory: Hosts,
    output: File,
    *,
    request: bool = False,
    lock: File | None = None,
    fetch_from: Mapping[str, str] | None = None,
    rollback: bool = True,
    **arguments: Any,
) -> Report:
    bundling = _bundling(output, fetch_from, rollback, arguments)
    job = jobs.describe_job(load_locks(Path(lock)) if lock else None, offline=request)
    report, targets = _run_on_targets(job, inventory, **arguments)
    return bundling.write_request(report) if request else bundling.for_hosts(report, targets)


def bundle_from(
    request: File,
    output: File,
    *,
    fetch_from: Mapping[str, str] | None = None,
    rollback: bool = True,
    **arguments: Any,
) -> Report:
    from gpuprov.bundle.request import load_request

    check_not_input(Path(output), [Path(request)], "output")
    bundling = _bundling(output, fetch_from, rollback, arguments)
    return bundling.for_request(load_request(Path(request)), _split(arguments)[1])


def _bundling(
    output: File, fetch_from: Mapping[str, str] | None, rollback: bool, arguments: Mapping[str, Any]
) -> "Bundling":
    from gpuprov.fleet.bundling import Bundling, parse_mirrors

    check_writable(Path(output))
    options = Options(**{name: value for name, value in arguments.items() if name in _OPTIONS})
    mirrors = parse_mirrors([f"{old}={new}" for old, new in (fetch_from or {}).items()])
    return Bundling(Path(output), options, Observer(), mirrors, rollback)


def explain(
    *, os: str = "", gpu: str | Sequence[str] = (), kernel: str = "", python: str = "", **settings: Any
) -> Answer:
    forget()
    return ask(_parsed(settings), os, _listed(gpu), kernel, python)[0]


def export(
    kind: str,
    inventory: Inventory = (),
    *,
    os: str = "",
    gpu: str | Sequence[str] = (),
    kernel: str = "",
    lock: File | None = None,
    limit: str = "",
    merge: File | None = None,
    gzip: bool = False,
    max_bytes: int = EC2_BYTES,
    container: bool = False,
    base: str = "",
    extra_vars: Variables = (),
    tags: str | Sequence[str] = (),
    skip_tags: str | Sequence[str] = (),
    **settings: Any,
) -> Export:
    for name, is_given, owner in (
        ("merge", merge, "cloud-init"),
        ("gzip", gzip, "cloud-init"),
        ("max_bytes", max_bytes != EC2_BYTES, "cloud-init"),
        ("container", container, "script"),
        ("base", base, "dockerfile"),
    ):
        if is_given and kind != owner:
            raise InputError(f"is only for {owner}", name)
    forget()
    request = gather(
        _parsed({name: value for name, value in settings.items() if value is not None}),
        os=os,
        gpus=_listed(gpu),
        kernel=kernel,
        container=container,
        lock=Path(lock) if lock else None,
        inventory=_listed(inventory),
        limit=limit,
        extra_vars=_variables(extra_vars),
        tags=Tags.of(tags, skip_tags),
    )
    check_codes(request.settings.allow, request.origins.get("allow", ""))
    own = read_user_data(read_text(Path(merge)), fspath(merge)) if merge else None
    return render(kind, request, merge=own, max_bytes=max_bytes, gzip=gzip, base=base)


def _listed(given: File | Sequence[File]) -> list[str]:
    return [fspath(each) for each in ([given] if isinstance(given, str | PathLike) else given)]


def _variables(given: Variables) -> ExtraVars:
    return [given] if isinstance(given, str | Mapping) else given


def _parsed(settings: Mapping[str, Any]) -> dict[str, Any]:
    return {name: parse_setting(name, value) for name, value in settings.items()}


def _hosts(
    inventory: Any, limit: str, user: str, private_key: File, vault_file: File, extra_vars: ExtraVars
) -> list[Host]:
    if _is_paths(inventory):
        vault = password_source(fspath(vault_file or ""), None)
        key = fspath(private_key or "")
        return load_hosts(
            _listed(inventory), limit, vault_password=vault, user=user, private_key=key, extra_vars=extra_vars
        )
    # Fabric is slow to import, and `explain` and `export` never need it.
    from gpuprov.inventory.connections import hosts_of

    for name, value in (("user", user), ("private_key", private_key), ("vault_password_file", vault_file)):
        if value:
            raise InputError("is only for an inventory; a Fabric connection has its own login", name)
    if extra_vars:
        raise InputError("is only for an inventory", "extra_vars")
    return hosts_of(inventory, limit)


def _is_paths(inventory: Any) -> bool:
    """An empty list stands for ansible.cfg's inventory. An empty Group, though it is a list, must not."""
    if isinstance(inventory, str | PathLike):
        return True
    if not isinstance(inventory, Collection) or hasattr(inventory, "run"):
        return False
    return all(isinstance(each, str | PathLike) for each in inventory)


def _split(arguments: Mapping[str, Any]) -> tuple[Options, dict[str, Any]]:
    options = Options(**{name: value for name, value in arguments.items() if name in _OPTIONS})
    return options, _parsed({name: value for name, value in arguments.items() if name not in _OPTIONS})


def _run(job: jobs.Job, inventory: Hosts, **arguments: Any) -> Report:
    return _run_on_targets(job, inventory, **arguments)[0]


def _run_on_targets(
    job: jobs.Job,
    inventory: Hosts,
    *,
    limit: str = "",
    become_password: str = "",
    user: str = "",
    private_key: File = "",
    vault_password_file: File = "",
    extra_vars: Variables = (),
    **arguments: Any,
) -> tuple[Report, list[Target]]:
    forget()
    options, flags = _split(arguments)
    tags = Tags.of(options.tags, options.skip_tags)
    if tags != EVERY_TASK and job.name != "apply":
        raise InputError("only plan, apply and export choose tasks", "tags")
    inventory = list(inventory) if isinstance(inventory, Iterator) else inventory  # Such as Path.glob.

    def select(pattern: str) -> list[Host]:
        return _hosts(inventory, pattern, user, private_key, vault_password_file, _variables(extra_vars))

    hosts = select(limit)
    targets = targets_of(hosts, flags, job, select, tags)
    connector = Connector(timeout=options.timeout, become_password=become_password)
    report = roll_out(job, targets, options, connector, Observer())
    if report.interrupted:
        raise KeyboardInterrupt
    return report, targets
