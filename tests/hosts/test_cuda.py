"""CUDA, cuDNN and NVIDIA's driver are installed, pinned, changed and removed over SSH."""

import pytest

from tests.hosts.support import (
    apply,
    as_user,
    assert_package_manager_works,
    assert_survives_an_upgrade,
    driver_versions,
    refused,
    run,
    target_of,
    trees,
    unchanged,
)

STACK = ("cuda", "cudnn", "cublas", "nvidia", "nccl")


def test_10_1_on_20_04_keeps_its_own_cublas_and_gets_a_compiler(lab):
    host = lab.host("ubuntu20.04", gpus=["t4"])

    apply(lab, host, "--cuda", "10.1", "--roles", "nccl")

    packages = host.packages()
    assert packages["libcublas10"] == packages["libcublas-dev"] == "10.2.1.243-1"
    assert packages["libnccl2"].endswith("+cuda10.1")
    assert target_of(host, "/usr/local/cuda/nvvm/bin/gcc").endswith("gcc-8")
    assert target_of(host, "/usr/bin/gcc").endswith("gcc-9")
    assert not [path for path in lab.mirror.requests if "ubuntu1804" in path and "nvidia-" in path]
    host.add_vendor_sources(cuda="ubuntu1804")
    assert_survives_an_upgrade(host, *STACK)

    apply(lab, host, "--cuda", "11.2", "--cudnn", "8.1")

    packages = host.packages()
    assert not [name for name in packages if "10-1" in name or name in ("libcublas10", "libcudnn7")]
    assert packages["libnccl2"].endswith("+cuda11.2")
    assert trees(host, "/usr/local/cuda-1*") == ["/usr/local/cuda-11.2"]
    assert as_user(host, "echo $CUDA_VERSION $CUDNN_VERSION") == "11.2 8.1.1.33"
    assert_survives_an_upgrade(host, *STACK)


def test_toolkits_of_others_stay_through_a_change_and_a_removal(lab):
    host = lab.host("ubuntu20.04", gpus=["t4"])
    host.install_by_hand(cuda="12.2")
    theirs = host.packages()

    done = apply(lab, host, "--cuda", "11.8", "--roles", "nvidia_container_toolkit")
    assert "12.2" in done.said("other-toolkits")
    assert target_of(host, "/usr/local/cuda") == "/usr/local/cuda-11.8"
    assert "nvidia-container-toolkit" in host.run("apt-mark showhold").stdout

    apply(lab, host, "--cuda", "11.4")
    assert "release 11.4" in as_user(host, "nvcc --version")
    assert not [name for name in host.packages() if "11-8" in name]

    run(lab, host, "remove", "cuda")
    left = {name for name in host.packages() if any(word in name for word in STACK)}
    assert left == {name for name in theirs if any(word in name for word in STACK)}
    assert target_of(host, "/usr/local/cuda") == "/usr/local/cuda-12.2"
    assert [path for path in host.snapshot() if path.startswith("/etc") and "gpuprov" in path] == []
    assert host.run("apt-mark showhold").stdout == ""
    assert_package_manager_works(host)
    with unchanged(host):
        assert run(lab, host, "remove", "cuda").status == "ok"


def test_driver_branches_switch_up_and_down_and_the_fabric_manager_follows(lab):
    host = lab.host("ubuntu20.04", gpus=["a100", "a100"], nvswitches=2)
    host.install_by_hand(nvidia_driver="450")
    host.reboot()
    request = ("--cuda", "11.0", "--cudnn", "none")

    for branch in ("535", "470"):
        done = apply(lab, host, *request, "--nvidia-driver", branch, "--reboot")

        (version,) = driver_versions(host)
        assert version.startswith(f"{branch}.")
        assert f"nvidia-fabricmanager-{branch}" in host.packages()
        assert version in host.read("/proc/driver/nvidia/version")
        assert "nvidia_driver: service is running: nvidia-fabricmanager" in done.results("passed")
        assert_survives_an_upgrade(host, *STACK)

    assert "470." in branch_check(lab, host, "535")
    # As when an old module comes out of the initramfs at every boot.
    host.write("/sys/module/nvidia/version", "535.216.01\n")
    assert "535.216.01 is loaded" in branch_check(lab, host, "470")


def branch_check(lab, host, branch):
    checks = run(lab, host, "verify", "--nvidia-driver", branch, code=1).checks
    (check,) = [each for each in checks if each["name"].endswith("of the requested branch")]
    assert check["result"] == "failed"
    return check["detail"]


def test_el9_switches_the_module_stream(lab):
    host = lab.host("rhel9", gpus=["a100"])
    host.install("epel-release")
    request = ("--cuda", "11.8", "--cudnn", "8.9")

    apply(lab, host, *request, "--nvidia-driver", "570")
    done = apply(lab, host, *request, "--nvidia-driver", "535", "--reboot")

    (version,) = driver_versions(host)
    assert version.startswith("535.")
    assert "stream=535-dkms" in host.read("/etc/dnf/modules.d/nvidia-driver.module")
    assert host.packages()["libcudnn8"].endswith(".cuda11.8")
    assert {check["result"] for check in done.checks} == {"passed"}
    assert_survives_an_upgrade(host, *STACK)

    run(lab, host, "remove", "cuda")
    assert not [name for name in host.packages() if any(word in name for word in STACK)]
    assert_package_manager_works(host)


