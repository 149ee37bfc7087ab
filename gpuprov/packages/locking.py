"""Makes a lock from a host's facts, and applies one to a host's stack."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from gpuprov.catalog.model import Catalog
from gpuprov.catalog.span import without_epoch
from gpuprov.core.errors import HostError
from gpuprov.core.findings import Finding, blocker, warning
from gpuprov.core.redact import without_credentials
from gpuprov.core.settings import Settings
from gpuprov.core.wording import listed
from gpuprov.facts.model import Facts
from gpuprov.packages.lockfile import DRIVER_SETTINGS, MIRROR_SETTINGS, VERSION_SETTINGS, HostLock
from gpuprov.resolve.resolver import resolve
from gpuprov.vendors import distribution
from gpuprov.vendors.amd.package_names import uncovered_families
from gpuprov.vendors.host_state import HostState
from gpuprov.vendors.installed import installed_stack
from gpuprov.vendors.nvidia.driver_packages import PRECOMPILED, with_locked_driver
from gpuprov.vendors.nvidia.toolkit import OTHERS, packages_of_other_toolkits
from gpuprov.vendors.stack import Component, Stack


def locked_stack(stack: Stack, packages: Mapping[str, Mapping[str, str]], catalog: Catalog) -> Stack:
    """The stack with exactly these packages, so that the checks ask for what the lock does."""
    stack = stack.with_further(
        (role, replace(one, packages=tuple(f"{n}={without_epoch(v)}" for n, v in exact.items())))
        for role, releases in stack.components.items()
        for one in releases.values()
        if (exact := packages.get(one.pin or role))
    )
    if theirs := packages.get(distribution.ROLE):
        # The distribution's archive keeps only a package's latest build.
        wanted = tuple(f"{name}={without_epoch(version)}|*" for name, version in theirs.items())
        stack = stack.with_components(**{distribution.ROLE: Component(packages=wanted)})
        stack = replace(stack, roles=(*stack.roles, distribution.ROLE))
    return with_locked_driver(stack, packages, catalog)


def pinned_part(packages: Mapping[str, Mapping[str, str]], stack: Stack) -> dict[str, Mapping[str, str]]:
    """A lock's packages, without those that `stack` installs unpinned."""
    unpinned = {role for role, component in stack.defaults.items() if component.release == PRECOMPILED}
    return {role: exact for role, exact in packages.items() if role not in unpinned}


def lock_findings(stack: Stack, packages: Mapping[str, Mapping[str, str]], host: HostState) -> list[Finding]:
    """A ROCm that was locked on a host with other cards may lack libraries for this host's."""
    return [
        blocker("lock-mismatch", f"the lock's ROCm {release.name} has no libraries for {listed(families)}")
        for toolkit in stack.releases("rocm")
        if (release := host.catalog.rocm_release(toolkit.release))
        and (families := uncovered_families(host, release, packages.get(toolkit.pin or "rocm", ())))
    ]


def lock_of(settings: Settings, facts: Facts, catalog: Catalog) -> HostLock:
    found = installed_stack(facts, catalog)
    mirrors = {name: without_credentials(getattr(settings, name)) for name in MIRROR_SETTINGS}
    values = {**found.settings, **mirrors, "trusted_keys": settings.trusted_keys}
    values = {name: value for name, value in values.items() if value}
    stack = resolve(Settings().overlaid(values), facts, catalog).stack
    parts = stack.sets.values()
    sources = {source.name: without_credentials(source.url) for part in parts for source in part.sources}
    return HostLock(found.os, gpu_ids(facts, catalog), values, found.packages, sources)


def with_other_toolkits(lock: HostLock, host: HostState) -> tuple[HostLock, list[Finding]]:
    """Adds the CUDA toolkits that are not in use. No change moves them, so a rollback needs none."""
    others = packages_of_other_toolkits(host, {name for role in lock.packages.values() for name in role})
    exact = {name: version for packages in others.values() for name, version in packages.items()}
    if exact:
        lock = replace(lock, packages={**lock.packages, OTHERS: exact})
    if left_out := [release for release, packages in others.items() if not packages]:
        message = f"CUDA {listed(left_out)} is left out: it came from no package, or the catalog lacks it"
        return lock, [warning("lock-partial", message)]
    return lock, []


