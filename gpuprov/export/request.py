"""From what the user states of a fresh host to the Program that `apply` would run there."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

from gpuprov.catalog.load import load_catalog
from gpuprov.catalog.model import Catalog
from gpuprov.core.errors import HostError, InputError
from gpuprov.core.findings import Finding, blocker, overridden, warning
from gpuprov.core.redact import without_credentials
from gpuprov.core.settings import SETTINGS, Settings
from gpuprov.inventory.errors import HOW_TO_UNLOCK
from gpuprov.inventory.model import Host, Login
from gpuprov.packages.lockfile import HostLock
from gpuprov.packages.locking import choose_lock, lock_findings, pinned_part
from gpuprov.resolve.resolver import resolve
from gpuprov.resolve.stated import stated_facts
from gpuprov.steps.context import Context, program_for
from gpuprov.steps.program import Conditions, Program
from gpuprov.steps.tags import EVERY_TASK, Tags
from gpuprov.steps.transaction import Lock
from gpuprov.steps.unread import unread_in
from gpuprov.vendors.host_state import HostState
from gpuprov.vendors.nvidia.driver_packages import with_locked_driver

NO_SECRETS = "an export can be read by whoever gets the file, so it holds no secrets"
_PASSWORD_IN_URL = re.compile(r"://[^/\s:@]*:[^/\s]*@")
_NO_KERNEL = warning(
    "inventory", "an export leaves the kernel alone, whatever upgrade_kernel and hold_kernel say", ""
)


@dataclass(frozen=True, kw_only=True)
class Request:
    settings: Settings
    origins: Mapping[str, str] = field(default_factory=dict)
    """Where each setting was given."""
    reboot: bool | None = None
    """By default user-data reboots, and a script does not."""
    os: str = ""
    gpus: tuple[str, ...] = ()
    kernel: str = ""
    container: bool = False
    locks: Mapping[str, HostLock] = field(default_factory=dict)
    host: Host = field(default_factory=lambda: Host("", Login("")))
    """It gives the roles their variables, and its name picks an entry of `locks`."""
    tags: Tags = EVERY_TASK


@dataclass(frozen=True)
class Resolved:
    context: Context
    catalog: Catalog
    program: Program
    lock: Lock

    @property
    def title(self) -> str:
        versions = [f"{name} {version}" for name, version in self.context.stack.versions.items()]
        return ", ".join([*versions, *self.context.settings.roles])

    @property
    def target(self) -> str:
        gpus = dict.fromkeys(gpu.name for gpu in self.context.stack.gpus)
        return " with ".join(filter(None, [self.context.facts.os.pretty_name, " and ".join(gpus)]))


@contextmanager
def without_vault() -> Iterator[None]:
    """Turns the use of a vaulted variable into an error: an export never opens the vault."""
    try:
        yield
    except InputError as error:
        raise InputError(error.message.replace(HOW_TO_UNLOCK, f"But {NO_SECRETS}."), error.where) from error


@without_vault()
def resolve_request(request: Request) -> tuple[Resolved | None, list[Finding]]:
    """Nothing is resolved when a finding blocks."""
    settings, catalog = request.settings.without_kernel(), load_catalog(request.settings.catalog)
    try:
        lock = _chosen_lock(request, catalog)
    except HostError as error:
        return None, [blocker(error.code, error.message, "Name its host with --limit, or leave out --os.")]
    system, gpus = request.os, request.gpus
    if lock:
        settings, system, gpus = lock.over(settings), system or lock.os, gpus or lock.gpus
    if not system:
        raise InputError("say which system the export is for, such as ubuntu20.04 or ubi9", "--os")
    if not settings.asks_for_something:
        raise InputError("nothing is asked for. Pass --rocm, --cuda, --framework, --roles or --lock")
    _refuse_secret_settings(settings)
    if settings.nvidia_modules == "signed":
        raise InputError("signed modules depend on the host's kernel: use apply, or a lock of such a host")
    facts = replace(stated_facts(system, gpus, catalog, container=request.container), kernel=request.kernel)
    packages = lock.packages if lock else {}
    resolution = resolve(settings, facts, catalog, locked=packages)
    stack = with_locked_driver(resolution.stack, packages, catalog)
    if resolution.skipped and not settings.roles:
        return None, [blocker("gpu-unsupported", f"{resolution.skipped}.", "Use that flag instead.")]
    # With no stack, there is nothing that --allow could let through.
    of_lock = lock_findings(stack, packages, HostState(facts, catalog))
    findings = overridden((*resolution.findings, *of_lock), settings.allow if stack.roles else ())
    if any(each.blocks for each in findings):
        return None, findings
    if settings.profile == "driver" and not (stack.roles or settings.roles):
        raise InputError(
            "this would install nothing: a driver needs a host with a kernel, and --gpu", "--profile"
        )
    findings += [
        warning("lock-partial", f"the lock's {role} is left out: that role does not run in this export")
        for role in packages
        if role not in (*stack.roles, *stack.sets)
    ]
    codename = catalog.systems[stack.os].codename if stack.os in catalog.systems else ""
    machine = {"distribution_release": codename} if codename else {}
    known = facts, settings.users or ("@login",), (), request.host.variables
    context = Context(settings, stack, *known, request.tags, lambda: machine)
    conditions = Conditions(
        settings.proxy, settings.no_proxy, spare_repositories="repository-disabled" in settings.allow
    )
    try:
        program = program_for(context, conditions, lock=pinned_part(packages, stack)).superseding()
    except HostError as error:
        return None, [*findings, blocker(error.code, error.message)]
    findings += [_NO_KERNEL] if request.settings.names_the_kernel else []
    findings += [each for role in context.roles() for each in unread_in(role)]
    if facts.manager == "dnf" and any(each.kind == "module" for each in program.calls):
        findings.append(_needs_epel(facts.os.version.partition(".")[0]))
    for where, secret in _secrets(program):
        raise InputError(f"{secret}; {NO_SECRETS}", where)
    return Resolved(context, catalog, program, packages), findings


def _needs_epel(major: str) -> Finding:
    return warning(
        "repository-disabled",
        "The driver needs dkms, which is in EPEL, and a fresh host has no such repository.",
        "Install epel-release first; in user-data, merge a file with `packages: [epel-release]`. On RHEL, "
        f"name https://dl.fedoraproject.org/pub/epel/epel-release-latest-{major}.noarch.rpm instead.",
    )


def _chosen_lock(request: Request, catalog: Catalog) -> HostLock | None:
    locks, name = request.locks, request.host.name
    if not locks:
        return None
    if request.os:
        return choose_lock(locks, name, stated_facts(request.os, request.gpus, catalog), catalog)
    if name in locks:
        return locks[name]
    first = next(iter(locks.values()))
    if any(lock != first for lock in locks.values()):
        raise InputError(f"its hosts differ; name one with --limit: {', '.join(locks)}", "--lock")
    return first


def _refuse_secret_settings(settings: Settings) -> None:
    if settings.signing_key:
        raise InputError(f"signing_key is a private key; {NO_SECRETS}")
    for name in SETTINGS:
        value = getattr(settings, name)
        if isinstance(value, str) and without_credentials(value) != value:
            raise InputError(f"the URL of {name} has a user or a password; {NO_SECRETS}")


def _secrets(program: Program) -> Iterator[tuple[str, str]]:
    transaction = program.transaction
    steps = [each.step for each in program.calls] + [each.step for each in transaction.sets]
    for step, repository in transaction.repositories:
        steps.append(step)
        if any(without_credentials(url) != url for url in (repository.url, repository.key_url)):
            yield step.where, f"the URL of the repository {repository.name} has a user or a password"
    for step in steps:
        if step.secret:
            yield step.where, "this task has no_log"
        elif _PASSWORD_IN_URL.search(repr(step.action)):
            yield step.where, "this task has a URL with a password"
