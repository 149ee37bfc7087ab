"""Checks the settings against the catalog, and turns them into demands on each vendor's stack."""

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from gpuprov.catalog.model import Catalog
from gpuprov.catalog.span import begins_with, leading, numbers
from gpuprov.core.errors import InputError, suggest
from gpuprov.core.settings import Settings
from gpuprov.core.wording import runs
from gpuprov.resolve.frameworks import builds_of
from gpuprov.vendors.demands import DRIVERS, TITLES, VENDORS, Demands, Wish
from gpuprov.vendors.hardware import distinct
from gpuprov.vendors.host import Host

CUDA_EXTRAS = ("nccl", "nvidia_container_toolkit")


def check_settings(settings: Settings, catalog: Catalog, where: Mapping[str, str]) -> None:
    """Raises for what is wrong whatever the host. `where` gives the place of each setting."""
    checks: dict[str, Callable[[], object]] = {
        "rocm": lambda: _rocm_version(settings.rocm, catalog),
        "cuda": lambda: _cuda_version(settings.cuda, catalog),
        "cudnn": lambda: _check_cudnn(settings.cudnn, catalog),
        "nvidia_driver": lambda: _check_branch(settings.nvidia_driver, catalog),
        "framework": lambda: _wishes(settings, catalog),
        "venv": lambda: _check_venv(settings, catalog),
        "roles_path": lambda: _check_roles_path(settings.roles_path),
    }
    for name, check in checks.items():
        try:
            check()
        except InputError as error:
            raise InputError(error.message, where.get(name, "")) from None


def _no_such(title: str, version: str, known: list[str]) -> InputError:
    series = [name for name in known if begins_with(name, leading(version, 2))]
    below = [name for name in known if numbers(name) < numbers(version)]
    near = series or [*below[-1:], *known[len(below) : len(below) + 1]]
    return InputError(
        f"there is no {title} {version} in the catalog. Did you mean {' or '.join(near)}? "
        f"It has {known[0]} to {known[-1]}; a newer one can be added with --catalog."
    )


def _rocm_version(version: str, catalog: Catalog) -> str:
    """The catalog's key for a release."""
    if version in ("", "auto"):
        return version
    key = f"{version}.0" if version.count(".") == 1 else version
    if key not in catalog.rocm:
        names = [row.name for row in catalog.rocm.values()]
        if major := [name for name in names if "." not in version and begins_with(name, version)]:
            raise InputError(
                f"ROCm {version} is no single release. Name one of {runs(major, names)}, or auto."
            )
        raise _no_such("ROCm", version, names)
    return key


def _cuda_version(version: str, catalog: Catalog) -> str:
    """The catalog's key for a toolkit, or a major version."""
    if version in ("", "auto") or any(version in (row.key, row.major) for row in catalog.cuda.values()):
        return version
    row = catalog.cuda.get(leading(version, 2))
    if not row:
        raise _no_such("CUDA", version, list(catalog.cuda))
    if version != row.update:
        last = f" ({row.update})" if row.update else ""
        raise InputError(
            f"CUDA {version} cannot be pinned: NVIDIA's packages always bring a toolkit's last update{last}. "
            f"Ask for {row.key}."
        )
    return row.key


def _check_cudnn(version: str, catalog: Catalog) -> None:
    majors = list(dict.fromkeys(leading(build.version, 1) for build in catalog.cudnn.values()))
    if version not in ("auto", "none") and leading(version, 1) not in majors:
        raise InputError(f"there is no cuDNN {version} in the catalog, which has cuDNN {', '.join(majors)}.")


def _check_branch(version: str, catalog: Catalog) -> None:
    if version not in ("auto", "keep") and leading(version, 1) not in catalog.branches:
        raise _no_such("NVIDIA driver", version, list(catalog.branches))


def _check_venv(settings: Settings, catalog: Catalog) -> None:
    wishes = _wishes(settings, catalog)
    if settings.venv and wishes and not any(wish.framework.module for wish in wishes):
        raise InputError(f"{wishes[0].framework.title} has no wheel to install in a venv; leave venv out.")


def _check_roles_path(directories: tuple[str, ...]) -> None:
    for directory in directories:
        if not os.path.isdir(os.path.expanduser(directory)):  # noqa: PTH111, PTH112 - pathlib's may raise
            raise InputError(f"the roles path {directory!r} is not a directory")


