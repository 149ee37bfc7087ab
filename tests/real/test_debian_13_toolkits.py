"""The toolkits on Debian 13, with its apt 3 and sqv, and amdgpu's firmware on a kernel of Debian's."""

import pytest

from tests.hosts.support import (
    apply,
    assert_package_manager_works,
    assert_survives_an_upgrade,
    refused,
    run,
    status_of,
)
from tests.lab import debian
from tests.lab.keys import bound_with_sha1

# apt takes the first of the C++ libraries that rocm-llvm names and the archive has.
FOR_AMDS = {"debian12": "g++ libstdc++-11-dev", "debian13": "g++ libstdc++-12-dev"}
OWN_ROCM = "rocminfo libamdhip64-dev libucx0"
REQUEST = ("--rocm", "7.2", "--cuda", "13.1", "--nvidia-driver", "keep")


def archive(name, *installs):
    return debian.archive(
        debian.SYSTEMS[name], f"{FOR_AMDS[name]} libnuma1 libdrm-dev file kmod python3-pip", *installs
    )


def test_both_toolkits_on_debian_13_beside_the_rocm_that_its_mpi_needs(lab):
    host = lab.host("debian13", container=True)
    archive("debian13", "build-essential", OWN_ROCM).add_to(host, ["main"])
    host.install(*OWN_ROCM.split())
    assert host.run("apt-get --version").stdout.startswith("apt 3.") and not host.exists("/usr/bin/gpgv")
    assert status_of(lab, host).stack == {"rocm": "5.7.1+6.1.2"}
    with lab.mirror.substitute("*/rocm.gpg.key", bound_with_sha1("amd")):
        assert "SHA1" in refused(lab, host, *REQUEST).said("mirror-failed")

    done = apply(lab, host, *REQUEST)

    assert done.stack == {"rocm": "7.2", "cuda": "13.1", "cudnn": "9"}
    assert {"rocm: hipcc compiles a kernel", "cuda: nvcc compiles a kernel"} <= set(done.results("passed"))
    assert "/nvidia/compute/cuda/repos/debian13/x86_64/8793F200.pub" in lab.mirror.requests
    assert host.packages()["rocminfo"].endswith("~24.04")
    assert status_of(lab, host).findings == []
    assert_survives_an_upgrade(host, "roc", "hip", "cuda", "cudnn")

    run(lab, host, "remove", "cuda")
    assert "kept for libucx0: " in run(lab, host, "remove", "rocm").said("package-kept")

    left = [name for name in host.packages() if any(word in name for word in ("rocm", "hip64", "cuda"))]
    assert left == ["libamdhip64-5"]
    assert_package_manager_works(host)


@pytest.mark.parametrize("name", FOR_AMDS)
@pytest.mark.remedy("firmware-missing")
def test_the_kernels_own_amdgpu_gets_its_firmware(lab, name):
    host, request = lab.host(name, gpus=["mi210"]), ("--rocm", "7.2", "--amd-driver", "kernel")
    packages = archive(name, "linux-image-amd64", "firmware-amd-graphics")
    packages.add_to(host, ["main"])
    assert "built without DRM" in run(lab, host, "apply", *request, code=1).said("kernel-unsupported")

    host.run("echo update_initramfs=no >/etc/initramfs-tools/update-initramfs.conf")
    host.install("linux-image-amd64")
    kernel = host.run("ls /lib/modules | grep -v cloud").stdout.strip()
    host.reboot(kernel=kernel)
    without = run(lab, host, "apply", *request, code=1)
    assert "firmware-amd-graphics" in without.said("package-missing")
    assert "non-free-firmware" in without.said("firmware-missing")

    packages.add_to(host, ["main", "non-free-firmware"])
    assert run(lab, host, "apply", *request).reboot_required
    host.reboot(kernel=kernel)
    done = run(lab, host, "verify", *request, code=1)

    # Debian's own modprobe can load nothing here, and the checks say so.
    assert "amd_driver: module is loaded" in done.results("failed")
    assert "rocm: hipcc compiles a kernel" in done.results("passed")
    assert host.run("ls /lib/firmware/amdgpu/aldebaran_mec.bin*").stdout
    again = run(lab, host, "apply", *request, "--no-verify")
    assert (again.status, again.findings) == ("ok", [])

    host.run("rm /lib/firmware/amdgpu/aldebaran_mec.bin*")
    run(lab, host, "remove", "rocm")
    assert host.run("ls /lib/firmware/amdgpu/aldebaran_mec.bin*").stdout
