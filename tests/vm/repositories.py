"""The lab's repositories, made fit for a guest with a real kernel, systemd and DKMS."""

import re
from dataclasses import replace
from pathlib import Path

from tests.lab.standins import distro, nvidia
from tests.vm.bootstrap import guest_root
from tests.vm.disk import OUTDATED, SYSTEM

CUDA = f"compute/cuda/repos/{SYSTEM.nvidia_name}/x86_64"
DKMS_CONF = """PACKAGE_NAME=nvidia
PACKAGE_VERSION={version}
BUILT_MODULE_NAME[0]=nvidia
DEST_MODULE_LOCATION[0]=/updates/dkms
AUTOINSTALL=yes
"""


def _real(package):
    version = package.version.partition("-")[0]
    source = f"/usr/src/nvidia-{version}"
    if f"{source}/dkms.conf" in package.files:
        files = {
            f"{source}/dkms.conf": DKMS_CONF.format(version=version),
            f"{source}/Makefile": "obj-m := nvidia.o\n",
            f"{source}/version.h": f'#define DRIVER_VERSION "{version}"\n',
            f"{source}/nvidia.c": Path(__file__).with_name("nvidia.c").read_text(),
        }
        return replace(package, files=files)
    if package.name.startswith("nvidia-dkms"):
        return replace(package, postinst=f"/usr/lib/dkms/common.postinst nvidia {version}")
    return package


def publish_driver(mirror):
    """NVIDIA's repository, in which the driver has source that compiles."""
    (cuda,) = [repository for repository in nvidia.repositories() if repository.path == CUDA]
    mirror.add_apt_repository(f"nvidia/{CUDA}", list(map(_real, cuda.packages)), cuda.key, **cuda.release)


def publish_system(mirror):
    """Ubuntu's stand-ins for what the guest lacks, and one update."""
    installed = re.findall(r"^Package: (.+)", (guest_root() / "var/lib/dpkg/status").read_text(), re.M)
    (ubuntu,) = [each for each in distro.repositories() if each.path == f"ubuntu/{SYSTEM.codename}"]
    lacking = [
        package
        for package in ubuntu.packages
        if package.name not in installed and not re.search("nvidia|^linux-", package.name)
    ]
    # The guest's real GCC is 12, whose C++ headers hipcc needs and 20.04 does not have.
    (jammy,) = [each for each in distro.repositories() if each.path == "ubuntu/jammy"]
    lacking += [package for package in jammy.packages if package.name == "libstdc++-12-dev"]
    mirror.add_apt_repository("guest", [*lacking, replace(OUTDATED, version="2.0-1")], suite=SYSTEM.codename)
