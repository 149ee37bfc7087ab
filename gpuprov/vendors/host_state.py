"""A host's facts, read with the catalog: its system, its GPUs and its installed components."""

from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cached_property

from gpuprov.catalog.model import Catalog
from gpuprov.catalog.repositories import AmdRepository, NvidiaRepository
from gpuprov.catalog.rows import RocmRelease, System
from gpuprov.catalog.span import numbers
from gpuprov.facts.model import Facts, PinnedSet
from gpuprov.facts.records import records_of
from gpuprov.vendors.amd import installed as installed_amd
from gpuprov.vendors.hardware import find_gpus
from gpuprov.vendors.nvidia import installed as installed_nvidia
from gpuprov.vendors.stack import Gpu, set_name


@dataclass(frozen=True, eq=False)
class HostState:
    facts: Facts
    catalog: Catalog

    @cached_property
    def system(self) -> System | None:
        """A later row wins, so that a user's file can claim a system that the catalog knows too."""
        facts = self.facts
        systems = self.catalog.systems.values()
        rows = [row for row in systems if self.is_one_of(row.releases)]
        rows = rows or [row for row in systems if self.is_one_of(row.derivatives)][:1]
        no_kernel = facts.container or not (facts.stated or facts.kernels)
        marked = [row for row in rows if row.marker and (row.marker in facts.owners or no_kernel)]
        return next(iter(marked + [row for row in reversed(rows) if not row.marker]), None)

    def is_one_of(self, releases: tuple[str, ...]) -> bool:
        return any(fnmatchcase(f"{self.facts.os.id}-{self.facts.os.version}", glob) for glob in releases)

    @cached_property
    def gpus(self) -> tuple[Gpu, ...]:
        return find_gpus(self.facts, self.catalog)

    def gpus_of(self, vendor: str) -> tuple[Gpu, ...]:
        return tuple(gpu for gpu in self.gpus if gpu.vendor == vendor)

    def may_take(self, vendor: str) -> bool:
        """Whether the vendor's toolkit belongs on the host. A host without GPUs takes either."""
        return not self.gpus or bool(self.gpus_of(vendor))

    @property
    def has_own_kernel(self) -> bool:
        return not self.facts.container and (self.system is None or self.system.drivers)

    @cached_property
    def rocm(self) -> installed_amd.InstalledRocm:
        return installed_amd.find_rocm(self.facts, self.catalog)

    @cached_property
    def amd_driver(self) -> installed_amd.InstalledAmdDriver:
        return installed_amd.find_amd_driver(self.facts, self.catalog)

    @cached_property
    def nvidia_driver(self) -> installed_nvidia.InstalledNvidiaDriver:
        return installed_nvidia.find_nvidia_driver(self.facts, self.catalog)

    @cached_property
    def toolkits(self) -> tuple[str, ...]:
        return installed_nvidia.find_toolkits(self.facts, self.catalog)

    @cached_property
    def cudnn(self) -> tuple[installed_nvidia.InstalledCudnn, ...]:
        return installed_nvidia.find_cudnn(self.facts, self.catalog)

    @cached_property
    def cuda(self) -> str:
        """The toolkit in use: gpuprov's, else the one behind the link, else the newest."""
        rows = self.catalog.nvidia_repositories.values()
        targets = (self.facts.links.get(row.link, "").removeprefix(row.home_prefix) for row in rows)
        linked = [target.rpartition("-")[2] for target in targets]
        preferred = [self.pinned_release("cuda"), *linked, *reversed(self.toolkits)]
        return next((version for version in preferred if version in self.toolkits), "")

    def in_use(self, toolkit: str) -> str:
        """The key of the release of `rocm` or `cuda` that the host runs on; empty when it has none."""
        if toolkit == "cuda":
            return self.cuda
        return self.pinned_release("rocm") or "".join(self.rocm.releases[-1:])

    def rocm_repository(self, version: str) -> AmdRepository:
        """Where this host gets a release, which need not be in the catalog."""
        earlier = [row for row in self.catalog.rocm.values() if numbers(row.key) <= numbers(version)]
        name = earlier[-1].repository if earlier else RocmRelease.repository
        return self.catalog.amd_repository(name, self.system)

    def cuda_repository(self, version: str) -> NvidiaRepository:
        """Where this host gets a toolkit, which need not be in the catalog."""
        catalog, system = self.catalog, self.system
        if not system:
            return catalog.nvidia_repositories["cuda@dnf" if "dnf" in self.facts.manager else "cuda@apt"]
        repo = catalog.cuda[version].repo_for(system) if version in catalog.cuda else ""
        return catalog.nvidia_repository(repo or system.nvidia_repo, system)

    def pinned_release(self, role: str) -> str:
        record = self.facts.sets.get(role)
        return record.release if record and record.packages else ""

    def sets_of(self, role: str) -> dict[str, PinnedSet]:
        """The role's own record, and those of the releases beside it, where they have packages."""
        return records_of(self.facts, role)

    def pinned_releases(self, role: str) -> tuple[str, ...]:
        """The default first, then the newest."""
        return tuple(dict.fromkeys(record.release for record in self.sets_of(role).values()))

    def has_several(self, role: str) -> bool:
        return bool(self.sets_of(role).keys() - {role})

    def set_with(self, role: str, release: str) -> str:
        """The name under which a release is recorded; else the role's own."""
        return next((name for name, record in self.sets_of(role).items() if record.release == release), role)

    def unpacked_cudnn(self, cuda: str) -> tuple[installed_nvidia.InstalledCudnn, ...]:
        record = self.facts.sets.get(set_name("cudnn", cuda))
        return installed_nvidia.cudnn_among(record.unpacked, self.catalog) if record else ()

    @property
    def default_cudnn(self) -> tuple[installed_nvidia.InstalledCudnn, ...]:
        """The cuDNN that is unpacked for the toolkit in use, or else the installed ones."""
        return self.unpacked_cudnn(self.cuda) or self.cudnn

    def is_pinned(self, role: str) -> bool:
        return role in self.facts.sets and bool(self.facts.sets[role].packages)

    def changed_this_boot(self, role: str) -> bool:
        record = self.facts.sets.get(role)
        return bool(record and record.changed_in_boot and record.changed_in_boot == self.facts.boot_id)

    def got_module_since_boot(self, module: str) -> bool:
        return not self.catalog.module_files(module).isdisjoint(self.facts.new_modules)

    def has_module(self, module: str, kernel: str) -> bool:
        files = self.catalog.module_files(module)
        return any(files.intersection(one.modules) for one in self.facts.kernels if one.release == kernel)

    @property
    def next_kernel(self) -> str:
        facts = self.facts
        return facts.boot_kernel or (facts.kernels[-1].release if facts.kernels else facts.kernel)
