"""Every CUDA release is planned, installed and verified, each in the place of the one before."""

import pytest

from gpuprov.catalog.load import load_catalog
from tests.hosts.support import as_user, run, trees
from tests.lab.standins import cuda, nvidia

# Each release on one system that has it; and on UBI, all that the lab has as rpms.
WALKS = {
    "ubuntu18.04": "10.0 10.1 10.2",
    "ubuntu20.04": "11.0 11.1 11.2 11.3 11.4 11.5 11.6 11.8 12.0 12.1 12.2 12.3 12.4",
    "ubuntu22.04": "11.7",
    "ubuntu24.04": "12.5 12.6 12.8 12.9 13.0 13.1 13.2 13.3 13.4",
    "ubi9": f"{nvidia.CONTENTS['rhel8'][0]} {nvidia.CONTENTS['rhel9'][0]}",
}
CHECKS = {
    "cuda: nvcc is the release",
    "cuda: loader finds the matching cublas",
    "cudnn: header is the version",
    "cudnn: loader finds the version",
}


def test_no_release_is_left_out():
    on_apt = " ".join(releases for system, releases in WALKS.items() if system != "ubi9").split()

    assert set(on_apt) == set(load_catalog().cuda) == {toolkit.release for toolkit in cuda.TOOLKITS}


@pytest.mark.parametrize("system", WALKS)
def test_each_release_is_planned_applied_and_verified(lab, system):
    host = lab.host(system, container=True)
    dropped = {}
    for release in WALKS[system].split():
        planned = run(lab, host, "plan", "--cuda", release) if host.system.apt else None

        done = run(lab, host, "apply", "--cuda", release)

        assert not planned or planned.packages == done.packages
        assert set(done.results("passed")) >= CHECKS, release
        assert f"release {release}," in as_user(host, "nvcc --version")
        assert trees(host, "/usr/local/cuda-*.*") == [f"/usr/local/cuda-{release}"]
        if said := done.said("components-dropped"):
            dropped[release] = said
    assert list(dropped) == ["13.0"] * ("13.0" in WALKS[system])
    assert all("cuda-nvprof" in said for said in dropped.values())


def test_a_patch_is_the_indexs_to_know_and_an_earlier_one_is_not_passed_off_as_exact(lab):
    host = lab.host("ubuntu22.04", container=True)
    request = ("--cudnn", "none", "--no-verify", "--cuda")
    assert "12.8.1-1, 12.8.2-1" in run(lab, host, "plan", *request[:2], "--cuda", "12.8.3", code=1).said(
        "package-missing"
    )

    assert "12.8.2 or later" in run(lab, host, "apply", *request, "12.8.1").said("patch-inexact")
    assert [host.packages()[f"{name}-12-8"] for name in ("cuda-toolkit", "libcublas")] == [
        "12.8.1-1",
        "12.8.5.5-1",
    ]

    later = cuda.Toolkit("12.8.3", "12.8.90", "12.8.93", "12.8.6.1", "570.124.06", 14)
    lab.mirror.add_apt_repository(
        "nvidia/compute/cuda/repos/ubuntu2204/x86_64", list(cuda.toolkit_packages(later, False)), "nvidia-apt"
    )
    run(lab, host, "apply", *request, "12.8.3")
    assert [host.packages()[f"{name}-12-8"] for name in ("cuda-toolkit", "libcublas")] == [
        "12.8.3-1",
        "12.8.6.1-1",
    ]
    again = run(lab, host, "apply", *request, "12.8.3")
    assert again.status == "ok" and "patch-inexact" not in again.warnings
