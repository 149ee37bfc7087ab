"""Locks: the exact packages of a host's stack, as `lock` writes them and as each change records them."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import yaml

from gpuprov.catalog.model import Catalog
from gpuprov.core.errors import HostError, InputError
from gpuprov.core.packages import is_package_name, is_package_version
from gpuprov.core.redact import without_credentials
from gpuprov.core.settings import Settings, flag_of, parse_setting
from gpuprov.core.textfile import read_text
from gpuprov.core.yamlfile import Map, parse_yaml
from gpuprov.facts.model import Facts
from gpuprov.resolve.resolver import resolve
from gpuprov.resolve.survey import survey
from gpuprov.vendors import distribution
from gpuprov.vendors.host import Host
from gpuprov.vendors.stack import Selection, Stack

FORMAT = 1
VERSION_SETTINGS = ("rocm", "amd_driver", "cuda", "cudnn", "nvidia_driver")

_DRIVERS = ("amd_driver", "nvidia_driver")
_PLACES = ("amd_mirror", "nvidia_mirror")
_LISTS = ("trusted_keys", "roles")
_KEYS = ("os", "gpus", "settings", "sources", "packages", "absent", "adopted")
_HEADER = "# The exact packages of a GPU stack. Reproduce them with: gpuprov apply --lock THIS_FILE\n"


@dataclass(frozen=True)
class HostLock:
    os: str
    gpus: tuple[str, ...]
    settings: Mapping[str, Any]
    packages: Mapping[str, Mapping[str, str]]
    """By role, names and versions."""
    sources: Mapping[str, str] = field(default_factory=dict, compare=False)
    """For the reader: the settings decide where packages are fetched from."""
    absent: tuple[str, ...] = ()
    """Roles that the host did not have. Only the lock before a change has any."""
    adopted: tuple[str, ...] = ()
    """Likewise: the packages that someone else had installed, which stay theirs when they come back."""

    def over(self, settings: Settings) -> Settings:
        """The lock decides the versions; a mirror and a kept driver in `settings` win over it."""
        own = [name for name in _PLACES if getattr(settings, name)]
        own += [name for name in _DRIVERS if getattr(settings, name) == "keep"]
        values = {name: value for name, value in self.settings.items() if name not in own}
        lists = {
            name: tuple(dict.fromkeys((*getattr(settings, name), *values.get(name, ())))) for name in _LISTS
        }
        return settings.overlaid(values | lists)


def locked_stack(stack: Stack, packages: Mapping[str, Mapping[str, str]]) -> Stack:
    """The stack with exactly these packages, so that the checks ask for what the lock does."""
    parts: dict[str, Any] = {
        role: replace(part, packages=tuple(f"{name}={v.rpartition(':')[2]}" for name, v in exact.items()))
        for role, exact in packages.items()
        if isinstance(part := getattr(stack, role, None), Selection)
    }
    if theirs := packages.get(distribution.ROLE):
        # The distribution's archive keeps only a package's latest build.
        wanted = tuple(f"{name}={version.rpartition(':')[2]}|*" for name, version in theirs.items())
        parts |= {distribution.ROLE: Selection(packages=wanted), "roles": (*stack.roles, distribution.ROLE)}
    return replace(stack, **parts)


def refuse_versions(flags: Mapping[str, Any]) -> None:
    for name in VERSION_SETTINGS:
        if flags.get(name, "keep") != "keep":
            raise InputError("cannot go with a lock, which decides the versions", flag_of(name))


def lock_of(settings: Settings, facts: Facts, catalog: Catalog) -> HostLock:
    found = survey(facts, catalog)
    places = {name: without_credentials(getattr(settings, name)) for name in _PLACES}
    values = {**found.settings, **places, "trusted_keys": settings.trusted_keys}
    values = {name: value for name, value in values.items() if value}
    stack = resolve(Settings().overlaid(values), facts, catalog).stack
    parts = [part for role in stack.roles if isinstance(part := getattr(stack, role, None), Selection)]
    sources = {source.name: without_credentials(source.url) for part in parts for source in part.sources}
    return HostLock(found.os, _gpu_ids(facts, catalog), values, found.packages, sources)


def lock_before(
    roles: Collection[str],
    changing: Collection[str],
    moving: Collection[str],
    settings: Settings,
    facts: Facts,
    catalog: Catalog,
) -> HostLock:
    """What undoes a change that runs `roles`, and that moves the packages of those in `changing`.

    `moving` names every package that arrives or leaves.
    """
    whole = lock_of(settings, facts, catalog)
    # A driver that the change leaves alone is none of the rollback's business either.
    spared = [role for role in _DRIVERS if role not in changing]
    roles = [role for role in roles if role not in spared]
    values = {
        name: value for name, value in whole.settings.items() if name not in VERSION_SETTINGS or name in roles
    }
    values |= {role: getattr(settings, role) for role in spared}
    values["roles"] = tuple(role for role in values.get("roles", ()) if role in roles)
    if "cuda" in values:
        values.setdefault("cudnn", "none")
    had = {role for role in roles if role in whole.packages or values.get(role) == "kernel"}
    own = {name for record in facts.sets.values() for name in record.packages.keys() - record.adopted}
    packages = {role: whole.packages[role] for role in roles if role in whole.packages}
    theirs = distribution.rocm_packages(Host(facts, catalog))
    if displaced := {name: version for name, version in theirs.items() if name in moving}:
        packages[distribution.ROLE] = displaced
    return replace(
        whole,
        settings={name: value for name, value in values.items() if value},
        packages=packages,
        absent=tuple(role for role in roles if role not in had),
        adopted=tuple(name for role in roles for name in whole.packages.get(role, ()) if name not in own),
    )


def choose_lock(locks: Mapping[str, HostLock], name: str, facts: Facts, catalog: Catalog) -> HostLock:
    """The host's own entry, or else the one entry from a host like it."""
    system, gpus = survey(facts, catalog).os, _gpu_ids(facts, catalog)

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


