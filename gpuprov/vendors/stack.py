"""The resolver's answer: what a host should have. Roles see a Stack as the variable `stack`."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from gpuprov.core.findings import Finding


@dataclass(frozen=True, kw_only=True)
class Source:
    """A package repository. The fields are those of a role's `repository` task."""

    name: str
    url: str
    key_url: str
    fingerprints: tuple[str, ...]
    suite: str = ""
    """apt's suite and components, such as `focal main`; empty for a flat repository and for dnf."""
    prefer: bool = False
    """Its build of a package wins over any other repository's, whatever the versions."""
    borrowed: bool = False
    """Used for the transaction and not left on the host."""
    required: bool = True
    """When false, a repository that does not answer is a warning, and is not left on the host."""
    exclude: tuple[str, ...] = ()
    """Globs of packages that it may not supply."""
    supersedes: tuple[str, ...] = ()
    """Parts of URLs. The host's own sources that contain one are disabled when packages change."""


@dataclass(frozen=True, kw_only=True)
class Selection:
    """One pinned set of packages. Most fields are those of a role's `packages` task."""

    release: str = ""
    """When this label changes, what gpuprov installed for the old one leaves, unless something needs it."""
    sources: tuple[Source, ...] = ()
    packages: tuple[str, ...] = ()
    """`name` or `name=GLOB`. `GLOB|GLOB` prefers the first. Globs have `*`, `?` and `[...]` and no epoch."""
    limits: tuple[str, ...] = ()
    """`NAMEGLOB=GLOB`: the version that such a package gets if it is installed at all."""
    lockstep: bool = False
    """The packages, and members that have such a build, all get one upstream version."""
    apart: tuple[str, ...] = ()
    """The names of packages that are left out of that, since they have versions of their own."""
    members: tuple[str, ...] = ()
    """Names or globs. Installed packages that match are pinned, as is all that comes from `sources`."""
    replace: tuple[str, ...] = ()
    """Installed packages that are purged first, whoever installed them."""
    retire: tuple[str, ...] = ()
    """Likewise, unless a package that stays needs them."""
    directories: tuple[str, ...] = ()
    """Trees of the replaced packages, to be cleared of empty directories and dead links."""
    supersedes: tuple[str, ...] = ()
    """As a Source's, for repositories that the set no longer needs."""
    stream: str = ""
    """dnf's `module:stream`."""
    needs: tuple[str, ...] = ()
    """Packages of the OS, not pinned. `@KERNEL@` stands for the running kernel's release."""
    optional: tuple[str, ...] = ()
    """Like `needs`, but one that no repository has is only a warning."""
    remedy: str = ""
    """What to do when no repository has one of the packages."""


@dataclass(frozen=True, kw_only=True)
class Toolkit(Selection):
    """ROCm's user space or a CUDA toolkit. `release` is its version, as in its directory's name."""

    home: str = ""
    link: str = ""
    bin_dirs: tuple[str, ...] = ()
    """For PATH, under `link`."""
    library_dirs: tuple[str, ...] = ()
    """For ld.so.conf, under `link`."""
    environment: Mapping[str, str] = field(default_factory=dict)
    """Further variables for login shells."""
    library_path: tuple[str, ...] = ()
    """For LD_LIBRARY_PATH: directories whose libraries ldconfig does not register."""
    compiler: str = ""
    """The major version of a gcc, installed beside the default, that the toolkit must be pointed at."""
    exclusive: str = ""
    """A glob. An exported script refuses a host on which it matches anything but `home`."""


@dataclass(frozen=True, kw_only=True)
class Library(Selection):
    """cuDNN or NCCL."""

    version: str = ""
    """The leading numbers that the installed version must have, such as 8 or 7.3.1."""
    runtime_package: str = ""


@dataclass(frozen=True, kw_only=True)
class Driver(Selection):
    mode: str = "keep"
    """`dkms`: gpuprov's. `kernel`: the in-tree module. `keep`: left as it is, pinned if it has members."""
    module: str = ""
    module_aliases: tuple[str, ...] = ()
    """Other names that the module's file may have."""
    services: tuple[str, ...] = ()
    compiler: str = ""
    """The major version of the gcc that must build the module, where the default one would not do."""


@dataclass(frozen=True, kw_only=True)
class Wheels:
    """What one `pip install` fetches."""

    framework: str
    """The name to import: torch, tensorflow or mxnet."""
    requirements: tuple[str, ...]
    """`name==version`; the version may end in `.*` or carry a local tag. `===` rules a tag out."""
    index_url: str = ""
    find_links: str = ""
    fallback: bool = False
    """Whether pip's own index may supply what `index_url` lacks."""
    conflicts: tuple[str, ...] = ()
    """Distributions in the venv that these replace, such as a build for another vendor."""


@dataclass(frozen=True, kw_only=True)
class Venv:
    path: str
    python: str
    """The program that creates it, such as python3.8."""
    needs: tuple[str, ...] = ()
    wheels: tuple[Wheels, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Gpu:
    vendor: str
    """`amd` or `nvidia`."""
    name: str
    target: str
    """gfx803 or sm_86; empty for an unknown card."""
    pci_id: str
    """`vendor:device`; empty for a GPU that was stated by its target or its name."""
    slot: str = ""
    alike: tuple[str, ...] = ()
    """For a stated GPU, each `vendor:device` of its target that the stack's driver drives."""
    first_driver: str = ""
    """The first branch of NVIDIA's driver for this card, where that is later than its target's."""


@dataclass(frozen=True, kw_only=True)
class Stack:
    os: str = ""
    """The catalog's name for the system, such as ubuntu20.04."""
    os_releases: tuple[str, ...] = ()
    """Globs for the `ID-VERSION_ID` of os-release on such a system."""
    manager: str = ""
    gpus: tuple[Gpu, ...] = ()
    roles: tuple[str, ...] = ()
    """The built-in roles to run, in order. A component below is set when the role of its name is here."""
    removals: Mapping[str, Selection] = field(default_factory=dict)
    """The roles whose tasks/remove.yml is to run, each with what leaves beyond gpuprov's own packages."""
    versions: Mapping[str, str] = field(default_factory=dict)
    """The `stack` of the JSON output: setting names and what was chosen for them."""
    amd_driver: Driver | None = None
    rocm: Toolkit | None = None
    distribution_rocm: Selection | None = None
    """Only in a rollback of a change that took some of it away."""
    nvidia_driver: Driver | None = None
    cuda: Toolkit | None = None
    cudnn: Library | None = None
    nccl: Library | None = None
    nvidia_container_toolkit: Selection | None = None
    venv: Venv | None = None


@dataclass(frozen=True)
class Resolution:
    stack: Stack
    findings: tuple[Finding, ...] = ()
    notes: tuple[str, ...] = ()
    """Short sentences for the plan, on choices that the user did not spell out."""
    skipped: str = ""
    """Why the request passes over this host, if it does."""


@dataclass(frozen=True, kw_only=True)
class Survey:
    """What is installed on a host, whoever installed it."""

    os: str
    gpus: tuple[Gpu, ...]
    versions: Mapping[str, str]
    """Like Stack.versions. Several releases of one thing are joined with `+`."""
    settings: Mapping[str, object]
    """Parsed settings that would ask for the same again."""
    packages: Mapping[str, Mapping[str, str]]
    """By role, the exact packages of each installed component."""
    pinned: bool
    """Whether there are such packages, and all are held."""
    reboot_reasons: tuple[str, ...]
    """Why a reboot is owed; empty when none is."""
    from_distribution: tuple[str, ...] = ()
    """`rocm` or `cuda`, where `versions` has the distribution's own build. `packages` never has."""
