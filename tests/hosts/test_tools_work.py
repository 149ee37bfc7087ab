"""The default checks compile a kernel and start the GPU runtime, as an ordinary user."""

import pytest

from tests.compute.cpu_gpu import TOP, equip
from tests.hosts.support import apply, run, unchanged

NVCC, CUINIT = "cuda: nvcc compiles a kernel", "nvidia_gpus: cuda starts"
HIPCC, HIPINIT = "rocm: hipcc compiles a kernel", "rocm: hip starts"


def outcome_of(lab, host, name, *request, code=0):
    [check] = [each for each in run(lab, host, "verify", *request, code=code).checks if each["name"] == name]
    return check["result"], check["detail"]


def failure_of(lab, host, name, *request):
    result, detail = outcome_of(lab, host, name, *request, code=1)
    assert result == "failed"
    return detail


def watched(host):
    """The stand-in compilers add a line to this file, where it exists."""
    host.write("/tmp/compiled", "", mode=0o666)
    return host


def compiled(host):
    """The targets of each compilation since the last look."""
    lines = host.run("cat /tmp/compiled; : >/tmp/compiled").stdout.splitlines()
    return [line.partition(":")[2].split() for line in lines]


def test_a_success_is_remembered_until_something_that_decides_it_changes(lab):
    host = watched(lab.host("ubuntu20.04", gpus=["v100", "t4", "t4"]))
    request = ("--cuda", "11.2", "--cudnn", "none", "--nvidia-driver", "keep")
    apply(lab, host, *request)
    assert compiled(host) == [["sm_70", "sm_75"]]

    [memory] = lab.home.glob("state/gpuprov/compiled/*")
    host.run("useradd -m bob")
    for change, users in (
        (lambda: host.install("file"), "ops"),
        (lambda: host.run("echo 'export NVCC_CCBIN=g++' >>~ops/.profile"), "ops"),
        (lambda: host.run("echo >>/usr/bin/gcc-9"), "ops"),
        (lambda: memory.write_bytes(b"\xff'$(false)"), "ops"),
        (lambda: None, "bob"),
    ):
        change()
        with unchanged(host):
            for _ in range(2):
                assert outcome_of(lab, host, NVCC, *request, "--users", users)[0] == "passed"
        assert len(compiled(host)) == 1


def test_a_failure_names_the_first_error_and_is_never_remembered(lab):
    host = lab.host("ubuntu20.04", gpus=["v100"])
    request = ("--cuda", "10.2", "--nvidia-driver", "keep")
    assert NVCC in apply(lab, host, *request).results("passed")

    host.run("mv /usr/local/cuda/nvvm/bin/gcc /root")
    for _ in range(2):
        detail = failure_of(lab, host, NVCC, *request)
        assert detail.startswith("ops cannot compile for sm_70: ")
        assert detail.endswith("unsupported GNU version! gcc versions later than 8 are not supported!")

    host.run("mv /root/gcc /usr/local/cuda/nvvm/bin; mv /usr/lib/gcc/*/8/cc1plus /root")
    assert "cannot execute 'cc1plus'" in failure_of(lab, host, NVCC, *request)


def test_cuda_10_2_takes_either_of_its_cublas_builds_and_not_that_of_10_1(lab):
    host = lab.host("ubuntu18.04")
    check, request = "cuda: loader finds the matching cublas", ("--cuda", "10.2", "--cudnn", "none")
    assert check in run(lab, host, "apply", *request).results("passed")

    host.run("cd /usr/local/cuda/lib64 && mv libcublas.so.10.2.3.254 libcublas.so.10.2.2.89 && ldconfig")
    assert outcome_of(lab, host, check, *request)[0] == "passed"
    host.run("cd /usr/local/cuda/lib64 && mv libcublas.so.10.2.2.89 libcublas.so.10.2.1.243 && ldconfig")
    assert "libcublas.so.10.2.1.243" in failure_of(lab, host, check, *request)


def test_a_homeless_account_compiles_on_a_hardened_host_for_the_cards_that_the_toolkit_knows(lab):
    host = lab.host("ubuntu20.04", gpus=["v100", "rtx3090"])
    host.run("mount -t tmpfs -o noexec,mode=1777 tmp /tmp; useradd -M -d /nonexistent bob")
    request = ("--cuda", "11.0", "--nvidia-driver", "keep", "--allow", "gpu-unsupported", "--users", "bob")
    assert NVCC in run(lab, watched(host), "apply", *request).results("passed")
    assert compiled(host) == [["sm_70"]]
    assert host.run("find /tmp /var/tmp /dev/shm -name 'gpuprov-check*'").stdout == ""


def test_a_release_that_has_no_compiler_on_the_system_is_skipped(lab):
    outcome = run(lab, lab.host("ubi9"), "apply", "--cuda", "11.2", "--cudnn", "none")
    [check] = [each for each in outcome.checks if each["name"] == NVCC]
    assert "compiler-too-new" in outcome.warnings
    assert (check["result"], "compiler-too-new" in check["detail"]) == ("skipped", True)


