"""The rows of the catalog's tables, a class for each table. docs/catalog.md describes the fields."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from enum import IntEnum
from functools import cached_property

from gpuprov.catalog.patterns import glob_matcher
from gpuprov.catalog.span import Span, leading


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
class ModuleSystem(Row):
    """Lmod or Environment Modules, as one distribution packages it."""

    manager: str
    package: str
    directory: str
    """A directory that it searches by default, and that is meant for the site's own files."""


@dataclass(frozen=True, kw_only=True)
class SigningKey(Row):
    file: str
    fingerprint: str = ""
    """Empty where no source confirms it. The user must then give it in `trusted_keys`."""
    repos: tuple[str, ...] = ()
    """NVIDIA's repositories that it signs in the place of their `signing_key`."""


@dataclass(frozen=True, kw_only=True)
class Names(Row):
    """A family of package names."""

    globs: tuple[str, ...]
    also: tuple[str, ...] = ()
    """The loader appends these to `globs`, so that a user's file need not repeat the built-in ones."""
    packager: str = ""
    """The third party that makes them."""
    versions: tuple[str, ...] = ("*",)
    """Globs that tell its builds from others of the same name."""
    irreplaceable: bool = False
    """Whether they are a driver that NVIDIA's packages cannot safely take the place of."""

    def installed(self, versions: Mapping[str, str]) -> tuple[str, ...]:
        is_theirs = glob_matcher(self.versions)
        return tuple(name for name in self.among(versions) if is_theirs(versions[name]))

    @cached_property
    def _matches(self) -> Callable[[str], bool]:
        return glob_matcher(self.globs)

    def __contains__(self, name: str) -> bool:
        return self._matches(name)

    def among(self, names: Iterable[str]) -> tuple[str, ...]:
        return tuple(sorted(filter(self._matches, names)))


@dataclass(frozen=True, kw_only=True)
class System(Row):
    title: str
    releases: tuple[str, ...]
    derivatives: tuple[str, ...] = ()
    """Like `releases`, for systems that are built on its archive and that the vendors do not list."""
    manager: str
    platform: str
    codename: str = ""
    amd_suite: str = ""
    """The suite of AMD's repositories, where that is not the codename."""
    amd_directory: str = ""
    """Its directory in AMD's repositories from ROCm 7.11. By default it is named like NVIDIA's."""
    amd_firmware: str = ""
    """The package with amdgpu's firmware."""
    extra_modules: str = ""
    """The package, named after a kernel, with the modules that cloud images leave out, such as amdgpu."""
    nvidia_repo: str
    nvidia_unseen: tuple[str, ...] = ()
    """The roles whose packages were not seen in that repository."""
    refuses_sha1: bool = False
    """Whether its package manager refuses a key that is bound with SHA-1."""
    borrows: str = ""
    kernel: str = ""
    kernels_without_drm: tuple[str, ...] = ()
    """Globs of the kernel releases that can load no amdgpu, not even AMD's."""
    gcc: str
    compilers: tuple[str, ...] = ()
    dkms_gcc: str = ""
    """A gcc newer than the default that the dkms package depends on."""
    dkms_takes_shims_key: bool = False
    """Whether its DKMS signs only with shim's key pair, as before 3.0.4."""
    signed_modules: bool = False
    """Whether its archive has NVIDIA's modules precompiled and signed, under Ubuntu's names."""
    pythons: tuple[str, ...]
    drivers: bool = True
    desktop: bool = True
    """Whether its repositories have the libraries that graphical programs need."""
    marker: str = ""

    @property
    def scopes(self) -> tuple[str, ...]:
        """What may follow the @ in the key of an AMD repository for this system, most specific first."""
        return self.key, self.platform, self.manager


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
    bridged: bool = False
    """Whether its cards come on boards whose NVSwitches are reached through InfiniBand bridges."""
    cudnn: Span = field(default_factory=Span)

    @cached_property
    def first_driver_of(self) -> Mapping[str, str]:
        """By device id."""
        return {one: branch for branch, ids in self.first_drivers.items() for one in ids.lower().split()}


@dataclass(frozen=True, kw_only=True)
class RocmRelease(Row):
    """The key has three numbers: 6.1.0."""

    supported: tuple[str, ...]
    works: tuple[str, ...] = ()
    unproven: tuple[str, ...] = ()
    repository: str = "rocm"
    driver_repository: str = "amdgpu"
    el_minors: tuple[str, ...] = ()
    suite: str = ""
    el_directory: str = ""
    build: str = ""
    packages: tuple[str, ...]
    runtime: tuple[str, ...] = ()
    """Takes the place of `packages` in the profile `runtime`."""
    families: tuple[str, ...] = ()
    """The groups of targets that share packages. gfx110x is gfx1100 to gfx110f."""
    optional: tuple[str, ...] = ()
    el_needs: tuple[str, ...] = ()
    """What its rpms need from outside EL's BaseOS and AppStream."""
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
    proven_kernel: str = ""
    """The newest kernel on whose own amdgpu it was seen to work, where later ones are in doubt."""
    avoid: bool = False
    listed: bool = True
    """False for a patch release that the catalog takes to be like another of its series."""

    @cached_property
    def name(self) -> str:
        """As people and AMD's directories spell it: 6.1 for 6.1.0."""
        return rocm_name(self.key)

    @cached_property
    def series(self) -> str:
        return leading(self.key, 2)

    def family_of(self, target: str) -> str:
        """What the names of the target's packages end in."""
        return next((family for family in self.families if family[:-1] == target[:-1]), target)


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
    devel: str = "devel"
    """What its rpms with headers are called."""
    nccl_in_ml: bool = False
    avoid: bool = False

    @property
    def name(self) -> str:
        return self.key

    @cached_property
    def major(self) -> str:
        return leading(self.key, 1)

    def repo_for(self, system: System) -> str:
        """The repository that has the toolkit for a system: its own, a borrowed one, or none."""
        repos = (*self.repos, *self.unproven)
        return next((repo for repo in (system.nvidia_repo, system.borrows) if repo in repos), "")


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
    maintained: bool = False
    preferred: bool = False
    unproven: tuple[str, ...] = ()
    proprietary: str
    """Empty for a branch that has only open modules."""
    open: str = ""
    fabric_deb: str
    fabric_rpm: str
    nvml_rpm: str = ""
    """The rpm with NVML, where no other depends on it by name."""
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
