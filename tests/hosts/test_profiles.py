"""Smaller installs, and the way from one profile to another."""

import pytest

from tests.hosts.support import (
    apply,
    assert_package_manager_works,
    assert_survives_an_upgrade,
    both_managers,
    driver_versions,
    host_with_dkms_in_reach,
    refused,
    run,
    trees,
)

CUDA = ("--cuda", "11.8", "--roles", "nccl")
pytestmark = pytest.mark.timeout(600)


def having(host, *words):
    return sorted(name for name in host.packages() if any(word in name for word in words))


@pytest.mark.parametrize("system", ["ubuntu20.04", "rocky9"])
def test_cuda_shrinks_step_by_step_and_rolls_back(lab, system):
    host = host_with_dkms_in_reach(lab, system, gpus=["a100"])
    run(lab, host, "apply", *CUDA, "--reboot")
    assert having(host, "nsight")

    devel = apply(lab, host, *CUDA, "--profile", "devel")
    assert not having(host, "nsight")
    assert "cuda: nvcc compiles a kernel" in devel.results("passed")

    runtime = apply(lab, host, *CUDA, "--profile", "runtime")
    assert [each["name"] for each in (*devel.packages, *runtime.packages) if each["to"]] == []
    assert not [name for name in having(host, "cuda", "cublas", "cudnn", "nccl") if "-dev" in name]
    assert not having(host, "nvcc")
    left_out = {check["name"]: check["detail"] for check in runtime.checks if check["result"] == "skipped"}
    assert left_out["cuda: nvcc compiles a kernel"] == "the profile or the lock leaves out cuda-nvcc"
    assert "cuda: loader finds the matching cublas" in runtime.results("passed")
    assert run(lab, host, "verify").results("failed") == []
    assert_survives_an_upgrade(host, "cuda", "cublas", "nccl", "nvidia")
    before = host.packages()

    driver = apply(lab, host, "--cuda", "11.8", "--profile", "driver")
    assert list(driver.stack) == ["nvidia_driver"]
    assert not having(host, "11-8", "cudnn", "nccl")
    assert trees(host, "/usr/local/cuda*") == []
    assert "drift" not in run(lab, host, "status", "--cuda", "11.8", "--profile", "driver").warnings
    assert "GPU 0" in host.run("nvidia-smi -L").stdout

    run(lab, host, "rollback", gpuprov_profile="driver")
    assert host.packages() == before
    assert_package_manager_works(host)


@pytest.mark.parametrize(
    ("system", "release"), [("ubuntu18.04", "10.0"), ("ubuntu20.04", "10.1"), ("ubi9", "12.2")]
)
def test_cudas_runtime_needs_no_compiler_and_grows_to_the_whole(lab, system, release):
    host = lab.host(system)

    small = apply(lab, host, "--cuda", release, "--profile", "runtime")

    assert not having(host, "nvcc", "cublas-dev", "gcc-8")
    assert {"cuda: loader finds the matching cublas", "cudnn: loader finds the version"} <= {
        *small.results("passed")
    }
    before = host.packages()
    assert "cuda: nvcc is the release" in run(lab, host, "apply", "--cuda", release).results("passed")
    run(lab, host, "rollback")
    assert having(host, "cu") == sorted(name for name in before if "cu" in name)
    assert run(lab, host, "verify").results("failed") == []


def test_a_new_release_in_a_smaller_profile_does_not_carry_the_tools_over(lab):
    host = lab.host("ubuntu20.04")
    run(lab, host, "apply", "--cuda", "11.4")

    apply(lab, host, "--cuda", "11.8", "--profile", "runtime")

    assert "cuda-libraries-11-8" in host.packages()
    assert not having(host, "11-4", "nvcc", "nsight")


@pytest.mark.parametrize("toolkit", [{"cuda": "11.8"}, {"rocm": "6.1"}], ids=str)
def test_a_smaller_profile_leaves_what_someone_else_installed(lab, toolkit):
    host = lab.host("ubuntu20.04", gpus=["a100" if "cuda" in toolkit else "mi210"])
    host.install_by_hand(**toolkit)
    ((name, release),) = toolkit.items()
    theirs = set(having(host, "cuda-", "rocm-", "hip"))

    for profile in ("full", "runtime", "driver"):
        run(lab, host, "apply", f"--{name}", release, "--profile", profile)

        assert theirs <= host.packages().keys(), profile