def _gpu_ids(facts: Facts, catalog: Catalog) -> tuple[str, ...]:
    return tuple(sorted({gpu.pci_id for gpu in survey(facts, catalog).gpus if gpu.pci_id}))


def dump_locks(locks: Mapping[str, HostLock]) -> str:
    def plain(value: Any) -> Any:
        if isinstance(value, Mapping):
            return {key: plain(item) for key, item in value.items()}
        return list(value) if isinstance(value, tuple) else value

    hosts = {
        name: {key: plain(getattr(lock, key)) for key in _KEYS if getattr(lock, key) or key == "packages"}
        for name, lock in locks.items()
    }
    return _HEADER + yaml.safe_dump({"format": FORMAT, "hosts": hosts}, sort_keys=False, width=200)


def load_locks(path: Path) -> dict[str, HostLock]:
    return parse_locks(read_text(path), str(path))


def parse_locks(text: str, file: str) -> dict[str, HostLock]:
    document = parse_yaml(text, file)
    if not isinstance(document, Map) or "format" not in document:
        raise InputError(
            "is not a gpuprov lock: it has no `format`. Write one with `gpuprov lock -o FILE`", file
        )
    if str(document["format"]) != str(FORMAT):
        raise InputError(
            f"has format {document['format']}, and this gpuprov reads format {FORMAT}; upgrade gpuprov",
            document.where("format"),
        )
    document.refuse_unknown(("format", "hosts"))
    hosts = _map(document, "hosts")
    if not hosts:
        raise InputError("the lock has no hosts", document.where("hosts"))
    return {name: _host_lock(_map(hosts, name)) for name in hosts}


def _host_lock(entry: Map) -> HostLock:
    entry.refuse_unknown(_KEYS)
    if not isinstance(entry.get("os"), str) or "packages" not in entry:
        raise InputError("a host's entry needs `os` and `packages`; is the file cut short?", entry.where())
    settings, packages = _map(entry, "settings"), _map(entry, "packages")
    settings.refuse_unknown((*VERSION_SETTINGS, *_PLACES, *_LISTS))
    return HostLock(
        os=entry["os"],
        gpus=_words(entry, "gpus"),
        settings={name: parse_setting(name, value, settings.where(name)) for name, value in settings.items()},
        packages={role: _versions(_map(packages, role)) for role in packages},
        sources={name: str(url) for name, url in _map(entry, "sources").items()},
        absent=_words(entry, "absent"),
        adopted=_words(entry, "adopted"),
    )


def _versions(packages: Map) -> dict[str, str]:
    if not packages:
        raise InputError("expected packages with their versions; is the file cut short?", packages.where())
    for name, version in packages.items():
        if not is_package_name(name) or not (
            isinstance(version, str | int) and is_package_version(str(version))
        ):
            raise InputError(f"{name!r}: {version!r} is not a package with its version", packages.where(name))
    return {name: str(version) for name, version in packages.items()}


def _map(parent: Map, key: str) -> Map:
    value = parent.get(key)
    if value is not None and not isinstance(value, Map):
        raise InputError(f"{key} must be a map", parent.where(key))
    return value or Map(parent.file, parent.lines.get(key, parent.line))


def _words(parent: Map, key: str) -> tuple[str, ...]:
    value = parent.get(key) or []
    if not isinstance(value, list) or not all(isinstance(word, str) for word in value):
        raise InputError(f"{key} must be a list of names", parent.where(key))
    return tuple(value)