def test_ubi9_borrows_an_old_toolkit_from_rhel8(lab):
    host = lab.host("ubi9", gpus=["t4"])

    done = apply(lab, host, "--cuda", "11.2")

    assert "borrowed-repository" in done.warnings
    assert "release 11.2" in as_user(host, "nvcc --version")
    assert "rhel8" not in host.run("cat /etc/yum.repos.d/*").stdout
    assert not driver_versions(host)
    assert_survives_an_upgrade(host, *STACK)


@pytest.mark.parametrize(
    ("system", "gpu", "cuda", "branch", "is_open", "cudnn"),
    [
        ("ubuntu22.04", "k80", "11.8", "470", False, "8.7.0"),  # past the empty 470 packages that lead to 535
        ("ubuntu22.04", "v100", "12.8", "580", False, "9.10.2"),
        ("ubuntu24.04", "b200", "13.0", "580", True, "9.26.0"),
    ],
)
def test_the_driver_and_cudnn_fit_the_card(lab, system, gpu, cuda, branch, is_open, cudnn):
    host = lab.host(system, gpus=[gpu])

    done = apply(lab, host, "--cuda", cuda, "--reboot")

    banner = host.read("/proc/driver/nvidia/version")
    assert f" {branch}." in banner
    assert ("Open Kernel" in banner) == is_open
    assert as_user(host, "echo $CUDNN_VERSION").startswith(f"{cudnn}.")
    assert {check["result"] for check in done.checks} == {"passed"}


@pytest.mark.remedy("kernel-unsupported")
def test_auto_builds_on_linux_7_where_the_toolkits_own_branch_does_not(lab):
    host = lab.host("ubuntu24.04", gpus=["t4"], kernel="7.0.0-28-generic")
    request = ("--cuda", "12.8", "--cudnn", "none")
    assert "580" in run(lab, host, "plan", *request, "--nvidia-driver", "570", code=1).said(
        "kernel-unsupported"
    )

    run(lab, host, "apply", *request, "--reboot")

    assert driver_versions(host) == {"580.142"}


def test_a_kept_driver_is_untouched_even_by_upgrades_and_must_suffice(lab):
    host = lab.host("ubuntu20.04", gpus=["t4"], headers=True)
    host.install("nvidia-driver-470-server")
    host.reboot()
    keep = ("--nvidia-driver", "keep")
    assert "470" in refused(lab, host, "--cuda", "12.2", *keep).said("driver-too-old")

    done = apply(lab, host, "--cuda", "11.2", *keep)

    assert not [package for package in done.packages if "nvidia" in package["name"]]
    assert "nvidia" not in host.run("apt-mark showhold").stdout
    assert_survives_an_upgrade(host, *STACK)


def test_what_does_not_exist_is_refused_with_what_does(lab):
    host = lab.host("ubuntu22.04", gpus=["t4"])
    said = refused(lab, host, "--cuda", "11.4").said("not-published")
    assert "11.7" in said
    assert "20.04" in said

    outcome = refused(lab, host, "--cuda", "11.8", "--cudnn", "8.8")
    assert "8.9" in " ".join(outcome.said(code) for code in outcome.blockers)


def test_a_request_that_is_met_moves_only_with_update(lab):
    host = lab.host("ubuntu18.04")
    apply(lab, host, "--cuda", "11.0", "--cudnn", "8.0.2")

    assert run(lab, host, "apply", "--cuda", "11.0", "--cudnn", "8.0").status == "ok"
    assert run(lab, host, "apply", "--cuda", "11.0").status == "ok"
    assert host.packages()["libcudnn8"].startswith("8.0.2")

    assert run(lab, host, "apply", "--cuda", "11.0", "--cudnn", "8.0", "--update").status == "changed"
    assert host.packages()["libcudnn8"] == "8.0.5.39-1+cuda11.0"
    assert as_user(host, "echo $CUDNN_VERSION") == "8.0.5.39"
    with unchanged(host):
        assert run(lab, host, "apply", "--cuda", "11.0", "--cudnn", "8.0", "--update").status == "ok"


def test_both_makers_in_one_inventory_and_in_one_host(lab):
    amd, nvidia = lab.host("ubuntu20.04", gpus=["mi210"]), lab.host("ubuntu20.04", gpus=["t4"])
    both = lab.host("ubuntu20.04", gpus=["mi210", "t4"])
    inventory = lab.inventory(
        {"amd": [amd, both], "nvidia": [nvidia, both]},
        group_vars={"amd": {"gpuprov_rocm": "6.1"}, "nvidia": {"gpuprov_cuda": "11.8"}},
    )

    first, second = (lab.gpuprov("apply", "-i", inventory, "--reboot", "--json") for _ in range(2))

    assert (first.code, second.code) == (0, 0), first
    assert {each["status"] for each in second.json["hosts"].values()} == {"ok"}
    stacks = [{"rocm-dev", "cuda-toolkit-11-8"} & host.packages().keys() for host in (amd, nvidia, both)]
    assert stacks == [{"rocm-dev"}, {"cuda-toolkit-11-8"}, {"rocm-dev", "cuda-toolkit-11-8"}]
    as_user(both, "rocminfo && nvidia-smi")
