"""The lock format, which `lock` writes and each change records: the exact packages of hosts' stacks."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml

from gpuprov.core.errors import InputError
from gpuprov.core.packages import is_package_name, is_package_version
from gpuprov.core.settings import Settings, flag_of, parse_setting
from gpuprov.core.textfile import read_text
from gpuprov.core.yamlfile import Map, parse_yaml

FORMAT = 1
VERSION_SETTINGS = ("rocm", "amd_driver", "cuda", "cudnn", "nvidia_driver")

DRIVER_SETTINGS = ("amd_driver", "nvidia_driver")
MIRROR_SETTINGS = ("amd_mirror", "nvidia_mirror")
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
    """Only informative: the settings decide where packages are fetched from."""
    absent: tuple[str, ...] = ()
    """In the lock before a change: the roles that the host did not have."""
    adopted: tuple[str, ...] = ()
    """In the lock before a change: the packages that someone else installed, and that stay adopted."""

    def over(self, settings: Settings) -> Settings:
        """The lock decides the versions; a mirror and a kept driver in `settings` win over it."""
        own = [name for name in MIRROR_SETTINGS if getattr(settings, name)]
        own += [name for name in DRIVER_SETTINGS if getattr(settings, name) == "keep"]
        values = {name: value for name, value in self.settings.items() if name not in own}
        lists = {
            name: tuple(dict.fromkeys((*getattr(settings, name), *values.get(name, ())))) for name in _LISTS
        }
        return settings.overlaid({"profile": "full"} | values | lists)


def refuse_versions(flags: Mapping[str, Any]) -> None:
    for name in (*VERSION_SETTINGS, "profile"):
        if flags.get(name, "keep") != "keep":
            raise InputError("cannot go with a lock, which decides the versions", flag_of(name))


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
    settings.refuse_unknown((*VERSION_SETTINGS, *MIRROR_SETTINGS, *_LISTS))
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
