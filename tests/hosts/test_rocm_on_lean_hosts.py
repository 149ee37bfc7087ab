"""ROCm on hosts that lack something: a cloud image's modules, UBI's Perl modules, a deleted tree."""

import pytest

from tests.export.exporting import assert_apply_finds_nothing, export, run_script
from tests.hosts.support import (
    apply,
    assert_package_manager_works,
    both_managers,
    refused,
    run,
    status_of,
    trees,
)
from tests.lab import Package

HWE, PATCHED_EL9 = "6.8.0-45-generic", "5.14.0-687.12.1.el9_8.x86_64"


@pytest.mark.parametrize(("kernel", "driver"), [(HWE, "kernel"), ("5.15.0-105-generic", "dkms")])
def test_a_cloud_image_gets_a_driver_that_loads(lab, kernel, driver):
    host = lab.host("ubuntu22.04", gpus=["mi210"], kernel=kernel, cloud=True)

    done = apply(lab, host, "--rocm", "6.1")

    assert (done.stack["amd_driver"], done.reboot_required) == (driver, True)
    host.reboot()
    assert "rocm: hip starts" in run(lab, host, "verify", "--rocm", "6.1").results("passed")


def test_a_kernel_whose_modules_are_gone_from_the_archive_is_refused(lab):
    host = lab.host("ubuntu22.04", gpus=["mi210"], kernel="6.8.0-11-generic", cloud=True)

    blocker = refused(lab, host, "--rocm", "6.1").blockers["package-missing"]

    assert "linux-modules-extra-6.8.0-11-generic" in blocker["message"]
    assert not [path for path in lab.mirror.requests if path.startswith("/amd") and path.endswith(".deb")]


def test_an_export_brings_a_cloud_image_its_amdgpu(lab):
    host = lab.host("ubuntu22.04", gpus=["mi210"], kernel=HWE, cloud=True)
    request = ("--rocm", "6.1", "--amd-driver", "kernel")

    result = run_script(host, export(lab, "script", "--os", "22.04", "--gpu", "mi210", *request))

    assert result.code == 0, result
    assert host.exists("/dev/kfd")
    assert_apply_finds_nothing(lab, host, *request)


def test_a_bare_ubi_is_told_what_6_0_needs(lab):
    outcome = refused(lab, lab.host("ubi9", gpus=["mi210"]), "--rocm", "6.0")

    assert "perl-File-BaseDir" in outcome.blockers["solver-failed"]["message"]
    assert "subscribed host" in outcome.said("dependency-unlikely")


def test_a_patched_rhel_9_keeps_its_own_driver(lab):
    host = lab.host("rhel9", gpus=["mi210"], kernel=PATCHED_EL9)

    done = run(lab, host, "apply", "--rocm", "6.1")

    assert "amdgpu-dkms" not in host.packages()
    assert "rocm: hip starts" in done.results("passed")


def test_a_downgrade_after_the_old_tree_was_deleted(lab):
    host = lab.host("ubuntu20.04", gpus=["rx580"], kernel="5.4.0-42-generic")
    host.install_by_hand(rocm="3.8")
    host.run("rm -rf /opt/rocm-3.8.0")

    apply(lab, host, "--rocm", "3.5.1", "--reboot")

    assert host.run("dpkg --verify llvm-amdgpu hsakmt-roct rocm-opencl").stdout == ""
    assert trees(host) == ["/opt/rocm", "/opt/rocm-3.5.1"]
    assert_package_manager_works(host)


@pytest.mark.parametrize("system", ["ubuntu22.04", "ubi9"])
@pytest.mark.remedy("files-missing")
def test_a_deleted_home_is_noticed_and_installed_again(lab, system):
    host = lab.host(system, gpus=["mi210"], container=True)
    run(lab, host, "apply", "--rocm", "6.1", "--no-verify")
    before = host.packages()
    host.run("rm -rf /opt/rocm-6.1.0")
    assert "/opt/rocm-6.1.0" in status_of(lab, host).said("files-missing")

    done = apply(lab, host, "--rocm", "6.1")

    assert host.packages() == before
    assert "rocm: hipcc compiles a kernel" in done.results("passed")
    assert not host.run("find /opt -name .gpuprov").stdout


def test_a_change_of_release_keeps_the_components_that_it_can_and_names_the_rest(lab):
    host = lab.host("ubi9", gpus=["mi210"])
    host.install_by_hand(rocm="6.1", packages=["rocm"])
    host.add_packages(Package("our-kernels", "1.0-1", files={"/opt/rocm-6.1.0/lib/ours.so": "ours"}))

    done = apply(lab, host, "--rocm", "6.2.4")

    # From 6.2, mivisionx needs a libva that UBI lacks.
    dropped = done.warnings["components-dropped"]["message"].rpartition(": ")[2].split(", ")
    assert {"mivisionx", "rocm", "our-kernels"} <= set(dropped)
    assert not host.packages().keys() & dropped
    assert all("60204" in host.packages()[name] for name in ("migraphx", "rpp", "hipfort-devel"))
    assert "package migraphx " in host.read("/var/lib/gpuprov/sets/rocm")


@both_managers
def test_carrying_a_component_over_hides_no_foreign_removal(lab, system):
    host = lab.host(system)
    host.install_by_hand(rocm="6.1", packages=["rocm-dev", "rocblas", "migraphx"])
    host.add_packages(Package("solver", depends=["rocprofiler-register"]))
    if not host.system.apt:
        host.install_perl_modules("6.0")

    planned = run(lab, host, "plan", "--rocm", "6.0", code=1)

    assert "solver" in planned.said("foreign-removal")
    assert "60000" in {each["name"]: each["to"] for each in planned.packages}["migraphx"]


def test_amds_module_does_not_displace_dracut_unasked(lab):
    host = lab.host("ubuntu26.04", gpus=["mi210"])

    assert "dracut" in refused(lab, host, "--rocm", "10.1", "--amd-driver", "dkms").said("foreign-removal")
