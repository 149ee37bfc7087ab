"""The sets in which `adopt` pins someone else's stack. They are those that `apply` would go on with."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from gpuprov.core.settings import Settings
from gpuprov.resolve.resolver import resolve
from gpuprov.vendors.amd.several import packages_of
from gpuprov.vendors.constraints import as_setting
from gpuprov.vendors.host_state import HostState
from gpuprov.vendors.installed import installed_stack
from gpuprov.vendors.nvidia.toolkit import packages_of_other_toolkits
from gpuprov.vendors.stack import Component, Stack, set_name


def describing_settings(host: HostState) -> dict[str, object]:
    """Those that ask for what the host has, with every release that came from packages."""
    settings = dict(installed_stack(host.facts, host.catalog).settings)
    for role, further in _further_releases(host).items():
        if further and role in settings:
            settings[role] = f"{settings[role]},{as_setting(role, further)}"
    if "," in str(settings.get("cuda", "")) and host.cudnn:
        settings["cudnn"] = "auto"
    return settings


def _further_releases(host: HostState) -> dict[str, Mapping[str, list[str]]]:
    """By role and release, the packages that are not pinned yet. A mixture under plain names is no list."""
    in_use = installed_stack(host.facts, host.catalog).packages.get("cuda", {})
    others = packages_of_other_toolkits(host, in_use).items()
    rocm = host.rocm.releases if host.rocm.versioned else []
    known = (host.in_use("rocm"), *host.pinned_releases("rocm"))
    return {
        "cuda": {key: list(names) for key, names in reversed(list(others)) if names and in_use},
        "rocm": {key: packages_of(host, key) for key in reversed(rocm) if key not in known},
    }


def adoption_stack(host: HostState) -> Stack:
    sets = list(_unpinned_sets(host))
    stack = Stack(
        manager=host.facts.manager,
        roles=("adoption",),
        versions=installed_stack(host.facts, host.catalog).versions,
    )
    return replace(stack, components={"adoption": {each.pin: each for each in sets}} if sets else {})


def _unpinned_sets(host: HostState) -> Iterator[Component]:
    found = installed_stack(host.facts, host.catalog)
    resolved = resolve(Settings().overlaid(found.settings), host.facts, host.catalog).stack.sets
    taken = {name for record in host.facts.sets.values() for name in record.packages}
    for role, further in _further_releases(host).items():
        for key, names in further.items():
            yield Component(pin=set_name(role, key), release=key, members=tuple(sorted(set(names) - taken)))
            taken.update(names)
    for role, exact in found.packages.items():
        follows_kernel = role == "nvidia_driver" and host.nvidia_driver.follows_kernel
        is_recorded = role in host.facts.sets and (host.is_pinned(role) or host.facts.sets[role].tree)
        if not (follows_kernel or is_recorded) and (members := sorted(exact.keys() - taken)):
            label = (
                resolved[role].release
                if role in resolved
                else host.in_use(role)
                if role in ("rocm", "cuda")
                else "kept"
            )
            yield Component(pin=role, release=label, members=tuple(members))
