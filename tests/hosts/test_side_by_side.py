"""Several releases on one host: installed, reordered, dropped, locked and rolled back."""

import pytest

from tests.hosts.stacks import ROCM, stack_of
from tests.hosts.support import (
    apply,
    as_user,
    assert_package_manager_works,
    assert_survives_an_upgrade,
    both_managers,
    driver_versions,
    host_with_dkms_in_reach,
    mirror_off,
    refused,
    run,
    status_of,
    target_of,
    trees,
)

pytestmark = pytest.mark.timeout(900)
with_drivers = pytest.mark.parametrize("system", ["ubuntu20.04", "rocky9"])
BOTH = ("--cuda", "12.2,11.8")
FIND_CUDNN = (
    "readlink -f $(PATH=$PATH:/sbin:/usr/sbin; ldconfig -p | sed -n 's/.*libcudnn.so.8 .*=> //p' | head -n 1)"
)


def moved(outcome):
    return {each["name"] for each in outcome.packages}


def toolkit_in_use(host):
    return as_user(host, "nvcc --version | sed -n 's/.*release \\([0-9.]*\\),.*/\\1/p'")


def traces_of(host, *words):
    names = " -o ".join(f"-name '*{word}*'" for word in words)
    return host.run(
        f"find /usr/local /opt /etc -maxdepth 3 \\( {names} \\) ! -path '/etc/pki/*'"
    ).stdout.split()


@with_drivers
def test_two_toolkits_arrive_swap_places_and_one_leaves(lab, system):
    host = host_with_dkms_in_reach(lab, system, gpus=["a100"])
    first = apply(lab, host, *BOTH, "--roles", "nccl", "--reboot")
    assert (first.stack["cuda"], first.stack["also_cuda"]) == ("12.2", "11.8")
    assert {version[:3] for version in driver_versions(host)} <= {"535", "570", "580"}
    assert trees(host, "/usr/local/cuda-*.*") == ["/usr/local/cuda-11.8", "/usr/local/cuda-12.2"]
    assert {"cuda: nvcc compiles a kernel: 11.8", "cuda: nvcc compiles a kernel: 12.2"} <= {
        *first.results("passed")
    }
    assert host.packages()["libcudnn8"].endswith("cuda12.2")
    unpacked = host.read("/usr/local/cudnn-for-cuda-11.8/.gpuprov-unpacked").split()
    assert unpacked[0] == "libcudnn8" and unpacked[1].endswith("cuda11.8")
    assert toolkit_in_use(host) == "12.2"
    assert "cudnn-for-" not in host.run(FIND_CUDNN).stdout
    assert_survives_an_upgrade(host, "cuda", "cublas", "cudnn", "nccl", "nsight", "nvidia")
    status = status_of(lab, host)
    assert (status.stack["cuda"], status.stack["also_cuda"], status.findings) == ("12.2", "11.8", [])
    packages = host.packages()

    with mirror_off(lab):
        swapped = run(lab, host, "apply", "--cuda", "11.8,12.2")
    assert (swapped.status, swapped.packages, host.packages()) == ("changed", [], packages)
    pins = [each["diff"] for each in swapped.changes if " pinned" in each["diff"]]
    assert pins and all("still pinned" in diff for diff in pins), pins
    assert (toolkit_in_use(host), target_of(host, "/usr/local/cuda")) == ("11.8", "/usr/local/cuda-11.8")
    assert "/cudnn-for-cuda-11.8/" in host.run(FIND_CUDNN).stdout
    assert as_user(host, "echo $CUDNN_VERSION") == unpacked[1].partition("-")[0]
    assert run(lab, host, "verify").results("failed") == []
    assert status_of(lab, host).findings == []
    assert_survives_an_upgrade(host, "cuda", "cublas", "cudnn", "nccl", "nsight", "nvidia")

    assert run(lab, host, "rollback").packages == []
    assert toolkit_in_use(host) == "12.2"

    dropped = apply(lab, host, "--cuda", "12.2")
    assert not [each for each in dropped.packages if each["to"] or "12" in each["name"].split("-")]
    assert dropped.warnings == {}
    alone = host_with_dkms_in_reach(lab, system, gpus=["a100"])
    run(lab, alone, "apply", "--cuda", "12.2", "--roles", "nccl")
    assert {name for name in host.packages() if "cuda" in name or "nsight" in name} == {
        name for name in alone.packages() if "cuda" in name or "nsight" in name
    }
    assert traces_of(host, "11.8", "11-8") == []
    assert trees(host, "/usr/local/cuda/lib64/libcudnn*") == []
    assert_survives_an_upgrade(host, "cuda", "cublas", "cudnn", "nccl", "nsight", "nvidia")

    run(lab, host, "rollback")
    assert host.packages() == packages
    assert host.read("/usr/local/cudnn-for-cuda-11.8/.gpuprov-unpacked").split() == unpacked

    run(lab, host, "remove", "cuda")
    assert traces_of(host, "cuda", "cudnn") == []
    assert_package_manager_works(host)


