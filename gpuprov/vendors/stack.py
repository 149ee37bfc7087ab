"""The resolver's answer: what a host should have. Roles see a Stack as the variable `stack`."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import reduce
from typing import Generic, TypeVar

from gpuprov.core.signing import SigningPair

CONTAINER_TOOLKIT = "nvidia_container_toolkit"
CUDA_EXTRAS = ("nccl", CONTAINER_TOOLKIT)
"""The components of NVIDIA's that come only when `roles` names them."""
AMD_CONTAINER_TOOLKIT = "amd_container_toolkit"
AMD_CDI_ROLE = "amd_cdi"
CDI_ROLE = "nvidia_cdi"
CDI_UNIT = "gpuprov-cdi"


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
    """Whether its build of a package wins over any other repository's, whatever the versions."""
    borrowed: bool = False
    """Used for the transaction and not left on the host."""
    required: bool = True
    """When false, a repository that does not answer is a warning, and is not left on the host."""
    exclude: tuple[str, ...] = ()
    """Globs of packages that it may not supply."""
    supersedes: tuple[str, ...] = ()
    """Parts of URLs. The host's own sources that contain one are disabled when packages change."""


@dataclass(frozen=True, kw_only=True)
class Component:
    """One release of one part of a stack, pinned as a set. Most fields are those of the `packages` task."""

    pin: str = ""
    """The name of its set, such as cuda-11.8, where that is not the name of its role."""
    release: str = ""
    """When this label changes, what gpuprov installed under the old one is removed, unless needed."""
    sources: tuple[Source, ...] = ()
    packages: tuple[str, ...] = ()
    """`name` or `name=GLOB`. `GLOB|GLOB` prefers the first. Globs have `*`, `?` and `[...]`, no epoch."""
    limits: tuple[str, ...] = ()
    """`NAMEGLOB=GLOB`: the version that such a package gets if it is installed at all."""
    lockstep: bool = False
    """The packages all get one upstream version, as does each member that is published in it."""
    apart: tuple[str, ...] = ()
    """The names of packages that `lockstep` leaves out, since they have versions of their own."""
    members: tuple[str, ...] = ()
    """Names or globs. Installed packages that match are pinned, as is all that comes from `sources`."""
    replace: tuple[str, ...] = ()
    """Installed packages that are purged first, whoever installed them."""
    carry: tuple[str, ...] = ()
    """Packages of the old release that are asked for again. One that cannot be had is a warning."""
    retire: tuple[str, ...] = ()
    """Installed packages that are purged first, unless a package that stays needs them."""
    directories: tuple[str, ...] = ()
    """Trees of the replaced packages, to be cleared of empty directories and dead links."""
    trees: tuple[str, ...] = ()
    """Where releases stand side by side, only the jobs that use these directories hold up its change."""
    supersedes: tuple[str, ...] = ()
    """Like Source.supersedes, for the repositories of the release that is replaced."""
    stream: str = ""
    """dnf's `module:stream`."""
    needs: tuple[str, ...] = ()
    """Packages of the OS, not pinned. `@KERNEL@` stands for the running kernel's release."""
    optional: tuple[str, ...] = ()
    """Like `needs`, but one that no repository has is only a warning."""
    remedy: str = ""
    """What to do when no repository has one of the packages."""


@dataclass(frozen=True, kw_only=True)
class Toolkit(Component):
    """ROCm's user space or a CUDA toolkit. `release` is its version, as in its directory's name."""

    metapackages: tuple[str, ...] = ()
    """The names among `packages` that stand for the whole toolkit in its repository's own naming."""
    home: str = ""
    home_prefix: str = ""
    """What the home of every release begins with, such as /opt/rocm-."""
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
    other_layouts: tuple[str, ...] = ()
    """Like `exclusive`, for the releases that the vendor installs elsewhere."""

    def at_home(self) -> "Toolkit":
        """With paths that lead to this release even if it is not the default."""

        def moved(path: str) -> str:
            return (
                self.home + path.removeprefix(self.link) if f"{path}/".startswith(f"{self.link}/") else path
            )

        return replace(
            self,
            link=self.home,
            bin_dirs=tuple(map(moved, self.bin_dirs)),
            library_dirs=tuple(map(moved, self.library_dirs)),
            library_path=tuple(map(moved, self.library_path)),
            environment={name: moved(value) for name, value in self.environment.items()},
        )


@dataclass(frozen=True, kw_only=True)
class Library(Component):
    """cuDNN or NCCL."""

    version: str = ""
    """The leading numbers that the installed version must have, such as 8 or 7.3.1."""
    runtime_package: str = ""
    headers_package: str = ""
    unpack: str = ""
    """The directory in which it is unpacked, where another toolkit's build is the installed one."""


@dataclass(frozen=True, kw_only=True)
class Driver(Component):
    mode: str = "keep"
    """`dkms`: gpuprov's. `kernel`: the in-tree module. `signed`: the system's precompiled ones.
    `keep`: left as it is, pinned if it has members.
    """
    module: str = ""
    module_aliases: tuple[str, ...] = ()
    """Other names that the module's file may have."""
    services: tuple[str, ...] = ()
    service_modules: tuple[str, ...] = ()
    """Kernel modules that must be loaded before the services start."""
    compiler: str = ""
    """The major version of the gcc that must build the module, where the default one would not do."""


@dataclass(frozen=True, kw_only=True)
class KernelUpdate(Component):
    """`release` is as `uname -r` prints it, and is empty where the kernel is only held or released."""

    modules: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """The modules that it must get, each with the other names that its file may have."""
    compiler: str = ""
    """As for a Driver."""


