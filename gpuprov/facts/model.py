"""What a host has. Nothing here names a vendor: the catalog says, in a Watch, what to look at."""

from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Watch:
    """What the probe looks at beyond the facts that every host has."""

    paths: tuple[str, ...] = ()
    """Globs. Each match is reported with its owners and, for a link, its final target."""
    trees: tuple[str, ...] = ()
    """Prefixes. A directory that has one, and then a version, is looked up among the packages' files."""
    files: tuple[str, ...] = ()
    """Globs of small text files to read."""
    modules: tuple[str, ...] = ()
    """Kernel modules: whether loaded, and for which kernels one is installed outside the kernel's tree."""
    libraries: tuple[str, ...] = ()
    """Prefixes of sonames to look up in the loader's cache."""
    devices: tuple[str, ...] = ()
    """Globs of device nodes."""
    vpd: str = ""
    """An InfiniBand controller is reported if its vital product data has this text."""
    kernel_log: str = ""
    """An extended regular expression for the kernel messages to report."""
    package_log: str = ""
    """An extended regular expression for the entries of apt's history to report."""


@dataclass(frozen=True)
class OsRelease:
    id: str
    version: str
    like: tuple[str, ...] = ()
    pretty_name: str = ""
    codename: str = ""


@dataclass(frozen=True)
class PciDevice:
    """A display controller (class 03), an accelerator (12), an "other" bridge (0680) or a watched
    InfiniBand controller (0207). Ids are bare hex.
    """

    slot: str
    vendor: str
    device: str
    pci_class: str
    driver: str = ""
    """The kernel's driver that has it, if any."""


@dataclass(frozen=True)
class Kernel:
    """An installed kernel: one with a directory in /lib/modules that is more than a leftover."""

    release: str
    has_headers: bool = False
    modules: tuple[str, ...] = ()
    """The watched modules that are installed for it outside its own tree, by DKMS or precompiled."""
    compiler: str = ""
    """The line of its configuration that names its compiler. The running kernel has `kernel_banner`."""
    is_planned: bool = False
    """Not installed yet: the request is to bring it."""


@dataclass(frozen=True)
class Package:
    name: str
    version: str
    """As the package manager spells it: `[epoch:]version-release`, with no zero epoch."""
    configured: bool = True
    older: tuple[str, ...] = ()
    """Further versions that are installed beside it, as rpm allows for kernels."""

    @property
    def versions(self) -> tuple[str, ...]:
        return (*self.older, self.version)


@dataclass(frozen=True)
class PinnedSet:
    """gpuprov's record of a set of packages that it pinned."""

    release: str
    packages: Mapping[str, str]
    adopted: frozenset[str] = frozenset()
    """Members that someone else installed."""
    held_by_others: frozenset[str] = frozenset()
    """Those of them that were held before gpuprov pinned them."""
    repositories: tuple[str, ...] = ()
    relayed: tuple[str, ...] = ()
    """Repositories that are not configured on the host, because its downloads were relayed."""
    changed_in_boot: str = ""
    """The boot id under which a package of the set last changed. The record outlives the set for this."""
    unavailable: frozenset[str] = frozenset()
    """Optional packages that no repository had. Only a run of the solver looks for them again."""
    tree: str = ""
    """The directory of a set that is unpacked, and not installed."""
    unpacked: Mapping[str, str] = field(default_factory=dict)
    """The packages in `tree`, according to the list that is kept there."""

    @property
    def own(self) -> set[str]:
        """The members that gpuprov installed."""
        return self.packages.keys() - self.adopted

    @property
    def is_only_pinned(self) -> bool:
        """As `adopt` leaves a set: someone else's packages, for which no role has set anything up."""
        return (
            bool(self.packages)
            and self.adopted >= self.packages.keys()
            and not (self.repositories or self.relayed)
        )

    def origin(self, name: str) -> str:
        """`own` if gpuprov installed the member, else `adopted`, or `held` if the user also held it."""
        return "held" if name in self.held_by_others else "adopted" if name in self.adopted else "own"


@dataclass(frozen=True)
class Facts:
    os: OsRelease
    arch: str = "x86_64"
    manager: str = ""
    """`apt`, `dnf`, `microdnf` or empty."""
    stated: bool = False
    """Given by `--os` and `--gpu` for a fresh host, not probed: the kernel and the packages are unknown."""
    container: bool = False
    boot_id: str = ""
    kernel: str = ""
    kernel_banner: str = ""
    """/proc/version, which names the compiler that built the running kernel."""
    kernels: tuple[Kernel, ...] = ()
    """Oldest first."""
    boot_kernel: str = ""
    """The one that the boot loader starts. Where that is unknown, the newest is taken for it."""
    secure_boot: bool = False
    module_key_enrolled: bool = False
    """Whether the key that DKMS signs with is enrolled; or the request's own, if it has one."""
    module_certificate: str = ""
    """Under Secure Boot, the file on the host with that key's certificate."""
    pci: tuple[PciDevice, ...] = ()
    passed_through: tuple[PciDevice, ...] = ()
    """Devices that are bound to vfio-pci, for a virtual machine. `pci` leaves them out."""
    modules: Mapping[str, str] = field(default_factory=dict)
    """Loaded watched modules and their versions. An in-tree module has none."""
    new_modules: tuple[str, ...] = ()
    """Watched modules that are not loaded, and that the running kernel got only after the boot."""
    modprobe_rules: tuple[str, ...] = ()
    """`FILE:LINE:TEXT` for each line of modprobe.d that keeps a watched module from loading."""
    kernel_command_line: tuple[str, ...] = ()
    dkms_orphans: tuple[str, ...] = ()
    """Directories of DKMS whose module's source is gone."""
    packages: Mapping[str, Package] = field(default_factory=dict)
    holds: frozenset[str] = frozenset()
    """Every held or version-locked package, gpuprov's among them."""
    pins: Mapping[str, str] = field(default_factory=dict)
    """The versions that gpuprov's pin files or version locks name."""
    can_pin: bool = True
    """False where dnf lacks its versionlock plugin."""
    sets: Mapping[str, PinnedSet] = field(default_factory=dict)
    owners: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """Each watched path that exists, and the packages that own it or, for a directory, anything in it."""
    deleted: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """Watched trees that are gone, and the packages that should have files in them."""
    links: Mapping[str, str] = field(default_factory=dict)
    files: Mapping[str, str] = field(default_factory=dict)
    libraries: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """Watched sonames and the real files behind them, the loader's choice first. `owners` covers these."""
    device_groups: Mapping[str, str] = field(default_factory=dict)
    """Watched device nodes that exist, and their groups."""
    kernel_log: tuple[str, ...] = ()
    package_log: tuple[str, ...] = ()
    """Matching entries of apt's history, oldest first, each as its date and command line."""
    pythons: tuple[str, ...] = ()
    """Versions, such as 3.8, of the `python3.N` programs on the host; that of `python3` comes first."""
    default_gcc: str = ""
    """The major version behind `gcc`, where its link says so."""
    venv_python: str = ""
    venv_packages: Mapping[str, str] = field(default_factory=dict)
    """Distributions in the `venv` setting's environment: lower-case names with dashes, and versions."""
    change: str = ""
    """`running` while a gpuprov change is under way, `unfinished` after one was cut short, else empty."""
    change_failed: bool = False
    """Whether a change failed with packages half moved, and nothing has put that right since."""
    returning: bool = False
    """Whether a rollback or a restore was begun, and no run has seen it through."""
    first_boot_result: str = ""
    """The result that an exported script left: `ok`, `running`, `rebooting` or `failed`, and a message."""