def test_three_toolkits_each_get_a_compiler_and_a_cudnn_and_the_default_can_leave(lab):
    host = lab.host("ubuntu20.04", gpus=["v100"])
    first = apply(lab, host, "--cuda", "12.2,11.8,10.1", "--reboot")
    assert "cuda: nvcc compiles a kernel: 10.1" in first.results("passed")
    assert target_of(host, "/usr/local/cuda-10.1/nvvm/bin/gcc").endswith("gcc-8")
    assert target_of(host, "/usr/local/cuda") == "/usr/local/cuda-12.2"
    assert "MAJOR 7" in host.read("/usr/local/cuda-10.1/include/cudnn.h")
    driver = driver_versions(host)

    rest = apply(lab, host, "--cuda", "11.8,10.1")
    assert [each for each in rest.packages if each["to"]] == []
    assert "libcudnn8" not in host.packages()
    assert (toolkit_in_use(host), driver_versions(host)) == ("11.8", driver)
    assert traces_of(host, "12.2", "12-2") == []
    assert_survives_an_upgrade(host, "cuda", "cublas", "nsight")

    kept = run(lab, host, "apply", "--cuda", "auto")
    assert (kept.status, kept.stack["also_cuda"]) == ("ok", "10.1")


@pytest.mark.remedy("gpu-busy")
@both_managers
def test_only_a_job_that_uses_a_release_keeps_it(lab, system):
    host = lab.host(system, gpus=["a100"], python=True)
    run(lab, host, "apply", "--cuda", "12.2", "--reboot")
    load = "import ctypes, time; ctypes.CDLL('/usr/local/cuda-{}/lib64/libcudart.so.{}')"
    load += "; open('/tmp/up', 'w'); time.sleep(600)"

    def start(*release):
        pid = host.spawn(f'exec python3 -c "{load.format(*release)}" </dev/nvidia0')
        host.wait_until("rm /tmp/up")
        return pid

    start("12.2", "12")
    added = run(lab, host, "apply", *BOTH)
    assert not [each for each in added.packages if each["from"]]

    pid = start("11.8", "11.0")
    said = refused(lab, host, "--cuda", "12.2").blockers["gpu-busy"]["message"]
    assert said == f"/usr/local/cuda-11.8 is in use by python3 (pid {pid}, user root)"
    host.run(f"kill {pid}")
    pid = host.spawn("PATH=/usr/local/cuda-11.8/bin:$PATH exec sleep 600")
    host.wait_until(f"grep -qx sleep /proc/{pid}/comm")
    assert f"pid {pid}" in refused(lab, host, "--cuda", "12.2").said("gpu-busy")

    host.run(f"kill {pid}")
    assert run(lab, host, "apply", "--cuda", "12.2").status == "changed"


@both_managers
def test_a_lock_reproduces_every_release_and_a_deleted_cudnn_comes_back(lab, system):
    source, twin = lab.hosts(2, system, container=True)
    run(lab, source, "apply", *BOTH, "--cudnn", "9.1.0")
    run(lab, source, "apply", "--cuda", "11.8,12.2")
    assert lab.gpuprov("lock", "-i", lab.inventory(source), "-o", "gpu.lock").code == 0

    assert apply(lab, twin, "--lock", "gpu.lock").warnings.keys() <= {"no-gpu", "cudnn-unproven"}
    listing = "cat /usr/local/cudnn-for-*/.gpuprov-unpacked; readlink -f /usr/local/cuda"
    assert (twin.packages(), twin.run(listing).stdout) == (source.packages(), source.run(listing).stdout)
    assert "9.1.0" in twin.run(listing).stdout

    twin.run("rm -r /usr/local/cudnn-for-cuda-11.8")
    assert "`gpuprov apply --cuda 11.8,12.2`" in status_of(lab, twin).said("drift")
    assert run(lab, twin, "verify", code=1).results("failed")
    assert apply(lab, twin, "--cuda", "11.8,12.2").packages == []


