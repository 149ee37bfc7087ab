"""The repositories and packages of a ROCm release and of its driver."""

from dataclasses import dataclass, replace

from gpuprov.catalog.model import Level, RocmRelease, System
from gpuprov.catalog.span import leading, numbers
from gpuprov.core.findings import Finding, warning
from gpuprov.core.redact import without_credentials
from gpuprov.core.settings import Settings
from gpuprov.vendors import distribution
from gpuprov.vendors.amd.cxx_headers import clang_needs
from gpuprov.vendors.amd.installed import LINK
from gpuprov.vendors.demands import Demands, DriverChoice
from gpuprov.vendors.fit import support_for
from gpuprov.vendors.host import Host
from gpuprov.vendors.kernels import build_needs, module_compiler, next_kernel_headers
from gpuprov.vendors.stack import Driver, Selection, Source, Toolkit

_FIRMWARE = "/lib/firmware/amdgpu"
_ROCM_URLS = (
    "/rocm/apt/",
    "/rocm/yum/",
    "/rocm/centos8/",
    "/rocm/rhel8/",
    "/rocm/rhel9/",
    "/rocm/el8/",
    "/rocm/el9/",
)


@dataclass(frozen=True)
class AmdSources:
    settings: Settings
    host: Host
    system: System
    release: RocmRelease

    @property
    def rocm(self) -> Source:
        release = self.release
        if self.system.manager == "dnf":
            return self._source("rocm", f"rocm/{release.el_directory}9/{release.name}/main", "", _ROCM_URLS)
        return self._source("rocm", f"rocm/apt/{release.name}", release.suite or self._suite, _ROCM_URLS)

    @property
    def driver(self) -> Source:
        if self.release.driver_package == "rock-dkms":
            return self.rocm
        return self.amdgpu

    @property
    def amdgpu(self) -> Source:
        return self._per_system("amdgpu", "amdgpu", self.release.driver or self.release.name)

    def graphics(self, driver: Driver | None = None) -> tuple[Source, ...]:
        """AMD's libdrm, which came with the driver before 7.0. The system's own may do instead."""
        if self.release.graphics:
            return (self._per_system("amdgpu-graphics", "graphics", self.release.graphics, required=False),)
        if self.driver == self.rocm:
            return ()
        return (replace(self.amdgpu, required=bool(driver and driver.sources)),)

    @property
    def el_minor(self) -> str:
        """The host's minor version if AMD has a directory for it, else the nearest older one, else any."""
        own, minors = leading(self.host.facts.os.version, 2), self.release.el_minors
        older = [minor for minor in minors if "." not in own or numbers(minor) <= numbers(own)]
        return older[-1] if older else minors[0] if minors else own

    @property
    def _suite(self) -> str:
        return self.system.amd_suite or self.system.codename

    def _per_system(self, name: str, area: str, directory: str, required: bool = True) -> Source:
        sites = {self.host.catalog.vendors["amd"].site, self.settings.amd_mirror} - {""}
        supersedes = tuple(
            sorted(f"{without_credentials(site).partition('://')[2]}/{area}/" for site in sites)
        )
        if self.system.manager == "apt":
            return self._source(name, f"{area}/{directory}/ubuntu", self._suite, supersedes, required)
        path = f"{area}/{directory}/{self.release.el_directory}/{self.el_minor}/main/x86_64"
        return self._source(name, path, "", supersedes, required)

    def _source(
        self, name: str, path: str, suite: str, supersedes: tuple[str, ...], required: bool = True
    ) -> Source:
        catalog = self.host.catalog
        site, key = self.settings.amd_mirror or catalog.vendors["amd"].site, catalog.keys["amd"]
        return Source(
            name=name,
            url=f"{site}/{path}",
            key_url=f"{site}/{key.file}",
            fingerprints=(key.fingerprint, *self.settings.trusted_keys),
            suite=f"{suite} main" if suite else "",
            prefer=True,
            required=required,
            supersedes=supersedes,
        )


def rocm_toolkit(sources: AmdSources, driver: Driver | None, override: str) -> Toolkit:
    host, release = sources.host, sources.release
    installed, names = host.rocm, host.catalog.names
    home = f"{LINK}-{release.key}"
    stale = installed.versioned or any(found - {release.key} for found in installed.releases_of.values())
    leaving = set(driver.replace if driver else ())
    present = [name for name in installed.releases_of if name not in leaving]
    members = [*([] if stale else present), *names["amd-graphics"].globs]
    if driver and sources.rocm in driver.sources:
        # The driver comes from the same repository, and must not be credited with the user space.
        members = [*members, *(name + end for name in names["rocm"].globs for end in ("", "-dev"))]
    # Only as the release arrives: what someone installs later is meant to be there.
    rivals = () if release.key in installed.releases else distribution.rocm_rivals(host)
    needs, optional = clang_needs(host.facts, sources.system, driver)
    return Toolkit(
        release=release.key,
        sources=(sources.rocm, *sources.graphics(driver)),
        packages=tuple(
            f"{n}={release.key}[.-]*" if n in names["rocm-metas"] else n for n in release.packages
        ),
        members=tuple(dict.fromkeys(members)),
        replace=tuple(present) if stale else (),
        retire=(*(graphics_packages(host) if stale else ()), *rivals),
        # The old release's driver repository would supply the old libdrm again.
        supersedes=sources.amdgpu.supersedes if stale and leaving >= set(host.amd_driver.packages) else (),
        directories=tuple(tree for tree in installed.trees if tree != home) if stale else (),
        needs=needs,
        optional=(*release.optional, *optional),
        home=home,
        link=LINK,
        bin_dirs=tuple(f"{LINK}/{path}" for path in release.bin_dirs),
        library_dirs=tuple(f"{LINK}/{path}" for path in release.library_dirs),
        library_path=tuple(f"{LINK}/{path}" for path in release.library_path),
        environment={"ROCM_PATH": LINK} | ({"HSA_OVERRIDE_GFX_VERSION": override} if override else {}),
        exclusive=f"{LINK}-[0-9]*",
    )


