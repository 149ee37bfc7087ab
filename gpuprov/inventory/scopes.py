"""Which layers of variables a host sees, in Ansible's order of precedence."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from gpuprov.inventory.graph import Inventory
from gpuprov.inventory.layer import PREFIX, Layer
from gpuprov.inventory.varfiles import VariableFiles
from gpuprov.inventory.vault import Vault

_VERSIONS = [PREFIX + name for name in ("rocm", "cuda", "cudnn", "amd_driver", "nvidia_driver")]


@dataclass(frozen=True)
class Scope:
    groups: tuple[str, ...]
    layers: tuple[Layer, ...]
    """From the weakest to the strongest."""
    conflicts: tuple[tuple[str, str], ...]
    """A variable that groups disagree about, and the warning that says so."""


class Scopes:
    def __init__(
        self, inventory: Inventory, directories: Sequence[Path], vault: Vault, extra: Sequence[Layer] = ()
    ) -> None:
        self.inventory = inventory
        self.vault = vault
        self.extra = extra
        self.members = cache(inventory.members)
        self._group_files = [VariableFiles(directory / "group_vars", vault) for directory in directories]
        self._host_files = [VariableFiles(directory / "host_vars", vault) for directory in directories]
        self._shared: dict[tuple[str, ...], Scope] = {}

    def of(self, name: str) -> Scope:
        host = self.inventory.hosts[name]
        direct = tuple(host.groups)
        if direct not in self._shared:
            self._shared[direct] = self._of_groups(direct)
        shared = self._shared[direct]
        own = [host.layer, *(layer for files in self._host_files for layer in files.layers(name))]
        own += self.extra
        conflicts = [pair for pair in shared.conflicts if not any(pair[0] in layer.used for layer in own)]
        return Scope(shared.groups, (*shared.layers, *own), tuple(conflicts))

    def _of_groups(self, direct: tuple[str, ...]) -> Scope:
        lineage = self.inventory.lineage(direct)
        named = lineage[1:]
        layers = [self.inventory.groups[group].layer for group in lineage]
        layers += [layer for files in self._group_files for layer in files.layers("all")]
        layers += [layer for files in self._group_files for group in named for layer in files.layers(group)]
        conflicts = [(name, warning) for name in _VERSIONS for warning in self._conflicts(name, layers)]
        return Scope(tuple(sorted(named)), tuple(layers), tuple(conflicts))

    def _conflicts(self, name: str, layers: list[Layer]) -> list[str]:
        """Warnings for groups that disagree on a variable, unless the winner is a child of the other."""
        setters = [layer for layer in layers if name in layer.used]
        if len(setters) < 2:
            return []
        *losers, winner = setters
        above = self.inventory.lineage([winner.group])
        return [
            f"The groups {winner.group} and {loser.group} disagree about {name}: "
            f"{winner.used[name].where} wins over {loser.used[name].where}."
            for loser in losers
            if loser.group not in above and loser.used[name].value != winner.used[name].value
        ]
