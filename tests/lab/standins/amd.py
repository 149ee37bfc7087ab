"""The layout of AMD's servers, all three under one top."""

from tests.lab.debs import AptRepository
from tests.lab.keys import key
from tests.lab.package import Package, program
from tests.lab.rpms import RpmRepository
from tests.lab.standins import amdgpu, rocm_core, rocm_modern, rocm_old
from tests.lab.standins.rocm_releases import MODERN, OLD
from tests.lab.systems import UBUNTU

ORIGIN = {"Origin": "repo.radeon.com", "Label": "repo.radeon.com"}
CORE_ORIGIN = {"Origin": "AMD ROCm", "Label": "ROCm release Packages"}
CORE_APT = ("ubuntu2204", "ubuntu2404", "ubuntu2604", "debian12", "debian13")


def old(release):
    (suite,), packages = release.suites, list(rocm_old.packages(release))
    fields = {"Suite": "Ubuntu 16.04" if suite == "xenial" else "Ubuntu"}
    return AptRepository(f"rocm/apt/{release.directory}", packages, "amd", suite, fields)


def apt(release, driver):
    for suite in release.suites:
        tag = f"~{UBUNTU[suite].version}" if suite in UBUNTU else ""
        packages = list(rocm_modern.packages(release, tag))
        packages += rocm_modern.packages(release, tag, versioned=True) if release.versioned_names else []
        fields = ORIGIN | ({"Version": release.directory} if tag else {"Suite": "Ubuntu"})
        yield AptRepository(f"rocm/apt/{release.directory}", packages, "amd", suite, fields)
    for suite in ("bionic", "focal") if release.suites == ("ubuntu",) else release.suites:
        tag = f".{UBUNTU[suite].version}"
        kernel, graphics = amdgpu.kernel_packages(driver, tag), amdgpu.graphics_packages(release, driver, tag)
        if driver.graphics_apart:
            yield AptRepository(f"graphics/{release.directory}/ubuntu", graphics, "amd", suite, ORIGIN)
        packages = kernel if driver.graphics_apart else kernel + graphics
        yield AptRepository(f"amdgpu/{driver.directory}/ubuntu", packages, "amd", suite, ORIGIN)


def _by_minor(top, driver, major, packages):
    minors = [minor for minor in driver.el_minors.split() if minor.split(".")[0] == str(major)]
    first, *others = (f"{top}/{family}/{minor}/main/x86_64" for family in ("rhel", "el") for minor in minors)
    return RpmRepository(first, packages, "amd", others)


def _el(release, driver, major):
    tag = f".el{major}"
    first, other = (f"rocm/{family}{major}/{release.directory}/main" for family in ("rhel", "el"))
    packages = list(rocm_modern.packages(release, tag))
    packages += rocm_modern.packages(release, tag, versioned=True) if release.versioned_names else []
    yield RpmRepository(first, packages, "amd", [other])
    kernel, graphics = amdgpu.kernel_packages(driver, tag), amdgpu.graphics_packages(release, driver, tag)
    if driver.graphics_apart:
        yield _by_minor(f"graphics/{release.directory}", driver, major, graphics)
    packages = kernel if driver.graphics_apart else kernel + graphics
    yield _by_minor(f"amdgpu/{driver.directory}", driver, major, packages)


def _core(top):
    """Each system's directory has the same files, and several releases in one index."""
    releases = [r for r in (*rocm_core.RELEASES.values(), *rocm_core.PATCH_RELEASES) if r.repository == top]
    debs, rpms = ([each for r in releases for each in rocm_core.packages(r, rpm)] for rpm in (False, True))
    first, *others = (f"{top}/{name}" for name in CORE_APT)
    yield AptRepository(first, debs, "amd-new", "stable", CORE_ORIGIN, others)
    yield RpmRepository(f"{top}/rhel9/x86_64", rpms, "amd-new", [f"{top}/rhel10/x86_64"])


def _core_driver(driver):
    """The drivers stay on the first server, under its key."""
    top = f"amdgpu/{driver.directory}"
    for suite in ("jammy", "noble", *["resolute"] * (driver.newest_kernel == "7.0")):
        packages = amdgpu.kernel_packages(driver, f".{UBUNTU[suite].version}")
        yield AptRepository(f"{top}/ubuntu", packages, "amd", suite, ORIGIN)
    for major in (9, 10):
        yield _by_minor(top, driver, major, amdgpu.kernel_packages(driver, f".el{major}"))


def _container_toolkit(rpm):
    """It needs the loaded driver, and at each removal or upgrade clears away more than is its own."""
    docker = "/etc/docker/daemon.json"
    edit = "del(.runtimes.amd, .features.cdi)"
    for version in ("1.2.0-1", "1.3.0-1"):
        yield Package(
            "amd-container-toolkit",
            version,
            ["jq"],
            {f"/usr/{'bin' if rpm else 'local/bin'}/amd-ctk": program("amd-ctk", VERSION=version[:-2])},
            preinst="[ -d /sys/module/amdgpu/drivers/ ] || exit 1",
            prerm=f'rm -rf /etc/cdi; [ ! -f {docker} ] || echo "$(jq "{edit}" {docker})" >{docker}',
            on_upgrade_too=True,
        )


def repositories():
    for suite in ("jammy", "noble"):
        yield AptRepository(
            "amd-container-toolkit/apt", list(_container_toolkit(False)), "amd", suite, ORIGIN
        )
    yield RpmRepository("amd-container-toolkit/el9/main", list(_container_toolkit(True)), "amd")
    for top in rocm_core.KEY_FILES:
        yield from _core(top)
    for series in rocm_core.RELEASES:
        yield from _core_driver(amdgpu.DRIVERS[series])
    for directory, release in MODERN.items():
        for major in release.el:
            yield from _el(release, amdgpu.DRIVERS[directory], major)
        yield from apt(release, amdgpu.DRIVERS[directory])
    yield from map(old, OLD.values())


def loose_files():
    """Of the first server's keys, only the one at the top was renewed."""
    stale = {f"rocm/apt/{directory}/rocm.gpg.key": key("amd").expired for directory in OLD}
    new = dict.fromkeys(rocm_core.KEY_FILES.values(), key("amd-new").armored)
    return {"rocm/rocm.gpg.key": key("amd").armored, **stale, **new}
