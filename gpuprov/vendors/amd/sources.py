"""The repositories of a ROCm release on one host."""

from dataclasses import dataclass, replace

from gpuprov.catalog.repositories import AmdRepository, rocm_values
from gpuprov.catalog.rows import RocmRelease, System
from gpuprov.catalog.span import begins_with, leading, numbers
from gpuprov.core.settings import Settings
from gpuprov.vendors.host_state import HostState
from gpuprov.vendors.sources import make_source
from gpuprov.vendors.stack import Driver, Source, set_name


@dataclass(frozen=True)
class AmdSources:
    settings: Settings
    host: HostState
    system: System
    release: RocmRelease
    is_one_of_several: bool = False

    @property
    def repository(self) -> AmdRepository:
        return self.host.catalog.amd_repository(self.release.repository, self.system)

    @property
    def driver_repository(self) -> AmdRepository:
        return self.host.catalog.amd_repository(self.release.driver_repository, self.system)

    @property
    def rocm(self) -> Source:
        source = self._source(self.repository)
        return replace(source, name=set_name(source.name, self.release.key)) if self.is_versioned else source

    @property
    def is_versioned(self) -> bool:
        """Whether the release is installed under other names than it would be alone."""
        return self.is_one_of_several and bool(self.repository.versioned)

    @property
    def amdgpu(self) -> Source:
        return self._source(self.driver_repository)

    @property
    def driver(self) -> Source:
        return self.rocm if self.release.driver_package in self.repository.drivers else self.amdgpu

    def graphics(self, driver: Driver | None = None) -> tuple[Source, ...]:
        """The further source of AMD's libdrm, if any. It is optional, since the system's own may do."""
        if self.driver == self.rocm or self.repository.bundles_libdrm:
            return ()
        if self.release.graphics:
            return (self._source(self.host.catalog.amd_repository("amdgpu-graphics", self.system)),)
        return (replace(self.amdgpu, required=bool(driver and driver.sources)),)

    @property
    def el_minor(self) -> str:
        """The host's minor version if AMD has a directory for it, else the nearest older one, else any."""
        own, minors = leading(self.host.facts.os.version, 2), listed_minors(self.host, self.release)
        older = [minor for minor in minors if "." not in own or numbers(minor) <= numbers(own)]
        return older[-1] if older else minors[0] if minors else own

    def _source(self, row: AmdRepository) -> Source:
        catalog, release = self.host.catalog, self.release
        suite = self.system.amd_suite or self.system.codename
        return make_source(
            row,
            catalog.vendors["amd"],
            catalog.keys[row.signing_key],
            self.settings,
            **rocm_values(release.key),
            driver=release.driver or release.name,
            graphics=release.graphics,
            suite=suite,
            rocm_suite=release.suite or suite,
            directory=self.system.amd_directory or self.system.nvidia_repo,
            el_directory=release.el_directory,
            el_minor=self.el_minor,
        )


def listed_minors(host: HostState, release: RocmRelease) -> list[str]:
    """The minor versions of the host's EL for which AMD lists the release. Empty on other systems."""
    if not host.system or host.system.manager != "dnf":
        return []
    return [minor for minor in release.el_minors if begins_with(minor, leading(host.facts.os.version, 1))]