@pytest.mark.parametrize(
    ("check", "stack"),
    [
        (NVCC, {"cuda": "11.8", "packages": ["cuda-libraries-11-8"]}),
        (HIPCC, {"rocm": "6.1", "packages": ["rocm-hip-runtime"]}),
    ],
)
def test_a_lock_without_the_compiler_is_skipped(lab, check, stack):
    host, lock = lab.host("ubuntu20.04"), lab.directory / "runtime.lock"
    host.install_by_hand(**stack)
    assert lab.gpuprov("lock", "-i", lab.inventory(host), "-o", lock).code == 0
    assert check in run(lab, host, "apply", "--lock", lock).results("skipped")


def test_a_card_that_poses_as_another_is_compiled_for_that_one(lab):
    host = watched(lab.host("ubuntu22.04", gpus=["rx6700"]))
    assert HIPCC in run(lab, host, "apply", "--rocm", "6.1", "--amd-driver", "keep").results("passed")
    assert compiled(host) == [["gfx1030"]]


@pytest.mark.parametrize(
    ("system", "before", "headers"),
    [
        ("ubuntu20.04", "gcc", "libstdc++-9-dev"),
        ("ubuntu20.04", "gcc-10", "libstdc++-10-dev"),
        ("ubuntu22.04", "make", "libstdc++-12-dev"),
        ("rhel9", "gcc-toolset-12-gcc epel-release", "gcc-toolset-12-libstdc++-devel"),
    ],
)
def test_rocm_gets_the_cxx_headers_of_the_newest_gcc(lab, system, before, headers):
    host = watched(lab.host(system, gpus=["mi210"]))
    host.install(*before.split())
    assert HIPCC in apply(lab, host, "--rocm", "6.1", "--amd-driver", "dkms").results("passed")
    assert compiled(host) == [["gfx90a"]]

    host.run(f"dpkg --force-depends -r {headers}" if host.system.apt else f"rpm -e --nodeps {headers}")
    assert failure_of(lab, host, HIPCC, "--rocm", "6.1").endswith("fatal error: 'cmath' file not found")


def test_cuinit_fails_where_nvidia_smi_looks_well(lab):
    host = lab.host("ubuntu22.04", gpus=["a100"], nvswitches=6, python=True)
    request = ("--nvidia-driver", "535")
    assert CUINIT in run(lab, host, "apply", *request, "--reboot").results("passed")

    host.run("echo 'export CUDA_VISIBLE_DEVICES=' >>~ops/.profile")
    assert outcome_of(lab, host, CUINIT, *request)[0] == "passed"

    host.run("systemctl stop nvidia-fabricmanager")
    host.run("nvidia-smi -L", user="ops")
    assert "802, CUDA_ERROR_SYSTEM_NOT_READY: the fabric manager" in failure_of(lab, host, CUINIT, *request)

    host.run("chmod 600 /dev/nvidia-uvm")
    assert failure_of(lab, host, CUINIT, *request).startswith("cuInit gives ops error 999")


def test_without_python_a_c_compiler_makes_the_call_and_without_either_it_is_skipped(lab):
    host = lab.host("ubuntu20.04", gpus=["v100"])
    request = ("--nvidia-driver", "470")
    run(lab, host, "apply", *request, "--reboot")
    host.run("mv /usr/bin/gcc /root")
    result, reason = outcome_of(lab, host, CUINIT, *request)
    assert result == "skipped"
    assert reason.endswith("the host has no Python, and it has no C compiler")

    equip(host)
    host.run(f"ln -s {TOP}/bin/gcc /usr/bin; mount -t tmpfs -o noexec,mode=1777 tmp /tmp")
    assert outcome_of(lab, host, CUINIT, *request)[0] == "passed"
    host.run("chmod 600 /dev/nvidia0")
    assert "error 100, CUDA_ERROR_NO_DEVICE" in failure_of(lab, host, CUINIT, *request)


def test_a_driver_that_is_mounted_into_a_container_is_checked(lab):
    host = lab.host("ubuntu22.04", gpus=["a100"], container=True, python=True)
    run(lab, host, "apply", "--cuda", "12.2")
    host.run(
        "mkdir -p /usr/local/nvidia/lib64 /usr/local/nvidia/bin && cd /usr/local/nvidia && "
        "cp -P /usr/lib/x86_64-linux-gnu/libcuda.so* lib64 && rm /usr/lib/x86_64-linux-gnu/libcuda.so* && "
        "mv /usr/bin/nvidia-smi bin && ldconfig"
    )
    passed = run(lab, host, "verify", "--cuda", "12.2").results("passed")
    assert sum(name.startswith("nvidia_gpus:") for name in passed) == 3

    host.run("mount -t tmpfs none /sys/bus/pci/devices && mount -t tmpfs none /proc/driver/nvidia")
    assert outcome_of(lab, host, CUINIT, "--cuda", "12.2")[0] == "passed"


def test_hipinit_runs_as_the_user_and_waits_for_an_owed_reboot(lab):
    host = lab.host("ubuntu20.04", gpus=["mi210"])
    request = ("--rocm", "6.1", "--amd-driver", "dkms")
    run(lab, host, "apply", *request)
    assert outcome_of(lab, host, HIPINIT, *request)[1].startswith("a reboot is owed")
    host.reboot()
    assert outcome_of(lab, host, HIPINIT, *request)[0] == "passed"

    host.run("gpasswd -d ops render; gpasswd -d ops video")
    assert failure_of(lab, host, HIPINIT, *request).startswith(
        "hipInit gives ops error 100, hipErrorNoDevice"
    )
