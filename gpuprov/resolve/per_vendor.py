"""Turns the settings into the constraints on each vendor's stack."""

from collections.abc import Collection
from dataclasses import dataclass

from gpuprov.catalog.model import Catalog
from gpuprov.catalog.span import leading
from gpuprov.core.settings import Settings
from gpuprov.resolve.frameworks import builds_of
from gpuprov.resolve.validate import check_branch, framework_specs, releases_in
from gpuprov.vendors.constraints import DRIVERS, TITLES, VENDORS, Constraints, FrameworkSpec
from gpuprov.vendors.hardware import distinct
from gpuprov.vendors.host_state import HostState
from gpuprov.vendors.stack import CONTAINER_TOOLKIT, CUDA_EXTRAS


@dataclass(frozen=True)
class VendorConstraints:
    active: tuple[Constraints, ...]
    """At most one for each vendor. An empty `version` asks for the driver alone."""
    skipped: tuple[str, ...]
    """The toolkits that were asked for, but whose vendor has no GPU among those of the host."""


def constraints_per_vendor(
    settings: Settings,
    host: HostState,
    update: bool = False,
    remove: frozenset[str] = frozenset(),
    locked: Collection[str] = (),
) -> VendorConstraints:
    catalog = host.catalog
    frameworks = framework_specs(settings, catalog)
    lists = {toolkit: releases_in(toolkit, getattr(settings, toolkit), catalog) for toolkit in TITLES}
    versions = {toolkit: keys[0] for toolkit, keys in lists.items()}
    drivers = {"rocm": settings.amd_driver, "cuda": settings.nvidia_driver}
    check_branch(settings.nvidia_driver, catalog)
    if not any(versions.values()):
        versions |= dict.fromkeys(_implied(settings, frameworks, host), "auto")
    if remove:
        # A driver setting that is left over from the inventory must not make a removal install anything.
        drivers["rocm"] = drivers["rocm"] if versions["rocm"] or "amd_driver" in locked else ""
        wanted = versions["cuda"] or host.nvidia_driver.packaged or "nvidia_driver" in locked
        drivers["cuda"] = drivers["cuda"] if wanted else ""
    if not versions["rocm"] and drivers["rocm"] in ("kernel", "dkms") and host.rocm.releases:
        versions["rocm"] = "auto"
    if not versions["cuda"] and host.cuda and set(settings.roles) & set(CUDA_EXTRAS):
        versions["cuda"] = "auto"
    versions = {toolkit: "" if toolkit in remove else version for toolkit, version in versions.items()}
    drivers = {toolkit: "" if DRIVERS[toolkit] in remove else driver for toolkit, driver in drivers.items()}
    named = {toolkit for toolkit in TITLES if drivers[toolkit] not in ("", "auto", "keep")}
    named |= {"cuda"} if CONTAINER_TOOLKIT in set(settings.roles) - remove else set()
    asked = [toolkit for toolkit in TITLES if versions[toolkit] or toolkit in named]
    active = [toolkit for toolkit in asked if host.may_take(VENDORS[toolkit])]
    toolkit_of = {
        spec: _toolkit_for(spec, [t for t in active if versions[t]], catalog) for spec in frameworks
    }
    without_cudnn = "cudnn" in remove or settings.profile == "driver"
    constraints = tuple(
        Constraints(
            host=host,
            toolkit=toolkit,
            version=versions[toolkit],
            releases=_several(host, toolkit, versions[toolkit], lists[toolkit]),
            system=host.system,
            gpus=distinct(host.gpus_of(VENDORS[toolkit])),
            frameworks=tuple(spec for spec in frameworks if toolkit_of[spec] == toolkit),
            cudnn="none" if without_cudnn else settings.cudnn if toolkit == "cuda" else "auto",
            driver=drivers[toolkit],
            modules=_modules(settings),
            pythons=_pythons(host) if settings.venv and toolkit in toolkit_of.values() else (),
            profile=settings.profile,
            update=update,
        )
        for toolkit in active
    )
    return VendorConstraints(constraints, tuple(toolkit for toolkit in asked if toolkit not in active))


def _several(host: HostState, toolkit: str, version: str, asked: tuple[str, ...]) -> tuple[str, ...]:
    """The releases to install side by side. `auto` only picks the default, and keeps all pinned ones."""
    pinned = (key for key in host.pinned_releases(toolkit) if host.catalog.release(toolkit, key))
    keys = tuple(pinned) if version == "auto" else asked if version else ()
    return keys if len(keys) > 1 else ()


def _modules(settings: Settings) -> str:
    """A signing key or `--allow secure-boot` means DKMS, so `auto` must not choose signed modules."""
    wants_dkms = settings.signing_key or "secure-boot" in settings.allow
    return "keep" if settings.nvidia_modules == "auto" and wants_dkms else settings.nvidia_modules


def _implied(settings: Settings, frameworks: tuple[FrameworkSpec, ...], host: HostState) -> set[str]:
    """The toolkits that a framework, a cuDNN or the profile `driver` asks for when none is named."""
    present = [toolkit for toolkit in TITLES if host.gpus_of(VENDORS[toolkit])]
    if not present:
        present = ["rocm"] if host.rocm.releases and not host.cuda else list(TITLES)
    implied = {_toolkit_for(spec, present, host.catalog) for spec in frameworks}
    if settings.profile == "driver" and not implied:
        named = {t for t in TITLES if getattr(settings, DRIVERS[t]) not in ("auto", "keep")}
        implied = named or set(present)
    return implied | ({"cuda"} if settings.cudnn not in ("auto", "none") else set())


def _toolkit_for(spec: FrameworkSpec, toolkits: list[str], catalog: Catalog) -> str:
    """The toolkit that a framework is to run on. A venv holds only one build of it, so CUDA wins a tie."""
    return next(iter([t for t in reversed(toolkits) if builds_of(spec, t, catalog)] or toolkits), "")


def _pythons(host: HostState) -> tuple[str, ...]:
    if host.facts.venv_python:
        return (leading(host.facts.venv_python, 2),)
    return tuple(dict.fromkeys([*host.facts.pythons, *(host.system.pythons if host.system else ())]))
