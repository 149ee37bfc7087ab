"""AMD's driver and graphics repositories, which stand apart from ROCm's since 4.5."""

from dataclasses import dataclass

from tests.lab.package import Package
from tests.lab.standins import kernels
from tests.lab.standins.rocm_old import SHARED_FIRMWARE

# The first kernel of each later EL9, whose backports break a module that is older. That is inferred from
# EL8 (ROCm/ROCm#2155), and from the minor releases that AMD lists.
EL9_BUILDS = {"9.5": "5.14.0-503", "9.6": "5.14.0-570", "9.7": "5.14.0-611", "9.8": "5.14.0-687"}


@dataclass(frozen=True)
class Driver:
    directory: str
    module: str
    code: str
    build: int
    newest_kernel: str  # the module fails to build on later series
    el_minors: str = ""  # its directories for EL
    graphics_apart: bool = False


# By ROCm release. Not seen: the versions of 30.10.1 and 31.10 to 31.30, the builds of 6.2.4 and 6.3.4,
# and the directories for EL from 31.
DRIVERS = {
    "4.5.2": Driver("21.40.2", "5.11.32", "40502", 1350682, "5.11"),
    "5.4.1": Driver("5.4.1", "5.18.13", "50401", 1520974, "5.17"),
    "5.7.1": Driver("5.7.1", "6.2.4", "50701", 1664922, "6.2", "9.1 9.2"),
    "6.0": Driver("6.0", "6.3.6", "60000", 1697589, "6.2", "9.2 9.3"),
    "6.1": Driver("6.1", "6.7.0", "60100", 1756574, "6.5", "9.2 9.3 9.4"),
    "6.2.4": Driver("6.2.4", "6.8.5", "60204", 2070768, "6.8", "9.3 9.4"),
    "6.3.4": Driver("6.3.4", "6.10.5", "60304", 2125197, "6.11"),
    "6.4.2": Driver("6.4.2", "6.12.12", "60402", 2187269, "6.14"),
    "7.0.1": Driver("30.10.1", "6.14.14", "30100100", 2212064, "6.14", graphics_apart=True),
    "7.2": Driver("30.30", "6.16.13", "30300000", 2278356, "6.17", "10", True),
    "7.11": Driver("31.10", "6.18.4", "31100000", 2286447, "6.17", "9.4 9.6 9.7 10", True),
    "7.12": Driver("31.20", "6.19.0", "31200000", 2307534, "6.17", "9.4 9.6 9.7 10", True),
    "7.13": Driver("31.30", "6.19.4", "31300000", 2337710, "7.0", "9.4 9.6 9.7 10", True),
    "7.14": Driver("31.40", "6.19.14", "31400000", 2364437, "7.0", "9.4 9.6 9.8 10", True),
    "10.0": Driver("31.50", "7.1.3", "31500000", 2390945, "7.0", "9.4 9.6 9.8 10", True),
    "10.1": Driver("31.60", "7.1.9", "31600000", 2407772, "7.0", "9.4 9.6 9.8 10", True),
}


def kernel_packages(driver, tag):
    version = f"1:{driver.module}.{driver.code}-{driver.build}{tag}"
    # With the new numbering the firmware lost its epoch, so the newer package has the lower version.
    number = ".".join([*driver.directory.split("."), "0", "0"][:4])
    firmware = f"{number}.{driver.code}-{driver.build}{tag}" if driver.graphics_apart else version
    last_el9 = max(driver.el_minors.split(), default="")
    broken_from = next((first for minor, first in EL9_BUILDS.items() if minor > last_el9), "")
    # From 31 the module's own version has the driver's number too.
    reports = f"{driver.module}.{driver.code}" if driver.directory.startswith("31.") else driver.module
    source = kernels.module_source(
        "amdgpu", f"{driver.module}-{driver.build}{tag}", reports, driver.newest_kernel, broken_from
    )
    # An installation that does not finish leaves the module blacklisted.
    blacklist = "/etc/modprobe.d/blacklist-amdgpu.conf"
    source["preinst"] = f"mkdir -p /etc/modprobe.d; echo 'blacklist amdgpu' >{blacklist}"
    source["postinst"] = source["postinst"].replace("\n", f"\nrm -f {blacklist}\n", 1)
    needs = ["dkms", f"amdgpu-dkms-firmware (= {firmware})"]
    needs += [] if tag.startswith(".el") else ["initramfs-tools"]
    return [
        Package("amdgpu-dkms", version, needs, **source),
        Package("amdgpu-dkms-firmware", firmware, files={SHARED_FIRMWARE: f"{firmware}\n"}),
    ]


def graphics_packages(release, driver, tag):
    ending = f"{release.code}-{driver.build}{tag}"
    libdrm = "libdrm-amdgpu" if tag.startswith(".el") else "libdrm-amdgpu-amdgpu1"
    rows = (
        ("amdgpu-core", "1:{}.{}".format(*release.numbers), []),
        ("libdrm-amdgpu-common", "1.0.0", ["amdgpu-core"]),
        (libdrm, "1:2.4.120", ["libdrm-amdgpu-common"]),
        ("mesa-amdgpu-va-drivers", "1:24.1.0", [libdrm]),
    )
    return [
        Package(name, f"{version}.{ending}", depends, {f"/opt/amdgpu/share/doc/{name}/README": f"{ending}\n"})
        for name, version, depends in rows
    ]
