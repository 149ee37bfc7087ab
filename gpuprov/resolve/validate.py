"""Checks the settings against the catalog, and spells their versions as the catalog does."""

import os
from collections.abc import Callable, Mapping

from gpuprov.catalog.model import Catalog
from gpuprov.catalog.span import begins_with, leading, numbers
from gpuprov.core.errors import InputError, suggest
from gpuprov.core.settings import Settings
from gpuprov.core.signing import load_pair
from gpuprov.core.wording import runs
from gpuprov.resolve.frameworks import builds_of
from gpuprov.vendors.constraints import TITLES, FrameworkSpec


def check_settings(settings: Settings, catalog: Catalog, where: Mapping[str, str]) -> None:
    """Raises for what is wrong whatever the host. `where` gives the place of each setting."""
    checks: dict[str, Callable[[], object]] = {
        "rocm": lambda: releases_in("rocm", settings.rocm, catalog),
        "cuda": lambda: releases_in("cuda", settings.cuda, catalog),
        "cudnn": lambda: _check_cudnn(settings.cudnn, catalog),
        "nvidia_driver": lambda: check_branch(settings.nvidia_driver, catalog),
        "framework": lambda: framework_specs(settings, catalog),
        "venv": lambda: _check_venv(settings, catalog),
        "roles_path": lambda: _check_roles_path(settings.roles_path),
    }
    if settings.signing_key or settings.signing_certificate:
        load_pair(settings.signing_key, settings.signing_certificate)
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


def releases_in(toolkit: str, setting: str, catalog: Catalog) -> tuple[str, ...]:
    """The catalog's keys for the setting `rocm` or `cuda`. A single one may also be open, or empty."""
    spell, versions = rocm_version if toolkit == "rocm" else cuda_version, setting.split(",")
    keys = [spell(version, catalog) for version in versions]
    for version, key in zip(versions, keys, strict=True) if len(keys) > 1 else ():
        if not catalog.release(toolkit, key):
            raise InputError(f"{TITLES[toolkit]} {version} is no single release, as each in a list must be.")
        if (first := versions[keys.index(key)]) != version:
            raise InputError(f"{first} and {version} are one release of {TITLES[toolkit]}; keep one.")
    return tuple(keys)


def rocm_version(version: str, catalog: Catalog) -> str:
    """The catalog's key for a release."""
    if version in ("", "auto"):
        return version
    key = f"{version}.0" if version.count(".") == 1 else version
    if not catalog.rocm_release(key):
        names = [row.name for row in catalog.rocm.values()]
        if major := [name for name in names if "." not in version and begins_with(name, version)]:
            raise InputError(
                f"ROCm {version} is no single release. Name one of {runs(major, names)}, or auto."
            )
        raise _no_such("ROCm", version, names)
    return key


def cuda_version(version: str, catalog: Catalog) -> str:
    """The catalog's key for a toolkit, or a major version. Patches are checked against the index later."""
    if version in ("", "auto") or any(version in (row.key, row.major) for row in catalog.cuda.values()):
        return version
    row = catalog.cuda.get(leading(version, 2))
    if not row:
        raise _no_such("CUDA", version, list(catalog.cuda))
    if version.count(".") != 2:
        raise InputError(f"CUDA {version} is no release. Ask for {row.key}, or a patch such as {row.key}.1.")
    return row.key


def _check_cudnn(version: str, catalog: Catalog) -> None:
    majors = list(dict.fromkeys(leading(build.version, 1) for build in catalog.cudnn.values()))
    if version not in ("auto", "none") and leading(version, 1) not in majors:
        raise InputError(f"there is no cuDNN {version} in the catalog, which has cuDNN {', '.join(majors)}.")


def check_branch(version: str, catalog: Catalog) -> None:
    if version not in ("auto", "keep") and leading(version, 1) not in catalog.branches:
        raise _no_such("NVIDIA driver", version, list(catalog.branches))


def _check_venv(settings: Settings, catalog: Catalog) -> None:
    frameworks = framework_specs(settings, catalog)
    if settings.venv and frameworks and not any(spec.framework.module for spec in frameworks):
        raise InputError(
            f"{frameworks[0].framework.title} has no wheel to install in a venv; leave venv out."
        )


def _check_roles_path(directories: tuple[str, ...]) -> None:
    for directory in directories:
        if not os.path.isdir(os.path.expanduser(directory)):  # noqa: PTH111, PTH112 - Path.expanduser may raise
            raise InputError(f"the roles path {directory!r} is not a directory")


def framework_specs(settings: Settings, catalog: Catalog) -> tuple[FrameworkSpec, ...]:
    frameworks: dict[str, FrameworkSpec] = {}
    for text in settings.framework:
        name, _, version = text.partition("==")
        framework = catalog.framework(name)
        if not framework:
            known = ", ".join(catalog.frameworks)
            raise InputError(
                f"there is no framework {name!r}.{suggest(name, catalog.frameworks)} Known: {known}."
            )
        spec = FrameworkSpec(framework, version)
        if not any(builds_of(spec, toolkit, catalog) for toolkit in TITLES):
            builds = [b for toolkit in TITLES for b in builds_of(FrameworkSpec(framework), toolkit, catalog)]
            if not builds:
                raise InputError(f"the catalog has no build of {framework.title}.")
            raise _no_such(framework.title, version, sorted({build.version for build in builds}, key=numbers))
        if frameworks.setdefault(framework.module or framework.key, spec) != spec:
            raise InputError(
                f"{frameworks[framework.module or framework.key]} and {spec} are both asked for; keep one."
            )
    return tuple(frameworks.values())