def test_update_moves_an_unpacked_cudnn_and_a_rollback_returns_it(lab):
    host, listing = (
        lab.host("ubuntu20.04", container=True),
        "/usr/local/cudnn-for-cuda-11.8/.gpuprov-unpacked",
    )
    run(lab, host, "apply", "--cuda", "12.1,11.8", "--cudnn", "8.9.0")
    assert run(lab, host, "apply", "--cuda", "12.1,11.8").status == "ok"

    plan = lab.gpuprov("plan", "-i", lab.inventory(host), "--cuda", "12.1,11.8", "--update").stdout
    assert "+ libcudnn8 8.9.6.50-1+cuda11.8, unpacked in /usr/local/cudnn-for-cuda-11.8" in plan
    run(lab, host, "apply", "--cuda", "12.1,11.8", "--update")
    assert "8.9.6.50" in host.read(listing)

    run(lab, host, "rollback")
    assert "8.9.0.131" in host.read(listing)


def test_cudnn_9_is_unpacked_with_its_headers_and_a_small_profile_has_none(lab):
    host, request = lab.host("ubuntu22.04", container=True), ("--cuda", "13.0,12.8")
    apply(lab, host, *request)
    assert "libcudnn9-cuda-13" in host.packages()
    assert "MAJOR 9" in host.read("/usr/local/cuda-12.8/include/cudnn_version.h")

    apply(lab, host, *request, "--profile", "runtime")
    assert host.read("/usr/local/cudnn-for-cuda-12.8/.gpuprov-unpacked").split()[::2] == ["libcudnn9-cuda-12"]
    assert not [name for name in host.packages() if "nvcc" in name]
    assert host.run("find /usr/local -name 'cudnn*.h'").stdout == ""

    apply(lab, host, *request, "--profile", "runtime", "--cudnn", "none")
    assert host.run("find /usr/local /etc/profile.d -name '*cudnn*'").stdout == ""


@pytest.mark.remedy("cudnn-unowned")
def test_a_cudnn_that_was_copied_into_a_toolkit_is_not_overwritten(lab):
    host = lab.host("ubuntu20.04", container=True)
    run(lab, host, "apply", "--cuda", "11.8", "--cudnn", "none")
    host.write("/usr/local/cuda-11.8/lib64/libcudnn.so.8", "theirs")

    assert "cudnn-unowned" in refused(lab, host, *BOTH).blockers

    host.run("rm /usr/local/cuda-11.8/lib64/libcudnn.so.8")
    apply(lab, host, *BOTH)


@pytest.mark.remedy("releases-conflict")
def test_toolkits_that_share_a_package_are_refused(lab):
    host = lab.host("ubuntu18.04", container=True)
    said = refused(lab, host, "--cuda", "10.2,10.1,10.0").said("releases-conflict")
    assert "CUDA 10.2 and 10.1 cannot stand side by side: each needs its own version of libcublas" in said

    apply(lab, host, "--cuda", "10.2,10.0")


@with_drivers
def test_rocm_moves_to_versioned_packages_and_back(lab, system):
    host = host_with_dkms_in_reach(lab, system, gpus=["mi210"])
    host.install_perl_modules()
    host.upgrade()
    run(lab, host, "apply", "--rocm", "6.1", "--amd-driver", "dkms", "--reboot")
    plain = host.packages()

    both = apply(lab, host, "--rocm", "6.1,6.0")
    assert {"rocm-dev6.1.0", "rocm-dev6.0.0"} <= host.packages().keys() and "rocm-dev" not in host.packages()
    assert not [name for name in moved(both) if "dkms" in name]
    assert "rocm: hipcc compiles a kernel: 6.0.0" in both.results("passed")
    assert target_of(host, "/opt/rocm") == "/opt/rocm-6.1.0"
    assert_survives_an_upgrade(host, "roc", "hip", "amdgpu")
    status = status_of(lab, host)
    assert (status.stack["rocm"], status.stack["also_rocm"], status.findings) == ("6.1", "6.0", [])
    versioned = host.packages()

    with mirror_off(lab):
        assert run(lab, host, "apply", "--rocm", "6.0,6.1").packages == []
    assert target_of(host, "/opt/rocm") == "/opt/rocm-6.0.0"
    assert run(lab, host, "verify").results("failed") == []

    apply(lab, host, "--rocm", "6.1")
    assert host.packages() == plain
    assert trees(host) == ["/opt/rocm", "/opt/rocm-6.1.0"]
    assert traces_of(host, "rocm-6.0") == []

    run(lab, host, "rollback")
    assert (host.packages(), target_of(host, "/opt/rocm")) == (versioned, "/opt/rocm-6.0.0")

    run(lab, host, "remove", "rocm")
    assert (trees(host), traces_of(host, "rocm")) == ([], [])
    assert_package_manager_works(host)


