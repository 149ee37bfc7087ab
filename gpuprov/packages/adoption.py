"""The sets in which `adopt` pins someone else's stack. They match the sets that `apply` would use."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from gpuprov.core.settings import Settings
from gpuprov.facts.model import Facts
from gpuprov.packages.rules import Rules
from gpuprov.packages.versions import upstream
from gpuprov.resolve.resolver import resolve
from gpuprov.vendors.constraints import TITLES
from gpuprov.vendors.host_state import HostState
from gpuprov.vendors.installed import installed_stack
from gpuprov.vendors.nvidia.toolkit import packages_of_other_toolkits
from gpuprov.vendors.stack import Component, Stack, set_name


def describing_settings(host: HostState) -> dict[str, object]:
    """The settings that ask for the host's present stack, with every release that came from packages."""
    settings = dict(installed_stack(host.facts, host.catalog).settings)
    if further := _further_toolkits(host):
        settings["cuda"] = ",".join([str(settings["cuda"]), *further])
    if "," in str(settings.get("cuda", "")) and host.cudnn:
        settings["cudnn"] = "auto"
    return settings


def _further_toolkits(host: HostState) -> dict[str, Mapping[str, str]]:
    """The packages of each CUDA toolkit that is neither in use nor pinned, newest first."""
    in_use = installed_stack(host.facts, host.catalog).packages.get("cuda", {})
    others = packages_of_other_toolkits(host, in_use)
    return {key: others[key] for key in reversed(others) if others[key] and in_use}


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
    for key, names in _further_toolkits(host).items():
        yield Component(pin=set_name("cuda", key), release=key, members=tuple(sorted(names.keys() - taken)))
        taken.update(names)
    for role, exact in found.packages.items():
        follows_kernel = role == "nvidia_driver" and host.nvidia_driver.follows_kernel
        is_recorded = role in host.facts.sets and (host.is_pinned(role) or host.facts.sets[role].tree)
        if not (follows_kernel or is_recorded) and (members := sorted(exact.keys() - taken)):
            own = host.in_use(role) if role in TITLES else role.partition("-")[2]
            label = resolved[role].release if role in resolved else own or "kept"
            yield Component(pin=role, release=label, members=tuple(members))


def lockstep_moves(rules: Rules, facts: Facts) -> Iterator[str]:
    """Installed members of a lockstep set whose version differs from the set's. A solve moves them."""
    for owner, spec in rules.requirements():
        if rules.in_lockstep(owner, spec) and spec.name in facts.packages:
            version = upstream(facts.packages[spec.name].version)
            others = (name for name, one in facts.packages.items() if upstream(one.version) != version)
            yield from (name for name in others if rules.member_of(name) is owner and name not in owner.apart)