@dataclass(frozen=True, kw_only=True)
class ModuleSigning(Component):
    pair: SigningPair
    modules: tuple[str, ...]
    as_shims: bool
    """Whether the pair must be installed as shim's key, the only one that an old DKMS signs with."""


@dataclass(frozen=True, kw_only=True)
class SideBySide(Component):
    """What several releases need besides their own components."""

    dropped: tuple[Component, ...] = ()
    """The sets that are to be absent."""
    cudnn_sets: Mapping[str, str] = field(default_factory=dict)
    """By CUDA release, the set that has its cuDNN."""
    links_cudnn: bool = False
    """Whether the run covers CUDA, and so decides which toolkits have links to a cuDNN."""


@dataclass(frozen=True, kw_only=True)
class Modulefile:
    name: str
    """Such as cuda/11.8."""
    directory: str
    toolkit: Toolkit
    unset: tuple[str, ...] = ()
    """Variables that login shells have for the default release, and that are wrong for this one."""


@dataclass(frozen=True, kw_only=True)
class ToolkitModules(Component):
    modules: tuple[Modulefile, ...] = ()
    defaults: Mapping[str, str] = field(default_factory=dict)
    """The `.version` files, each with the version that it makes the default."""
    records: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """The files that list what gpuprov wrote, each with its paths."""
    obsolete: tuple[str, ...] = ()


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
    """For a stated GPU, the PCI ids of the cards that can use the same stack."""
    first_driver: str = ""
    """The first branch of NVIDIA's driver for this card, where that is later than its target's."""


C = TypeVar("C", bound=Component)


class _Default(Generic[C]):
    """An attribute of a Stack that gives the default release of one component."""

    def __init__(self, kind: type[C]) -> None:
        self._kind = kind

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, stack: "Stack | None", owner: type) -> C | None:
        component = stack.defaults.get(self._name) if stack else None
        return component if isinstance(component, self._kind) else None


@dataclass(frozen=True, kw_only=True)
class Stack:
    os: str = ""
    """The catalog's name for the system, such as ubuntu20.04."""
    os_releases: tuple[str, ...] = ()
    """Globs for the `ID-VERSION_ID` of os-release on such a system."""
    manager: str = ""
    gpus: tuple[Gpu, ...] = ()
    roles: tuple[str, ...] = ()
    """The built-in roles to run, in order."""
    removals: Mapping[str, Component] = field(default_factory=dict)
    """The roles whose tasks/remove.yml is to run, each with what to remove besides its pinned set."""
    versions: Mapping[str, str] = field(default_factory=dict)
    """The `stack` of the JSON output: setting names and what was chosen for them."""
    components: Mapping[str, Mapping[str, Component]] = field(default_factory=dict)
    """By the name of their role, then by release. The first release of each is its default."""
    venv: Venv | None = None

    # Each is the default release of the component of its name, or None.
    kernel = _Default(KernelUpdate)
    amd_driver = _Default(Driver)
    rocm = _Default(Toolkit)
    distribution_rocm = _Default(Component)
    """Only in a rollback of a change that removed some of it."""
    nvidia_driver = _Default(Driver)
    cuda = _Default(Toolkit)
    other_toolkits = _Default(Component)
    """Only under a lock from a host with several toolkits."""
    module_signing = _Default(ModuleSigning)
    cudnn = _Default(Library)
    nccl = _Default(Library)
    nvidia_container_toolkit = _Default(Component)
    amd_container_toolkit = _Default(Component)
    adoption = _Default(Component)
    side_by_side = _Default(SideBySide)
    toolkit_modules = _Default(ToolkitModules)

    @property
    def sets(self) -> dict[str, Component]:
        """Every component, by the name of its set."""
        return {
            one.pin or name: one for name, releases in self.components.items() for one in releases.values()
        }

    @property
    def further_toolkits(self) -> list[Toolkit]:
        """The releases of ROCm and CUDA that are not the default."""
        return [one for one in self.sets.values() if isinstance(one, Toolkit) and one.pin]

    @property
    def unpacked_cudnn(self) -> list[Library]:
        return [one for one in self.sets.values() if isinstance(one, Library) and one.unpack]

    @property
    def default_cudnn(self) -> Library | None:
        """The one for the default toolkit. `cudnn` is the installed one, which may be another's."""
        return self.cudnn_of(self.cuda.release) if self.cuda else None

    def cudnn_of(self, cuda: str) -> Library | None:
        if len(self.releases("cuda")) < 2 or not self.side_by_side:
            return self.cudnn
        library = self.sets.get(self.side_by_side.cudnn_sets.get(cuda, ""))
        return library if isinstance(library, Library) else None

    def releases(self, toolkit: str) -> list[Toolkit]:
        """Those of `rocm` or `cuda`, the default first."""
        return [one for one in self.components.get(toolkit, {}).values() if isinstance(one, Toolkit)]

    @property
    def defaults(self) -> dict[str, Component]:
        """The default release of each component, by name."""
        return {name: next(iter(releases.values())) for name, releases in self.components.items()}

    def with_components(self, **components: Component) -> "Stack":
        """Adds each component after the other releases of its name, or replaces that of the same release."""
        merged = {
            name: {**self.components.get(name, {}), one.release: one} for name, one in components.items()
        }
        return replace(self, components={**self.components, **merged})

    def with_further(self, further: Iterable[tuple[str, Component]]) -> "Stack":
        return reduce(lambda stack, pair: stack.with_components(**{pair[0]: pair[1]}), further, self)


def set_name(role: str, release: str) -> str:
    """The set of a release that is not the default, or of the cuDNN that is unpacked for it."""
    return f"{role}-{release}"