@both_managers
def test_rocms_runtime_survives_an_upgrade_and_cannot_compute(lab, system):
    host = lab.host(system, gpus=["mi210"])
    request = ("--rocm", "6.1", "--amd-driver", "kernel" if host.system.apt else "keep")

    done = apply(lab, host, *request, "--profile", "runtime")

    assert not having(host, "rocm-dev", "rocblas-dev", "rocm-gdb")
    assert "rocm: loader finds the release" in done.results("passed")
    assert "rocm: hipcc compiles a kernel" in done.results("skipped")
    assert_survives_an_upgrade(host, "roc", "hip")
    computed = run(lab, host, "verify", *request, "--profile", "runtime", "--compute", code=1)
    assert "the profile runtime has no headers" in computed.checks[-1]["detail"]


@pytest.mark.parametrize(
    ("system", "gpu", "release", "gone"),
    [
        ("ubuntu20.04", "rx580", "3.5.1", "rocm-dev"),
        ("ubuntu22.04", "mi210", "6.2.4", "rocm-gdb"),
        ("ubuntu24.04", "mi210", "7.14", "amdrocm-blas-dev"),
    ],
)
def test_rocm_shrinks_without_fetching_its_libraries_again(lab, system, gpu, release, gone):
    host = lab.host(system, gpus=[gpu])
    request = ("--rocm", release, "--amd-driver", "keep")
    run(lab, host, "apply", *request)
    assert having(host, gone)

    done = apply(lab, host, *request, "--profile", "runtime")

    assert not [name for name in having(host, gone) if "device-libs" not in name]
    assert not [each for each in done.packages if each["name"] in ("rocblas", "miopen-hip", "rocm-llvm")]
    assert {"rocm: loader finds the release", "rocm: hip starts"} <= {*done.results("passed")}


@pytest.mark.parametrize("system", ["ubuntu20.04", "rocky9"])
def test_amds_driver_alone_is_verified_locked_and_rolled_back(lab, system):
    host, twin = (host_with_dkms_in_reach(lab, system, name=name, gpus=["mi210"]) for name in ("one", "two"))
    request = ("--profile", "driver", "--amd-driver", "dkms", "--reboot")

    done = apply(lab, host, "--rocm", "6.1", *request)

    assert done.stack == {"amd_driver": "dkms"}
    assert trees(host) == []
    assert_survives_an_upgrade(host, "amdgpu")
    assert run(lab, host, "verify").results("passed")
    first = host.packages()["amdgpu-dkms"]
    run(lab, host, "lock", "-o", "gpu.lock")
    run(lab, twin, "apply", "--lock", "gpu.lock")
    assert twin.packages()["amdgpu-dkms"] == first

    run(lab, host, "apply", "--rocm", "6.0", *request)
    assert host.packages()["amdgpu-dkms"] != first
    run(lab, host, "rollback")
    assert host.packages()["amdgpu-dkms"] == first

    run(lab, host, "apply", "--rocm", "6.1", "--amd-driver", "dkms")
    run(lab, host, "apply", "--rocm", "6.1", *request)
    assert (trees(host), having(host, "rocm")) == ([], [])
    assert run(lab, host, "apply", "--profile", "driver").status == "ok"
    assert host.packages()["amdgpu-dkms"] == first


def test_a_disk_that_is_too_small_is_told_of_a_profile_that_fits(lab):
    host, request = lab.host("ubuntu20.04"), ("--cuda", "11.8", "--cudnn", "none")

    def kilobytes(profile):
        packages = run(lab, host, "plan", *request, "--profile", profile).packages
        return sum(each["installed_bytes"] for each in packages if "cu" in each["name"]) // 1024

    host.small_disk("/usr/local", kilobytes("runtime") + 4)
    assert run(lab, host, "plan", *request, "--profile", "runtime").status == "pending"

    assert refused(lab, host, *request).said("disk-space").endswith("Or use --profile runtime, which fits.")

    host.small_disk("/usr/local", 4)
    assert "--profile" not in refused(lab, host, *request).said("disk-space")


def test_a_named_driver_leaves_the_other_vendors_stack_and_rolls_back(lab):
    host = lab.host("ubuntu22.04", gpus=["a100", "mi210"])
    run(lab, host, "apply", "--rocm", "6.1", "--amd-driver", "kernel")

    run(lab, host, "apply", "--nvidia-driver", "535", "--profile", "driver", "--reboot")
    assert "rocm-dev" in host.packages()

    both = ("--profile", "driver", "--rocm", "6.1", "--amd-driver", "kernel", "--cuda", "11.8")
    run(lab, host, "apply", *both)
    assert not having(host, "rocm")
    run(lab, host, "apply", *both, "--nvidia-driver", "570")
    run(lab, host, "rollback")
    assert {version[:3] for version in driver_versions(host)} == {"535"}
