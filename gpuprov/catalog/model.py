"""The catalog: its tables, and the look-ups across them."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

from gpuprov.catalog.repositories import AmdRepository, NvidiaRepository
from gpuprov.catalog.rows import (
    ArchiveDriver,
    Branch,
    Build,
    CudaRelease,
    CudnnBuild,
    Framework,
    ModuleSystem,
    Names,
    Release,
    RocmRelease,
    SigningKey,
    System,
    Target,
    Vendor,
)
from gpuprov.catalog.span import begins_with, leading, numbers
from gpuprov.facts.model import Watch


@dataclass(frozen=True)
class Card:
    target: Target
    name: str
    first_driver: str = ""
    """The first driver branch for this card, where that is later than its target's."""


def plain_name(text: str) -> str:
    """A GPU's name without what people leave out or spell differently: `GeForce RTX-3090` is `rtx3090`."""
    brands = r"amd|nvidia|geforce|tesla|quadro|radeon(?!\W*(pro\W*)?vii)|instinct"
    return re.sub("[^a-z0-9]", "", re.sub(brands, "", text.lower()))


@dataclass(frozen=True, eq=False)
class Catalog:
    """Tables with versions for keys are in rising order."""

    vendors: Mapping[str, Vendor]
    keys: Mapping[str, SigningKey]
    names: Mapping[str, Names]
    systems: Mapping[str, System]
    amd_repositories: Mapping[str, AmdRepository]
    nvidia_repositories: Mapping[str, NvidiaRepository]
    module_systems: Mapping[str, ModuleSystem]
    targets: Mapping[str, Target]
    rocm: Mapping[str, RocmRelease]
    cuda: Mapping[str, CudaRelease]
    cudnn: Mapping[str, CudnnBuild]
    branches: Mapping[str, Branch]
    archive_drivers: Mapping[str, ArchiveDriver]
    frameworks: Mapping[str, Framework]
    builds: Mapping[str, Build]
    watch: Watch

    @cached_property
    def cards_by_id(self) -> Mapping[str, Card]:
        """By `vendor:device`. A later row wins, so that a user's file can move a card."""
        cards = {}
        for target in self.targets.values():
            named = {device: _joined(names) for device, names in target.cards.items()}
            for device, name in (dict.fromkeys(target.ids, target.family) | named).items():
                card = Card(target, name, target.first_driver_of.get(device.lower(), ""))
                cards[f"{self.vendors[target.vendor].pci}:{device.lower()}"] = card
        return cards

    @cached_property
    def cards_by_name(self) -> Mapping[str, Card]:
        """By the plain name of a product or a target. Of several cards with one name, the oldest counts."""
        cards = {}
        for target in self.targets.values():
            cards[plain_name(target.key)] = Card(target, target.family)
            named = [
                Card(target, name, target.first_driver_of.get(device.lower(), ""))
                for device, names in target.cards.items()
                for name in names.split(", ")
            ]
            named.sort(key=lambda card: numbers(card.first_driver), reverse=True)
            cards |= {plain_name(card.name): card for card in named}
        return cards

    @cached_property
    def builds_of(self) -> Mapping[str, tuple[Build, ...]]:
        """By framework, newest first."""
        ordered = sorted(self.builds.values(), key=lambda build: numbers(build.version), reverse=True)
        return {name: tuple(b for b in ordered if b.framework == name) for name in self.frameworks}

    def archive_drivers_of(self, system: System | None) -> Mapping[str, ArchiveDriver]:
        """By branch. Empty for a system whose driver packages have NVIDIA's names."""
        suffix = f"@{system.platform if system else ''}"
        return {
            key.removesuffix(suffix): row for key, row in self.archive_drivers.items() if key.endswith(suffix)
        }

    def driver_globs(self, system: System) -> tuple[str, ...]:
        """The names of all that belongs to NVIDIA's driver on this system."""
        debian = self.names["nvidia-driver-debian"].globs if self.archive_drivers_of(system) else ()
        return (*self.names["nvidia-driver"].globs, *debian)

    def module_files(self, module: str) -> set[str]:
        """What the file of a kernel module may be called. Debian renames it, so that branches can coexist."""
        rows = self.archive_drivers.values() if module == "nvidia" else ()
        return {module, *(row.module for row in rows), *(f"{row.module}-open" for row in rows if row.open)}

    def framework(self, name: str) -> Framework | None:
        name = name.replace("_", "-")
        return next((row for row in self.frameworks.values() if name in (row.key, *row.aliases)), None)

    def amd_repository(self, name: str, system: System | None) -> AmdRepository:
        """The row with the most specific scope. For an unknown system, the first row of the name."""
        rows = self.amd_repositories
        keys = [f"{name}@{scope}" for scope in (system.scopes if system else ())]
        keys += [key for key, row in rows.items() if row.name == name]
        return next(rows[key] for key in keys if key in rows)

    def nvidia_repository(self, repo: str, system: System) -> NvidiaRepository:
        """The row with the most specific scope. `repo` is a directory, with ml/ for machine learning."""
        name, directory = "nvidia-ml" if repo.startswith("ml/") else "cuda", repo.removeprefix("ml/")
        scopes = (*([system.key] if directory == system.nvidia_repo else []), directory, system.manager)
        return next(row for scope in scopes if (row := self.nvidia_repositories.get(f"{name}@{scope}")))

    def nvidia_key(self, repo: str, row: NvidiaRepository) -> SigningKey:
        """The last key that lists the repository wins, so that a user's file can follow a change of key."""
        return [self.keys[row.signing_key], *(key for key in self.keys.values() if repo in key.repos)][-1]

    def rocm_release(self, version: str) -> RocmRelease | None:
        """A patch release that is not listed is taken to be like the one before it."""
        if version in self.rocm or version.count(".") != 2:
            return self.rocm.get(version)
        series = (row for key, row in self.rocm.items() if begins_with(key, leading(version, 2)))
        earlier = [row for row in series if numbers(row.key) < numbers(version)]
        return replace(earlier[-1], key=version, build="", listed=False) if earlier else None

    def release(self, toolkit: str, version: str) -> Release | None:
        return self.rocm_release(version) if toolkit == "rocm" else self.cuda.get(version)

    def releases(self, toolkit: str) -> Mapping[str, Release]:
        return self.rocm if toolkit == "rocm" else self.cuda


def _joined(names: str) -> str:
    """`RX 570, RX 580` as `RX 570/580`."""
    first, *others = names.split(", ")
    shared = first.partition(" ")[0] + " "
    return "/".join([first, *(name.removeprefix(shared) for name in others)])
