"""The catalog's tables. Each class is one kind of row; docs/catalog.md describes the fields to users."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import IntEnum
from fnmatch import translate
from functools import cached_property

from gpuprov.catalog.span import Span, leading, numbers
from gpuprov.facts.model import Watch


class Level(IntEnum):
    """How well two things go together, best first."""

    SUPPORTED = 0
    WORKS = 1
    UNPROVEN = 2
    BROKEN = 3

    def __str__(self) -> str:
        return ("supported", "known to work", "unproven", "known broken")[self]


@dataclass(frozen=True, kw_only=True)
class Row:
    key: str
    evidence: str
    unconfirmed: tuple[str, ...] = ()
    """The names of the fields whose values were inferred."""


@dataclass(frozen=True, kw_only=True)
class Vendor(Row):
    title: str
    pci: str
    site: str
    not_gpus: tuple[str, ...] = ()
    switches: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class SigningKey(Row):
    file: str
    fingerprint: str
    repos: tuple[str, ...] = ()
    """NVIDIA's repositories that it signs in the place of their package manager's key."""


@dataclass(frozen=True, kw_only=True)
class Names(Row):
    """A family of package names."""

    globs: tuple[str, ...]

    @cached_property
    def _matchers(self) -> tuple[frozenset[str], re.Pattern[str]]:
        """Plain names stay out of the expression, which is slow to compile."""
        wild = [glob for glob in self.globs if re.search(r"[*?[]", glob)]
        return frozenset(self.globs).difference(wild), re.compile("|".join(map(translate, wild)) or "(?!)")

    def __contains__(self, name: str) -> bool:
        plain, wild = self._matchers
        return name in plain or wild.match(name) is not None


@dataclass(frozen=True, kw_only=True)
class System(Row):
    title: str
    releases: tuple[str, ...]
    manager: str
    platform: str
    codename: str = ""
    amd_suite: str = ""
    """The suite of AMD's repositories, where that is not the codename."""
    amd_firmware: str = ""
    """The package with amdgpu's firmware, where the kernel does not bring it."""
    nvidia_repo: str
    nvidia_unseen: tuple[str, ...] = ()
    """The roles whose packages were not seen in that repository."""
    refuses_sha1: bool = False
    """Whether its package manager refuses a key that is bound with SHA-1."""
    borrows: str = ""
    kernel: str = ""
    kernels_without_drm: tuple[str, ...] = ()
    """Globs of the releases that can load no amdgpu, not even AMD's."""
    gcc: str
    compilers: tuple[str, ...] = ()
    dkms_gcc: str = ""
    """A gcc newer than the default that the dkms package depends on."""
    pythons: tuple[str, ...]
    drivers: bool = True
    marker: str = ""


@dataclass(frozen=True, kw_only=True)
class Support:
    releases: Span
    level: Level
    why: str = ""
    override: str = ""
    evidence: str = ""


@dataclass(frozen=True, kw_only=True)
class Target(Row):
    """GPUs that run the same code: gfx803, sm_86."""

    vendor: str
    family: str
    support: tuple[Support, ...] = ()
    cards: Mapping[str, str] = field(default_factory=dict)
    ids: tuple[str, ...] = ()
    integrated: bool = False
    kernel: str = ""
    drivers: Span = field(default_factory=Span)
    first_drivers: Mapping[str, str] = field(default_factory=dict)
    """By driver branch, the device ids that no earlier branch drives."""
    flavour: str = ""
    cudnn: Span = field(default_factory=Span)

    @cached_property
    def first_driver_of(self) -> Mapping[str, str]:
        """By device id."""
        return {one: branch for branch, ids in self.first_drivers.items() for one in ids.lower().split()}


@dataclass(frozen=True, kw_only=True)
class RocmRelease(Row):
    """The key has three numbers."""

    supported: tuple[str, ...]
    works: tuple[str, ...] = ()
    unproven: tuple[str, ...] = ()
    el_minors: tuple[str, ...] = ()
    suite: str = ""
    el_directory: str = ""
    build: str = ""
    packages: tuple[str, ...]
    optional: tuple[str, ...] = ()
    bin_dirs: tuple[str, ...]
    library_dirs: tuple[str, ...]
    library_path: tuple[str, ...] = ()
    driver_package: str
    driver: str = ""
    graphics: str = ""
    serves: Span | None = None
    newest_kernel: str
    fails_on: tuple[Span, ...] = ()
    in_tree: str
    avoid: bool = False

    @cached_property
    def name(self) -> str:
        """As people and AMD's directories spell it: 6.1 for 6.1.0."""
        return rocm_name(self.key)

    @cached_property
    def series(self) -> str:
        return leading(self.key, 2)


