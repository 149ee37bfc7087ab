"""Debian as itself: its own packages, kernel image, kmod, initramfs-tools and systemd, with no stand-in."""

import functools

from tests.lab import images, roots
from tests.lab.cache import HERE
from tests.lab.debian_archive import Archive
from tests.lab.systems import System

# The kernel is the archive's; a container runs on the one named here.
SYSTEMS = {
    "debian12": System("debian12", "bookworm", "12", 12, ("6.1.0-37-amd64",), "bookworm"),
    "debian13": System("debian13", "trixie", "13", 14, ("6.12.43+deb13-amd64",), "trixie"),
}
MACHINE = "systemd systemd-sysv linux-image-cloud-amd64 zstd"
HEADERS = "linux-headers-cloud-amd64 dkms"
DRIVER = "nvidia-kernel-dkms nvidia-smi libcuda1 libnvidia-cfg1 libnvidia-nvvm4 nvidia-persistenced"
TESLA_470 = (
    "nvidia-tesla-470-kernel-dkms nvidia-tesla-470-smi libnvidia-tesla-470-cuda1 libnvidia-tesla-470-cfg1 "
    "libnvidia-tesla-470-nvvm4"
)
DRIVERS_12 = Archive("bookworm", (HEADERS, DRIVER, TESLA_470))
ONE_FILE = "/usr/local/src/one-file"


def archive(system, *installs):
    return Archive(system.suite, installs)


def build_one_file(host):
    """Have the real DKMS build an empty module in the place of NVIDIA's sources, which take minutes."""
    host.write(
        f"{ONE_FILE}/nvidia.c",
        '#include <linux/module.h>\nMODULE_LICENSE("GPL");\nMODULE_VERSION(VERSION);\n',
    )
    host.write(f"{ONE_FILE}/build.sh", (HERE / "one-file.sh").read_text())
    for name in ("current", "current-open", "tesla-470", "tesla-535"):
        host.write(
            f"/etc/dkms/nvidia-{name}.conf", f'MAKE[0]="sh {ONE_FILE}/build.sh $kernelver $PACKAGE_VERSION"\n'
        )


def builds(host):
    """How many such builds have begun."""
    return len(host.run(f"cat {ONE_FILE}/builds || :").stdout.splitlines())


@functools.cache
def image(system, python=False, container=False, headers=False):
    """The layers of a host's disk, uppermost first. With `headers` it is ready to build modules."""
    script = f"sh /mnt/customise.sh {system.name} {images.USER}"
    layers = images.layer(system.name, (roots.root(system.suite) / "root",), script)
    if container:
        layers = images.layer(f"{system.name}-container", layers, "touch /.dockerenv")
    else:
        layers = images.with_systemd(system, images.with_packages(system, layers, MACHINE))
    for is_wanted, names in ((headers, HEADERS), (python, "python3 python3-venv")):
        if is_wanted:
            layers = images.with_packages(system, layers, names)
    return layers
