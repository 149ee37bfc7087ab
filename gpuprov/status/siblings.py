"""How the hosts of one group differ from one another."""

from collections import Counter
from collections.abc import Collection, Hashable, Mapping

from gpuprov.core.findings import Finding, warning
from gpuprov.core.settings import Settings
from gpuprov.core.wording import first_few
from gpuprov.facts.model import Facts
from gpuprov.packages.lockfile import VERSION_SETTINGS
from gpuprov.vendors.installed import InstalledStack

_TITLES = {"rocm": "ROCm", "cuda": "CUDA", "cudnn": "cuDNN", "nccl": "NCCL"}
_TITLES |= {"amd_driver": "AMD driver", "nvidia_driver": "NVIDIA driver"}
_TITLES |= {"also_rocm": "further ROCm", "also_cuda": "further CUDA"}
_SHOWN = 6
_MACHINE = ("GPUs", "system", "kernel")
_USE_A_LOCK = "For equal packages, run `gpuprov lock` on a good host and `apply --lock` on the rest."
_REGROUP = "If that is meant, give it a group of its own."


def differences(
    members: Mapping[str, tuple[InstalledStack, Facts]],
    drifted: Collection[str] = (),
    ungrouped: Mapping[str, Settings] | None = None,
) -> Mapping[str, tuple[Finding, ...]]:
    """A finding for each host that stands out among those with the same makers' GPUs.

    The stacks of `drifted` hosts are left out: they are known to be wrong, and their own findings say how.
    `ungrouped` has the settings of the hosts that are in no group.
    """
    kinds: dict[Hashable, dict[str, dict[str, str]]] = {}
    for name, (installed, facts) in members.items():
        kinds.setdefault(_kind(installed, (ungrouped or {}).get(name)), {})[name] = _traits(installed, facts)
    found: dict[str, tuple[Finding, ...]] = {}
    for hosts in kinds.values():
        for name, remarks in _remarks(hosts, members, drifted).items():
            message = f"It differs from its siblings: {first_few(remarks, _SHOWN)}."
            has_other_system = any(remark.startswith("system ") for remark in remarks)
            remedy = _REGROUP if has_other_system else _USE_A_LOCK
            found[name] = (warning("sibling-differs", message, remedy),)
    return found


def _kind(installed: InstalledStack, ungrouped: Settings | None) -> Hashable:
    """Hosts of one kind are compared. Ungrouped hosts are of one kind only with equal cards and requests."""
    if ungrouped is None:
        return frozenset(gpu.vendor for gpu in installed.gpus)
    asked = tuple(getattr(ungrouped, name) for name in (*VERSION_SETTINGS, "framework", "roles"))
    return frozenset(gpu.name for gpu in installed.gpus), asked


def _traits(installed: InstalledStack, facts: Facts) -> dict[str, str]:
    cards = Counter(gpu.name for gpu in installed.gpus)
    return {
        "GPUs": ", ".join(f"{count} x {name}" for name, count in sorted(cards.items())),
        "system": installed.os,
        "kernel": facts.kernel,
        **{title: installed.versions.get(key, "") for key, title in _TITLES.items()},
        "loaded amdgpu": facts.modules.get("amdgpu", ""),
        "loaded nvidia": facts.modules.get("nvidia", ""),
    }


def _remarks(
    hosts: dict[str, dict[str, str]],
    members: Mapping[str, tuple[InstalledStack, Facts]],
    drifted: Collection[str],
) -> dict[str, list[str]]:
    remarks: dict[str, list[str]] = {}
    settled = {name: traits for name, traits in hosts.items() if name not in drifted}
    for trait in next(iter(hosts.values())):
        among = hosts if trait in _MACHINE else settled
        _compare(trait, {name: traits[trait] for name, traits in among.items()}, remarks)
    # Single packages are worth naming only among hosts that have the same system and release.
    for role, title in _TITLES.items():
        kinds = {name: (traits["system"], traits[title]) for name, traits in settled.items()}
        for kind in dict.fromkeys(kinds.values()):
            peers = {name: members[name][0].packages.get(role, {}) for name in kinds if kinds[name] == kind}
            for package in sorted(set().union(*peers.values())):
                _compare(package, {name: have.get(package, "") for name, have in peers.items()}, remarks)
    return remarks


def _compare(trait: str, values: dict[str, str], remarks: dict[str, list[str]]) -> None:
    """Adds a remark for each host that differs from the majority. In a tie, every host gets one."""
    counts = Counter(values.values()).most_common()
    if len(counts) < 2:
        return
    holders = {value: name for name, value in reversed(values.items())}
    is_tie = counts[0][1] == counts[1][1]
    for name, value in values.items():
        if value != counts[0][0] or is_tie:
            other, count = counts[0] if value != counts[0][0] else counts[1]
            who = f"{holders[other]} has" if count == 1 else f"{count} others have"
            remarks.setdefault(name, []).append(f"{trait} {value or 'none'}, where {who} {other or 'none'}")
