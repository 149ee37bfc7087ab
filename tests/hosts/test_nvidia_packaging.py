"""The traps in NVIDIA's and Ubuntu's packaging, also on hosts that the released gpuprov led into them."""

import pytest

from tests.export.exporting import assert_apply_finds_nothing, export, run_script
from tests.hosts.support import apply, assert_survives_an_upgrade, mirror_off, run, status_of
from tests.lab.standins import nvidia, nvidia_driver
from tests.release.released import run_released


def versions(host, word):
    return {
        name: v.rpartition(":")[2].partition("-")[0] for name, v in host.packages().items() if word in name
    }


@pytest.mark.remedy("driver-mismatch")
def test_another_branchs_nvml_is_replaced_and_the_branch_stays(lab):
    host = lab.host("rhel9", gpus=["t4"])
    host.install("epel-release")
    request = ("--cuda", "11.8", "--cudnn", "none")
    run_released(lab, host, "apply", *request, "--no-verify")
    host.reboot()
    before = host.packages()
    assert "mismatch" in host.run("nvidia-smi", check=False).stdout
    assert "libnvidia-ml is 590" in status_of(lab, host).said("driver-mismatch")

    run(lab, host, "apply", *request)

    assert dict(before.items() ^ host.packages().items()).keys() == {"libnvidia-ml", "nvidia-driver-NVML"}
    assert_survives_an_upgrade(host, "nvidia")
    assert "535.216.01" in host.run("nvidia-smi").stdout


def with_signed_modules(lab, install=True):
    host = lab.host("ubuntu22.04", gpus=["t4"])
    host.add_packages(
        *nvidia_driver.signed_modules(host.system, "5.15.0-105-generic", "535.247.01"), install=False
    )
    host.install("linux-image-generic")
    if install:
        host.install("linux-modules-nvidia-535-server-generic", "nvidia-utils-535-server")
        host.run("update-initramfs -u")
        host.reboot()
    return host


def assert_follows_the_kernel(host):
    host.add_packages(
        *nvidia_driver.signed_modules(host.system, "5.15.0-139-generic", "535.288.01"), install=False
    )
    host.upgrade()
    host.reboot()
    assert host.run("uname -r").stdout == "5.15.0-139-generic\n"
    assert "535.288.01" in host.run("nvidia-smi").stdout


def test_a_rollback_to_signed_modules_leaves_them_free_to_follow_the_kernel(lab):
    host = with_signed_modules(lab)
    before = versions(host, "nvidia")
    run(lab, host, "apply", "--nvidia-driver", "570", "--reboot")

    run(lab, host, "rollback", "--reboot")

    assert versions(host, "nvidia") == before
    assert_follows_the_kernel(host)


@pytest.mark.parametrize("by", ["apply", "script"])
def test_a_lock_of_signed_modules_leaves_them_free_to_follow_the_kernel(lab, by):
    model, copy = with_signed_modules(lab), with_signed_modules(lab, install=False)
    lock = str(lab.directory / "gpu.lock")
    assert lab.gpuprov("lock", "-i", lab.inventory(model), "-o", lock).code == 0

    if by == "script":
        assert run_script(copy, export(lab, "script", "--lock", lock)).code == 0
        copy.reboot()
    else:
        run(lab, copy, "apply", "--lock", lock, "--reboot")

    assert versions(copy, "nvidia") == versions(model, "nvidia")
    assert run(lab, copy, "apply", "--lock", lock).packages == []
    assert_follows_the_kernel(copy)


@pytest.mark.remedy("driver-precompiled")
def test_signed_modules_are_unpinned_and_follow_the_kernel(lab):
    host = with_signed_modules(lab)
    request = ("--cuda", "12.2", "--cudnn", "none")
    run_released(lab, host, "apply", *request)
    assert "is pinned" in status_of(lab, host).said("driver-precompiled")

    done = apply(lab, host, *request)

    assert done.packages == [] and "not pinned" in done.said("driver-precompiled")
    assert run(lab, host, "apply", *request, "--nvidia-driver", "535").status == "ok"
    assert_follows_the_kernel(host)
    assert_survives_an_upgrade(host, "cuda")


def test_nvidias_keyring_may_come_later_also_where_the_old_source_line_was(lab):
    old, scripted = hosts = lab.hosts(2, "ubuntu22.04", container=True)
    request = ("--cuda", "12.2", "--cudnn", "none")
    run_released(lab, old, "apply", *request, "--no-verify")
    with mirror_off(lab):
        assert run(lab, old, "apply", *request, "--no-verify").status == "changed"
    assert (
        run_script(scripted, export(lab, "script", "--os", "ubuntu22.04", *request, "--container")).code == 0
    )

    for host in hosts:
        host.add_packages(nvidia.keyring(lab.mirror, "ubuntu2204"))

        assert_survives_an_upgrade(host, "cuda")


def test_a_b200_board_gets_its_fabric_from_apply_and_from_a_script(lab):
    applied, scripted = lab.hosts(2, "ubuntu22.04", gpus=["b200"], nvswitches=2, cloud=True)
    request = ("--cuda", "12.8", "--cudnn", "none")
    run_released(lab, applied, "apply", *request, "--nvidia-driver", "580.95.05", "--no-verify")
    applied.reboot()
    assert "error 802" in str(run(lab, applied, "verify", *request, code=1).checks)

    done = apply(lab, applied, *request)
    assert (
        run_script(scripted, export(lab, "script", "--os", "ubuntu22.04", "--gpu", "b200", *request)).code
        == 0
    )
    scripted.reboot()

    assert "nvidia_gpus: cuda starts" in done.results("passed")
    assert scripted.packages() == applied.packages()
    scripted.run("systemctl is-active nvidia-fabricmanager")
    run(lab, applied, "rollback", "--no-verify")
    assert not versions(applied, "fabric")
    assert_apply_finds_nothing(lab, scripted, *request)


def test_ubuntus_pointer_does_not_win_by_its_higher_revision(lab):
    host = lab.host("ubuntu22.04", gpus=["t4"])

    run(lab, host, "apply", "--nvidia-driver", "570", "--no-verify")

    assert set(versions(host, "nvidia").values()) == {"570.211.01"}
    assert_survives_an_upgrade(host, "nvidia")


@pytest.mark.parametrize(
    ("system", "cuda", "driver", "nvml"),
    [
        ("ubuntu26.04", "13.4", "615.71.09", "libnvidia-compute"),
        ("rhel10", "13.0", "580.142", "libnvidia-ml"),
    ],
)
@pytest.mark.remedy("key-unconfirmed")
def test_the_newest_systems_get_their_own_repository_and_key(lab, system, cuda, driver, nvml):
    host = lab.host(system, gpus=["t4"])
    if not host.system.apt:
        host.install("epel-release")
        refusal = run(lab, host, "plan", "--cuda", cuda, code=1, gpuprov_trusted_keys=None)
        assert "CDF6BA43.pub" in refusal.said("key-unconfirmed")

    done = run(lab, host, "apply", "--cuda", cuda, "--reboot")

    assert {check["result"] for check in done.checks} == {"passed"}
    assert versions(host, nvml) == {nvml: driver}
