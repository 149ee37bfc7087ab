"""What a request, and then its bundle, asks of one host."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from gpuprov.core.errors import InputError
from gpuprov.core.packages import is_package_name, is_package_version
from gpuprov.core.redact import without_credentials
from gpuprov.core.settings import SETTINGS, Settings, parse_setting

STACK_SETTINGS = (
    "rocm",
    "cuda",
    "cudnn",
    "profile",
    "container_runtime",
    "amd_driver",
    "nvidia_driver",
    "nvidia_modules",
    "framework",
    "venv",
    "roles",
    "upgrade_kernel",
    "hold_kernel",
)
"""The settings that say what is installed."""
SOURCE_SETTINGS = ("amd_mirror", "nvidia_mirror", "pip_mirror")
"""Bundled files are looked up by URL. `trusted_keys` is left out, or a bundle could vouch for itself."""

# These overrides can harm other software or jobs on the host, so only the user who applies may give them.
_NEVER_ALLOWED = ("foreign-removal", "package-held", "disk-space", "read-only", "gpu-busy", "slurm-busy")


@dataclass(frozen=True)
class Order:
    os: str = ""
    gpus: tuple[str, ...] = ()
    stack: dict[str, str] = field(default_factory=dict)
    """Only informative."""
    settings: dict[str, Any] = field(default_factory=dict)
    lock: dict[str, dict[str, str]] = field(default_factory=dict)
    update: bool = False

    @property
    def asks_for_something(self) -> bool:
        return bool(self.settings or self.lock)

    def check(self, where: str) -> None:
        if unknown := self.settings.keys() - {*STACK_SETTINGS, *SOURCE_SETTINGS, "allow"}:
            raise InputError(f"a bundle may not set {', '.join(sorted(unknown))}", where)
        for name, value in self.settings.items():
            parse_setting(name, value, where)
        for packages in self.lock.values():
            for name, version in packages.items():
                if not (is_package_name(name) and is_package_version(version)):
                    raise InputError(f"{name!r}: {version!r} is not a package with its version", where)

    def value_of(self, name: str) -> Any:
        return parse_setting(name, self.settings.get(name))

    def over(self, settings: Settings) -> Settings:
        allow = tuple(dict.fromkeys((*settings.allow, *_harmless(self.value_of("allow")))))
        return settings.overlaid(
            {name: self.value_of(name) for name in (*STACK_SETTINGS, *SOURCE_SETTINGS)} | {"allow": allow}
        )


def carried(settings: Settings) -> dict[str, Any]:
    values = {name: getattr(settings, name) for name in STACK_SETTINGS}
    values |= {name: without_credentials(getattr(settings, name)) for name in SOURCE_SETTINGS}
    values["allow"] = _harmless(settings.allow)
    return {name: value for name, value in values.items() if value != SETTINGS[name].default}


def _harmless(codes: Iterable[str]) -> tuple[str, ...]:
    return tuple(code for code in codes if code not in _NEVER_ALLOWED)
