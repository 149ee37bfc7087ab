"""What both vendors' lists of releases share: the sets' names, what cannot coexist, and what is dropped."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from itertools import combinations

from gpuprov.core.findings import Finding, blocker
from gpuprov.vendors.amd.several import packages_of
from gpuprov.vendors.constraints import TITLES, as_setting
from gpuprov.vendors.host_state import HostState
from gpuprov.vendors.nvidia.several import shared_packages
from gpuprov.vendors.stack import Component, Toolkit, set_name


def in_sets(role: str, toolkits: Sequence[Toolkit]) -> list[Toolkit]:
    """The default has its role's own set, as it has on a host with one release."""
    default, *further = (replace(one, trees=(one.home,)) for one in toolkits)
    return [default, *(replace(one.at_home(), pin=set_name(role, one.release)) for one in further)]


def collisions(role: str, toolkits: Sequence[Toolkit]) -> Iterator[Finding]:
    for first, second in combinations(toolkits, 2):
        names = [{spec.partition("=")[0] for spec in one.packages} for one in (first, second)]
        if first.home == second.home:
            why = f"both are installed in {first.home}"
        elif first.link != second.link:
            why = f"one has its link at {first.link}, and the other at {second.link}"
        elif shared := names[0] & names[1]:
            why = f"each needs its own version of {min(shared)}"
        else:
            continue
        pair = " and ".join(as_setting(role, [one.release]) for one in (first, second))
        yield blocker("releases-conflict", f"{TITLES[role]} {pair} cannot stand side by side: {why}.")


def dropped_sets(host: HostState, role: str, wanted: Sequence[Toolkit]) -> list[Component]:
    """The sets to remove: each dropped release, and each set that a reordered list leaves empty."""
    keys = [one.release for one in wanted]
    if len(wanted) < 2 and not host.has_several(role):
        return []
    present = dict.fromkeys(
        (*host.pinned_releases(role), *(host.rocm.releases if role == "rocm" and wanted else ()))
    )
    leaving = [_leaving(host, role, key, is_replaced=bool(wanted)) for key in present if key not in keys]
    taken = {role, *(one.pin for one in (*wanted, *leaving))}
    return [*leaving, *(Component(pin=name) for name in host.sets_of(role) if name not in taken)]


def _leaving(host: HostState, role: str, release: str, *, is_replaced: bool) -> Component:
    """Of CUDA, only gpuprov's own packages are removed. Of a replaced ROCm, anyone's are."""
    record = host.facts.sets.get(host.set_with(role, release))
    own = sorted(record.own) if record and record.release == release else []
    repository = host.rocm_repository(release) if role == "rocm" else host.cuda_repository(release)
    return Component(
        pin=set_name(role, release),
        replace=tuple(packages_of(host, release)) if role == "rocm" and is_replaced else (),
        retire=(*own, *(shared_packages(host) if role == "cuda" else ())),
        trees=(repository.home_of(release),),
    )


def dropped_cudnn(host: HostState, wanted: Collection[str]) -> list[Component]:
    records = host.sets_of("cudnn").items()
    return [
        Component(pin=name, trees=(one.tree,)) for name, one in records if one.tree and name not in wanted
    ]