def rocm_name(version: str) -> str:
    return version.removesuffix(".0") if version.count(".") == 2 else version


@dataclass(frozen=True, kw_only=True)
class CudaRelease(Row):
    update: str = ""
    repos: tuple[str, ...]
    unproven: tuple[str, ...] = ()
    driver: str
    floor: str
    gcc: str
    cudnn: Span
    default_cudnn: str
    cublas: str = ""
    nccl_in_ml: bool = False
    avoid: bool = False

    @property
    def name(self) -> str:
        return self.key

    @cached_property
    def major(self) -> str:
        return leading(self.key, 1)


Release = RocmRelease | CudaRelease


@dataclass(frozen=True, kw_only=True)
class CudnnBuild(Row):
    """The key is `VERSION+TAG`, where the tag is the CUDA that it was built with: `8.0.2.39+11.0`."""

    repos: tuple[str, ...]
    also: Span | None = None

    @cached_property
    def version(self) -> str:
        return self.key.partition("+")[0]

    @cached_property
    def tag(self) -> str:
        return self.key.partition("+")[2]


@dataclass(frozen=True, kw_only=True)
class Branch(Row):
    """A branch of NVIDIA's driver."""

    repos: tuple[str, ...]
    archives: tuple[str, ...] = ()
    preferred: bool = False
    unproven: tuple[str, ...] = ()
    proprietary: str
    open: str = ""
    fabric_deb: str
    fabric_rpm: str
    fails_on: tuple[Span, ...] = ()

    def may_be_in(self, repo: str) -> bool:
        return repo in self.repos or repo in self.unproven


@dataclass(frozen=True, kw_only=True)
class ArchiveDriver(Row):
    """A branch of NVIDIA's driver as a system's own archive has it. The key is `BRANCH@PLATFORM`."""

    proprietary: str
    open: str = ""
    module: str
    packages: tuple[str, ...]
    desktop: str
    tools: Mapping[str, str] = field(default_factory=dict)
    components: tuple[str, ...]


@dataclass(frozen=True, kw_only=True)
class Framework(Row):
    title: str
    module: str = ""
    aliases: tuple[str, ...] = ()
    on_amd: str = ""
    distributions: tuple[str, ...] = ()
    roles: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Build(Row):
    """One version of a framework. The key is `NAME==VERSION`."""

    rocm: tuple[str, ...] = ()
    cuda: tuple[str, ...] = ()
    later: bool = False
    cudnn: tuple[str, ...] = ()
    python: Span = field(default_factory=Span)
    wheel: str = ""
    patch: str = ""
    untagged: str = ""
    index: str = ""
    links: str = ""

    @cached_property
    def framework(self) -> str:
        return self.key.partition("==")[0]

    @cached_property
    def version(self) -> str:
        return self.key.partition("==")[2]

    def built_for(self, toolkit: str) -> tuple[str, ...]:
        return self.rocm if toolkit == "rocm" else self.cuda


@dataclass(frozen=True)
class Card:
    target: Target
    name: str
    first_driver: str = ""
    """Set where the card is newer than its target's first driver."""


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
        """By branch. Empty for a system whose driver is NVIDIA's packaging, or follows it."""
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

    def nvidia_key(self, repo: str, manager: str) -> SigningKey:
        """A later row wins, so that a user's file can follow a change of key."""
        usual = self.keys["nvidia-ml" if repo.startswith("ml/") else f"nvidia-{manager}"]
        return [usual, *(key for key in self.keys.values() if repo in key.repos)][-1]

    def releases(self, toolkit: str) -> Mapping[str, Release]:
        return self.rocm if toolkit == "rocm" else self.cuda


def _joined(names: str) -> str:
    """`RX 570, RX 580` as `RX 570/580`."""
    first, *others = names.split(", ")
    shared = first.partition(" ")[0] + " "
    return "/".join([first, *(name.removeprefix(shared) for name in others)])