def _wishes(settings: Settings, catalog: Catalog) -> tuple[Wish, ...]:
    wishes: dict[str, Wish] = {}
    for text in settings.framework:
        name, _, version = text.partition("==")
        framework = catalog.framework(name)
        if not framework:
            known = ", ".join(catalog.frameworks)
            raise InputError(
                f"there is no framework {name!r}.{suggest(name, catalog.frameworks)} Known: {known}."
            )
        wish = Wish(framework, version)
        if not any(builds_of(wish, toolkit, catalog) for toolkit in TITLES):
            builds = [b for toolkit in TITLES for b in builds_of(Wish(framework), toolkit, catalog)]
            if not builds:
                raise InputError(f"the catalog has no build of {framework.title}.")
            raise _no_such(framework.title, version, sorted({build.version for build in builds}, key=numbers))
        if wishes.setdefault(framework.module or framework.key, wish) != wish:
            raise InputError(
                f"{wishes[framework.module or framework.key]} and {wish} are both asked for; keep one."
            )
    return tuple(wishes.values())


@dataclass(frozen=True)
class Request:
    demands: tuple[Demands, ...]
    """At most one for each vendor. An empty `version` asks for the driver alone."""
    passed_over: tuple[str, ...]
    """The toolkits that were asked for, but whose vendor has no GPU among those of the host."""


def read_request(
    settings: Settings, host: Host, update: bool = False, remove: frozenset[str] = frozenset()
) -> Request:
    catalog = host.catalog
    wishes = _wishes(settings, catalog)
    versions = {"rocm": _rocm_version(settings.rocm, catalog), "cuda": _cuda_version(settings.cuda, catalog)}
    drivers = {"rocm": settings.amd_driver, "cuda": settings.nvidia_driver}
    _check_branch(settings.nvidia_driver, catalog)
    if not any(versions.values()):
        versions |= dict.fromkeys(_implied(settings, wishes, host), "auto")
    if remove:
        # A driver setting that is left over from the inventory must not make a removal install anything.
        drivers["rocm"] = drivers["rocm"] if versions["rocm"] else ""
        drivers["cuda"] = drivers["cuda"] if versions["cuda"] or host.nvidia_driver.packaged else ""
    if not versions["rocm"] and drivers["rocm"] in ("kernel", "dkms") and host.rocm.releases:
        versions["rocm"] = "auto"
    if not versions["cuda"] and host.cuda and set(settings.roles) & set(CUDA_EXTRAS):
        versions["cuda"] = "auto"
    versions = {toolkit: "" if toolkit in remove else version for toolkit, version in versions.items()}
    drivers = {toolkit: "" if DRIVERS[toolkit] in remove else driver for toolkit, driver in drivers.items()}
    asked = [t for t in TITLES if versions[t] or drivers[t] not in ("", "auto", "keep")]
    active = [toolkit for toolkit in asked if host.may_take(VENDORS[toolkit])]
    homes = {wish: _home(wish, [t for t in active if versions[t]], catalog) for wish in wishes}
    demands = tuple(
        Demands(
            host=host,
            toolkit=toolkit,
            version=versions[toolkit],
            system=host.system,
            gpus=distinct(host.gpus_of(VENDORS[toolkit])),
            wishes=tuple(wish for wish in wishes if homes[wish] == toolkit),
            cudnn="none" if "cudnn" in remove else settings.cudnn if toolkit == "cuda" else "auto",
            driver=drivers[toolkit],
            pythons=_pythons(host) if settings.venv and toolkit in homes.values() else (),
            update=update,
        )
        for toolkit in active
    )
    return Request(demands, tuple(toolkit for toolkit in asked if toolkit not in active))


def _implied(settings: Settings, wishes: tuple[Wish, ...], host: Host) -> set[str]:
    """The toolkits that a framework or a cuDNN asks for when none is named."""
    present = [toolkit for toolkit in TITLES if host.gpus_of(VENDORS[toolkit])]
    if not present:
        present = ["rocm"] if host.rocm.releases and not host.cuda else list(TITLES)
    implied = {_home(wish, present, host.catalog) for wish in wishes}
    return implied | ({"cuda"} if settings.cudnn not in ("auto", "none") else set())


def _home(wish: Wish, toolkits: list[str], catalog: Catalog) -> str:
    """The stack that a framework is to run on. One environment holds one build, so CUDA wins a tie."""
    return next(iter([t for t in reversed(toolkits) if builds_of(wish, t, catalog)] or toolkits), "")


def _pythons(host: Host) -> tuple[str, ...]:
    if host.facts.venv_python:
        return (leading(host.facts.venv_python, 2),)
    return tuple(dict.fromkeys([*host.facts.pythons, *(host.system.pythons if host.system else ())]))
