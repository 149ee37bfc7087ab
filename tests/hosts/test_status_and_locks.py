"""`status` reads any host; `lock` and `rollback` reproduce exact packages."""

import pytest

from tests.hosts.support import (
    apply,
    assert_package_manager_works,
    both_managers,
    refused,
    run,
    status_of,
    trees,
    unchanged,
)
from tests.lab import elf

STACK = ("amdgpu", "roc", "hip", "hsa", "cud", "cublas", "nvidia")


def stack_of(host):
    return {name: version for name, version in host.packages().items() if any(word in name for word in STACK)}


def test_status_reads_hosts_that_gpuprov_never_touched(lab):
    hosts = [lab.host("ubuntu20.04", name=f"gpu0{number}", gpus=["t4"]) for number in (1, 2, 3)]
    for host, cudnn in zip(
        hosts, ["8.1.1.33-1+cuda11.2", "8.1.1.33-1+cuda11.2", "8.1.0.77-1+cuda11.2"], strict=False
    ):
        host.install_by_hand(cuda="11.2", cudnn=cudnn, nvidia_driver="470")
        host.reboot()
    hosts[0].write("/usr/local/cuda-11.2/lib64/libcudnn.so.8.0.4", elf("libcudnn.so.8"))
    hosts[0].run("ldconfig")
    hosts[1].install_kernel("5.15.0-139-generic", headers=False)
    inventory = lab.inventory({"train": hosts}, gpuprov_cudnn="8.1.1", gpuprov_cuda="11.2")

    with unchanged(hosts[0]):
        result = lab.gpuprov("status", "-i", inventory, "--json")
        table = lab.gpuprov("status", "-i", inventory).stdout

    found = result.json["hosts"]
    said = {name: {each["code"]: each["message"] for each in found[name]["findings"]} for name in found}
    assert found["gpu01"]["stack"]["cuda"] == "11.2"
    assert "libcudnn.so.8.0.4" in said["gpu01"]["cudnn-duplicate"]
    assert "5.15.0-139" in said["gpu02"]["next-kernel-no-module"]
    assert "8.1.0" in said["gpu03"]["drift"]
    unasked = lab.gpuprov("status", "-i", lab.inventory({"train": hosts}), "--json").json["hosts"]["gpu03"]
    assert "sibling-differs" in [finding["code"] for finding in unasked["findings"]]
    row = next(line for line in table.splitlines() if line.startswith("gpu03 "))
    assert all(
        word in row for word in ("T4", "ubuntu20.04", "5.15.0-105", "470.", "cuda 11.2", "cudnn 8.1.0", "no")
    )


def test_a_driver_that_was_upgraded_under_the_loaded_module_is_explained(lab):
    host = lab.host("ubuntu20.04", gpus=["t4"], headers=True)
    host.add_vendor_sources(cuda=True)
    host.write(
        "/etc/apt/preferences.d/old",
        "Package: *nvidia* cuda-drivers*\nPin: version 470.82.*\nPin-Priority: 999\n",
    )
    host.install("cuda-drivers-470")
    host.reboot()
    host.run("rm /etc/apt/preferences.d/old; apt-get -y dist-upgrade")

    outcome = status_of(lab, host)

    assert outcome.reboot_required
    assert "dist-upgrade" in outcome.said("driver-mismatch")


@both_managers
@pytest.mark.remedy("package-missing")
def test_a_lock_reproduces_a_hand_installed_stack_on_a_sibling(lab, system):
    model, sibling = lab.host(system), lab.host(system)
    cudnn = "8.6.0.163-1+cuda11.8" if model.system.apt else "8.9.0.131-1.cuda11.8"
    # UBI cannot have the whole toolkit.
    parts = ["cuda-compiler-11-8", "cuda-libraries-11-8", f"libcudnn8-devel-{cudnn}"]
    model.install_by_hand(cuda="11.8", cudnn=cudnn, packages=None if model.system.apt else parts)
    lock = lab.directory / "gpu.lock"
    with unchanged(model):
        run(lab, model, "lock", "-o", lock)
    assert cudnn in lock.read_text()

    gone = lab.directory / "gone.lock"
    gone.write_text(lock.read_text().replace(cudnn, cudnn.replace("-1", "-7")))
    assert cudnn in refused(lab, sibling, "--lock", gone).said("package-missing")

    apply(lab, sibling, "--lock", lock, gpuprov_cuda="12.2")
    assert stack_of(sibling) == stack_of(model)

    assert "lock-mismatch" in refused(lab, lab.host("ubuntu22.04"), "--lock", lock).blockers


@both_managers
@pytest.mark.remedy("no-rollback")
def test_rollback_brings_back_a_hand_installed_stack_exactly(lab, system):
    host = lab.host(system)
    host.install_by_hand(rocm="6.0", packages=["rocm-dev", "rocblas", "migraphx"])
    before = stack_of(host)
    assert "no-rollback" in run(lab, host, "rollback", code=1).blockers
    run(lab, host, "apply", "--rocm", "6.1")

    with unchanged(host):
        assert run(lab, host, "rollback", "--check").status == "pending"
    with lab.mirror.missing("/amd/*/6.0/*rocblas*"), unchanged(host, ignoring=("/var/cache/gpuprov",)):
        assert "rocblas" in run(lab, host, "rollback", code=1).said("mirror-failed")
    assert run(lab, host, "rollback", gpuprov_rocm="6.1").stack["rocm"] == "6.0"

    assert stack_of(host) == before
    assert trees(host) == ["/opt/rocm", "/opt/rocm-6.0.0"]
    assert_package_manager_works(host)


def test_rollback_undoes_a_first_install_a_driver_switch_and_a_removal(lab):
    host = lab.host("ubuntu20.04", gpus=["t4"])
    empty = stack_of(host)
    run(lab, host, "apply", "--cuda", "11.2")
    run(lab, host, "rollback")
    assert stack_of(host) == empty

    run(lab, host, "apply", "--cuda", "11.2", "--cudnn", "8.1.0", "--reboot")
    first = stack_of(host)
    run(lab, host, "apply", "--cuda", "12.2")
    assert not run(lab, host, "rollback").reboot_required
    assert stack_of(host) == first

    run(lab, host, "remove", "cuda")
    run(lab, host, "rollback")
    assert stack_of(host) == first
    assert_package_manager_works(host)


def test_a_driver_without_a_toolkit_comes_back(lab):
    host = lab.host("ubuntu20.04", gpus=["t4"])
    run(lab, host, "apply", "--nvidia-driver", "470", "--reboot")
    first = stack_of(host)

    run(lab, host, "remove", "cuda")
    assert run(lab, host, "rollback").status == "changed"
    assert stack_of(host) == first

    host.fail_script("nvidia-dkms-535")
    assert "restored" in run(lab, host, "apply", "--cuda", "12.2", "--nvidia-driver", "535", code=1).warnings
    assert stack_of(host) == first


def test_a_record_from_a_later_gpuprov_is_refused_not_misread(lab):
    host = lab.host("ubuntu20.04")
    host.write("/var/lib/gpuprov/sets/rocm", "format 2\nrelease 6.1.0\n")

    assert "format 2" in refused(lab, host, "--rocm", "6.1").said("record-format")
