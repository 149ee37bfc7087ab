"""NVIDIA's repositories on one host."""

from dataclasses import dataclass, replace

from gpuprov.catalog.repositories import NvidiaRepository
from gpuprov.catalog.rows import CudaRelease, System
from gpuprov.core.settings import Settings
from gpuprov.vendors.host_state import HostState
from gpuprov.vendors.sources import make_source
from gpuprov.vendors.stack import Source


@dataclass(frozen=True)
class NvidiaSources:
    settings: Settings
    host: HostState
    system: System

    @property
    def repository(self) -> NvidiaRepository:
        """The system's own."""
        return self.host.catalog.nvidia_repository(self.system.nvidia_repo, self.system)

    @property
    def native(self) -> Source:
        return self.named(self.system.nvidia_repo)

    def of_toolkit(self, release: CudaRelease) -> Source:
        return self.named(release.repo_for(self.system) or self.system.nvidia_repo)

    def named(self, repo: str) -> Source:
        """`repo` is such as ubuntu2004, or ml/ubuntu1804 for a machine-learning repository."""
        catalog, directory = self.host.catalog, repo.removeprefix("ml/")
        row = catalog.nvidia_repository(repo, self.system)
        key = catalog.nvidia_key(repo, row)
        borrowed = repo != self.system.nvidia_repo
        has_own_driver = bool(catalog.archive_drivers_of(self.system))
        no_driver = borrowed or has_own_driver or self.settings.nvidia_driver == "keep"
        return replace(
            make_source(row, catalog.vendors["nvidia"], key, self.settings, repo=directory),
            name=f"{row.name}-{directory}",
            prefer=not borrowed,
            borrowed=borrowed,
            exclude=catalog.driver_globs(self.system) if no_driver else (),
        )