def test_one_of_three_rocm_releases_leaves_alone(lab):
    host = lab.host("ubuntu20.04", container=True)
    apply(lab, host, "--rocm", "6.1,6.0,5.4.1")

    dropped = apply(lab, host, "--rocm", "6.0,5.4.1")
    assert [each for each in dropped.packages if each["to"] or not each["name"].endswith("6.1.0")] == []
    assert trees(host) == ["/opt/rocm", "/opt/rocm-5.4.1", "/opt/rocm-6.0.0"]
    assert_survives_an_upgrade(host, "roc", "hip", "amdgpu")


@pytest.mark.parametrize("system", ["ubuntu24.04", "rocky9"])
def test_rocm_of_the_new_layout_stands_side_by_side_under_its_own_names(lab, system):
    host = lab.host(system, gpus=["mi210"], container=True)
    run(lab, host, "apply", "--rocm", "10.0")

    assert not [each for each in apply(lab, host, "--rocm", "10.0,7.14").packages if each["from"]]
    assert trees(host, "/opt/rocm/core-*.*") == ["/opt/rocm/core-10.0", "/opt/rocm/core-7.14"]

    dropped = apply(lab, host, "--rocm", "7.14")
    assert [each for each in dropped.packages if each["to"] or "10.0" not in each["name"]] == []
    assert target_of(host, "/opt/rocm/core") == "/opt/rocm/core-7.14"


@both_managers
def test_a_failed_toolkit_leaves_the_others_as_they_were(lab, system):
    host = lab.host(system, container=True)
    run(lab, host, "apply", *BOTH)
    packages = host.packages()
    host.fail_script("cuda-cudart-12-8")

    failed = run(lab, host, "apply", "--cuda", "12.8,12.2", code=1)

    assert "restored" in failed.warnings
    assert host.packages() == packages
    assert run(lab, host, "apply", *BOTH).status == "ok"


@pytest.mark.remedy("tree-occupied")
def test_a_directory_in_the_way_is_refused_and_a_failed_unpacking_is_undone(lab):
    host, tree = lab.host("ubuntu20.04", container=True), "/usr/local/cudnn-for-cuda-11.8"
    run(lab, host, "apply", "--cuda", "11.0")
    packages = host.packages()
    host.write(f"{tree}/notes", "mine")
    assert "tree-occupied" in refused(lab, host, *BOTH).blockers
    host.run(f"rm -r {tree}")

    host.write("/usr/local/bin/dpkg-deb", '#!/bin/sh\n[ "$1" != -x ] && exec /usr/bin/dpkg-deb "$@"\n', 0o755)
    assert "restored" in run(lab, host, "apply", *BOTH, code=1).warnings
    assert (host.packages(), trees(host, f"{tree}*")) == (packages, [])

    host.run("rm /usr/local/bin/dpkg-deb")
    apply(lab, host, *BOTH)


def test_rocm_releases_that_were_installed_side_by_side_by_hand_come_back(lab):
    host = lab.host("ubuntu20.04", container=True)
    host.install_by_hand(rocm="5.4.1", packages=["rocm-dev5.4.1"])
    host.install_by_hand(rocm="6.0", packages=["rocm-dev6.0.0"])
    theirs = stack_of(host, ROCM)

    for request in ("6.0,5.4.1", "6.1"):
        run(lab, host, "apply", "--rocm", request)
        run(lab, host, "rollback")
        assert stack_of(host, ROCM) == theirs
