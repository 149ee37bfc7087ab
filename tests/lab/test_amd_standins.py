"""AMD's stand-ins fail where the real packages were seen to, and agree with what users counted."""

import pytest

from tests.lab.standins import rocm_core

COMPILE = "echo >/tmp/k.cpp && hipcc --offload-arch=gfx90a /tmp/k.cpp -o /tmp/k"


def closure(packages, name):
    needs = {each.name: [need.split()[0] for need in each.depends] for each in packages}
    found, waiting = set(), [name]
    while waiting:
        if (name := waiting.pop()) in needs and name not in found:
            found.add(name)
            waiting += needs[name]
    return found


@pytest.mark.parametrize(("series", "count"), [("10.0", 46), ("10.1", 49)])
def test_one_target_s_development_set_has_as_many_packages_as_users_got(series, count):
    packages = rocm_core.packages(rocm_core.RELEASES[series])

    assert len(closure(packages, f"amdrocm-core-dev{series}-gfx1151")) == count


@pytest.mark.parametrize("system", ["ubuntu26.04", "ubi10"])
def test_the_new_layout_hangs_on_links_that_any_target_s_removal_takes_away(lab, system):
    host = lab.host(system, gpus=["mi210"])
    host.install_by_hand(rocm="10.0", packages=["amdrocm10.0-gfx90a", "amdrocm10.0-gfx942"])
    assert "gfx90a" in host.run("/opt/rocm/bin/rocminfo").stdout
    assert host.read("/opt/rocm/core/.info/version") == "10.0.0\n"
    assert "hip_runtime.h' file not found" in host.run(COMPILE, check=False).stderr

    remove = "dpkg --purge" if host.system.apt else "rpm --erase"
    host.run(f"{remove} amdrocm10.0-gfx942 amdrocm-core10.0-gfx942")

    assert host.run("ls /opt/rocm").stdout == "core-10.0\n"


def test_the_new_layout_is_unpacked_through_the_old_one_s_link(lab):
    host = lab.host("ubuntu22.04", gpus=["mi210"])
    host.install_by_hand(rocm="7.2", packages=["rocm-core"])

    host.install_by_hand(rocm="7.14")

    assert host.exists("/opt/rocm-7.2.0/core-7.14/bin/hipcc")
    host.run(COMPILE)


def test_a_cloud_image_loads_amd_s_module_only_with_the_extra_modules(lab):
    host = lab.host("ubuntu22.04", gpus=["mi210"], cloud=True)
    host.install_by_hand(rocm="6.1", amd_driver=True, packages=["amdgpu-dkms"])
    assert "Unknown symbol" in host.run("modprobe amdgpu", check=False).stderr

    host.install("linux-modules-extra-5.15.0-105-generic")

    host.run("modprobe amdgpu && test -e /dev/kfd")


def test_an_old_module_fails_on_a_later_el9_and_6_0_needs_crb(lab):
    host = lab.host("rhel9", gpus=["mi210"], kernel="5.14.0-687.12.1.el9_8.x86_64")
    assert 'VERSION_ID="9.8"' in host.read("/etc/os-release")
    host.add_vendor_sources(rocm="6.0")

    assert "perl-File-BaseDir" in host.install("hip-runtime-amd", check=False).stderr

    host.install_by_hand(rocm="6.1", amd_driver=True, packages=["amdgpu-dkms"], check=False)
    assert "error:" in host.run("cat /var/lib/dkms/amdgpu/*/build/make.log").stdout


def test_3_8_cannot_be_removed_once_its_directory_is_gone(lab):
    host = lab.host("ubuntu20.04")
    host.install_by_hand(rocm="3.8", packages=["rocm-opencl"])

    host.run("rm -r /opt/rocm-3.8.0")

    assert "rmdir: failed" in host.run("dpkg --purge rocm-opencl", check=False).stderr


def test_udev_s_rules_count_in_the_order_of_their_names(lab):
    host = lab.host("rhel9", gpus=["mi210"])

    def after(name, rule):
        host.write(f"/etc/udev/rules.d/{name}.rules", f'KERNEL=="kfd", {rule}\n')
        return host.run("udevadm trigger; stat -c '%G %a' /dev/kfd").stdout.strip()

    assert after("40-early", 'GROUP="video", MODE="0600"') == "render 666"
    assert after("70-late", 'MODE="0660"') == "render 660"
    assert after("40-early", 'GROUP:="video"') == "video 660"