def graphics_packages(host: Host) -> tuple[str, ...]:
    return tuple(name for name in host.facts.packages if name in host.catalog.names["amd-graphics"])


def amd_driver(sources: AmdSources, choice: DriverChoice) -> Driver | None:
    host, system, release = sources.host, sources.system, sources.release
    installed = host.amd_driver
    if choice.mode == "keep":
        return Driver(
            release=host.pinned_release("amd_driver") or "kept", module="amdgpu", members=installed.packages
        )
    if choice.mode == "kernel":
        needs = _lacking_firmware(host, system)
        return Driver(mode="kernel", release="kernel", module="amdgpu", replace=installed.whole, needs=needs)
    if choice.mode != "dkms":
        return None
    return Driver(
        mode="dkms",
        release=release.key,
        module="amdgpu",
        sources=(sources.driver,),
        packages=(release.driver_package,),
        members=(release.driver_package, f"{release.driver_package}-firmware"),
        replace=() if release.key in installed.releases else installed.whole,
        needs=build_needs(host, system),
        optional=next_kernel_headers(host, system),
        compiler=module_compiler(host, system),
    )


def _lacking_firmware(host: Host, system: System) -> tuple[str, ...]:
    """Firmware that was placed by hand is usually newer, and the package would write over it."""
    is_there = system.amd_firmware in host.facts.packages or _FIRMWARE in host.facts.owners
    return (system.amd_firmware,) if system.amd_firmware and not is_there else ()


def firmware_findings(sources: AmdSources, driver: Driver | None) -> list[Finding]:
    package = sources.system.amd_firmware
    if not driver or package not in driver.needs or sources.host.facts.stated:
        return []
    message = f"The host lacks the firmware that the kernel's amdgpu loads, so it gets {package}."
    remedy = "That takes the component non-free-firmware. Reboot afterwards: the card starts only then."
    return [warning("firmware-missing", message, remedy)]


def gfx_override(demands: Demands, release: RocmRelease) -> tuple[str, list[Finding]]:
    """The variable applies to every GPU, so it is set only where it is right for all."""
    wanted, own = set(), set()
    for _, target in demands.targets:
        entry = support_for(target, release)
        if entry and entry.override and entry.level is not Level.BROKEN:
            wanted.add(entry.override)
        else:
            own.add(target.key)
    if len(wanted) == 1 and own <= {"gfx" + value.replace(".", "") for value in wanted}:
        return wanted.pop(), []
    if not wanted:
        return "", []
    message = (
        f"Some of the GPUs need HSA_OVERRIDE_GFX_VERSION={' or '.join(sorted(wanted))}, "
        "which would break the others, so it is not set."
    )
    return "", [
        warning("gpu-override-conflict", message, "Set it for each job, together with ROCR_VISIBLE_DEVICES.")
    ]


def el_minor_findings(sources: AmdSources, driver: Driver | None) -> list[Finding]:
    own, release = leading(sources.host.facts.os.version, 2), sources.release
    if sources.system.manager != "dnf" or not release.el_minors:
        return []
    if not driver or driver.mode != "dkms" or own in release.el_minors:
        return []
    message = (
        f"AMD lists ROCm {release.name} for {sources.system.title} at {', '.join(release.el_minors)}, "
        f"and this is {own}: the driver for {sources.el_minor} is used, and may not build."
    )
    remedy = "Use a listed minor version, or --amd-driver kernel."
    if sources.host.facts.stated and "." not in own:
        message = f"The minor version is not given, so AMD's driver for {sources.el_minor} is used."
        remedy = f"Give it, as in --os {sources.system.key.removesuffix(own)}{release.el_minors[0]}."
    return [warning("os-unofficial", message, remedy)]


def amd_removals(
    settings: Settings, host: Host, system: System, remove: frozenset[str]
) -> dict[str, Selection]:
    """Only the names of the sources and what they supersede matter, so any release will do for them."""
    with_graphics = [row for row in host.catalog.rocm.values() if row.graphics]
    sources = AmdSources(settings, host, system, with_graphics[-1])
    removals = {}
    if "amd_driver" in remove:
        removals["amd_driver"] = Selection(replace=host.amd_driver.whole, sources=(sources.driver,))
    if "rocm" in remove:
        gone = removals["amd_driver"].replace if removals else ()
        # A rollback removes AMD's release alone.
        own = distribution.rocm_packages(host) if distribution.ROLE in remove else ()
        removals["rocm"] = Selection(
            replace=tuple(name for name in host.rocm.releases_of if name not in gone),
            retire=(*(graphics_packages(host) if host.rocm.releases_of else ()), *own),
            directories=host.rocm.trees,
            sources=(sources.rocm, *sources.graphics()),
        )
    return removals