def lock_before(
    roles: Collection[str],
    changing: Collection[str],
    moving: Collection[str],
    settings: Settings,
    facts: Facts,
    catalog: Catalog,
) -> HostLock:
    """The lock that a rollback of a change restores.

    The change runs `roles`, alters the packages of the roles in `changing`, and installs or removes the
    packages in `moving`.
    """
    whole = lock_of(settings, facts, catalog)
    # A rollback must not touch a driver that the change left alone.
    spared = [role for role in DRIVER_SETTINGS if role not in changing]
    beside = [name for name in whole.packages if name.partition("-")[0] in roles]
    roles = [role for role in dict.fromkeys((*roles, *beside)) if role not in spared]
    values = {
        name: value for name, value in whole.settings.items() if name not in VERSION_SETTINGS or name in roles
    }
    values |= {role: getattr(settings, role) for role in spared}
    if "amd_driver" in spared and "rocm" not in values:
        values["amd_driver"] = "keep"
    values["roles"] = tuple(role for role in values.get("roles", ()) if role in roles)
    if "cuda" in values:
        values.setdefault("cudnn", "none")
    had = {role for role in roles if role in whole.packages or values.get(role) == "kernel"}
    own = {name for record in facts.sets.values() for name in record.own}
    installed = [role for role in roles if role not in facts.sets or not facts.sets[role].tree]
    packages = {role: whole.packages[role] for role in roles if role in whole.packages}
    theirs = distribution.rocm_packages(HostState(facts, catalog))
    if displaced := {name: version for name, version in theirs.items() if name in moving}:
        packages[distribution.ROLE] = displaced
    return replace(
        whole,
        settings={name: value for name, value in values.items() if value},
        packages=packages,
        absent=tuple(role for role in roles if role not in had),
        adopted=tuple(name for role in installed for name in whole.packages.get(role, ()) if name not in own),
    )


def earliest_of(locks: Sequence[HostLock]) -> HostLock:
    """The stack before the first of some changes, from the lock before each, oldest first.

    Each lock has only the sets that its change dealt with, so a set is taken from the first that has it.
    """
    first: dict[str, HostLock] = {}
    for lock in locks:
        in_tree = [name for name in DRIVER_SETTINGS if lock.settings.get(name) == "kernel"]
        first = dict.fromkeys((*lock.packages, *lock.absent, *in_tree), lock) | first
    settings = {name: value for lock in reversed(locks) for name, value in lock.settings.items()}
    settings |= {name: lock.settings.get(name) for name, lock in first.items() if name in VERSION_SETTINGS}
    packages = {name: lock.packages[name] for name, lock in first.items() if name in lock.packages}
    settings["roles"] = tuple(name for name, lock in first.items() if name in lock.settings.get("roles", ()))
    if settings.get("cuda") and not settings.get("cudnn"):
        settings["cudnn"] = "none"
    if "amd_driver" not in first:
        settings["amd_driver"] = "keep"
    return replace(
        locks[0],
        settings={name: value for name, value in settings.items() if value},
        packages=packages,
        absent=tuple(name for name, lock in first.items() if name in lock.absent),
        adopted=tuple(
            name for role, exact in packages.items() for name in exact if name in first[role].adopted
        ),
    )


def choose_lock(locks: Mapping[str, HostLock], name: str, facts: Facts, catalog: Catalog) -> HostLock:
    """The host's own entry, or else the one entry from a host like it."""
    system, gpus = installed_stack(facts, catalog).os, gpu_ids(facts, catalog)

    def platform(key: str) -> str:
        return catalog.systems[key].platform if key in catalog.systems else key

    fitting = {host: lock for host, lock in locks.items() if platform(lock.os) == platform(system)}
    if name in fitting:
        return fitting[name]
    if not fitting:
        written = ", ".join(sorted({lock.os for lock in locks.values()}))
        raise HostError("lock-mismatch", f"the lock is for {written}, and this is {system}")
    makers = {pci_id[:4] for pci_id in gpus}
    candidates = (
        {host: lock for host, lock in fitting.items() if lock.gpus == gpus}
        or {host: lock for host, lock in fitting.items() if {pci_id[:4] for pci_id in lock.gpus} == makers}
        or {host: lock for host, lock in fitting.items() if not (gpus and lock.gpus)}
    )
    if not candidates:
        raise HostError("lock-mismatch", f"the lock's entries for {system} are for another maker's GPUs")
    first = next(iter(candidates.values()))
    if any(lock.packages != first.packages for lock in candidates.values()):
        raise HostError(
            "lock-mismatch", f"the lock's entries for {', '.join(candidates)} differ, and each would suit"
        )
    return first


def gpu_ids(facts: Facts, catalog: Catalog) -> tuple[str, ...]:
    return tuple(sorted({gpu.pci_id for gpu in installed_stack(facts, catalog).gpus if gpu.pci_id}))
