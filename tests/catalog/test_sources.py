"""Values that the vendors' documents, their sources or users' logs fix, and how the rest is owned up to."""

import pytest

from tests.catalog import hosts as h
from tests.catalog.hosts import ask, codes, host, install, loaded, only

RX9070, V520, RX5700, VEGA12 = "1002:7550", "1002:7362", "1002:731f", "1002:69af"


@pytest.mark.parametrize(
    ("release", "builds", "fails"),
    [
        ("6.2.0", "6.8.0-41", "6.8.0-44"),
        ("6.2.1", "6.8.0-45", "6.11.0-8"),
        ("6.3.0", "6.11.0-17", "6.12.3"),
        ("6.4.1", "6.11.0-17", "6.14.0-24"),
        ("6.4.2", "6.14.0-24", "6.15.8"),
        ("7.1.1", "6.17.0-8", "6.18.7"),
    ],
)
def test_the_kernels_that_amds_module_builds_on(release, builds, fails):
    def found(kernel):
        return codes(ask(host("24.04", h.MI210, kernel=kernel), rocm=release, amd_driver="dkms"))

    assert (found(builds), found(fails)) == ([], ["kernel-unsupported"])


@pytest.mark.parametrize(
    ("gpu", "release", "first", "before"),
    [
        (h.MI100, "4.5", "5.10.0", "5.9.0"),
        (V520, "5.2", "5.9.0", "5.8.0"),
        (RX5700, "5.2", "5.3.0", "5.2.0"),
        (VEGA12, "4.5", "5.0.0", "4.20.0"),
    ],
)
def test_the_first_kernel_of_a_card(gpu, release, first, before):
    def is_too_old(kernel):
        resolution = ask(host("20.04", gpu, kernel=kernel), rocm=release, amd_driver="kernel")
        return "kernel-too-old" in codes(resolution)

    assert (is_too_old(first), is_too_old(before)) == (False, True)


@pytest.mark.parametrize(
    ("driver", "release"),
    [
        ("6.8.5.60204", "7.0.2"),
        ("6.10.5.60300", "7.0.2"),
        ("6.16.13.30300000", "6.3"),
    ],
)
def test_a_driver_serves_what_amds_matrix_pairs_it_with(driver, release):
    facts = install(loaded(host("22.04", h.MI210), "amdgpu", "6"), {"amdgpu-dkms": f"1:{driver}-1.22.04"})
    assert ask(facts, rocm=release).stack.amd_driver.mode == "keep"


@pytest.mark.parametrize(
    ("system", "release", "directory"),
    [
        ("20.04", "5.2.1", "22.20.1"),
        ("22.04", "5.5.3", "5.5.3"),
        ("22.04", "5.7.3", "5.7.3"),
        ("24.04", "7.0.0", "30.10"),
        ("24.04", "7.2.4", "30.30.4"),
    ],
)
def test_the_directory_of_a_releases_driver(system, release, directory):
    resolution = ask(host(system, h.MI100, kernel="5.13.0-52"), rocm=release, amd_driver="dkms")
    assert resolution.stack.amd_driver.sources[0].url.endswith(f"/amdgpu/{directory}/ubuntu")
    assert codes(resolution) == []


@pytest.mark.parametrize(("cuda", "branch"), [("13.1", "595"), ("13.2", "595"), ("13.3", "610")])
def test_each_cuda_13_gets_a_driver_as_new_as_its_own(cuda, branch):
    resolution = ask(host("24.04", h.A100), cuda=cuda)
    assert (resolution.stack.nvidia_driver.packages, codes(resolution)) == ((f"cuda-drivers={branch}.*",), [])


@pytest.mark.parametrize(("branch", "fails"), [("515", True), ("520", True), ("525", False), ("530", True)])
def test_nvidias_branches_that_linux_6_4_broke(branch, fails):
    def found(kernel):
        return codes(ask(host("22.04", h.T4, kernel=kernel), nvidia_driver=branch))

    assert (found("6.2.0-39"), found("6.5.0-14")) == ([], ["kernel-unsupported"] * fails)


def test_the_x_driver_of_el9_leaves_with_its_branch():
    names = ["nvidia-driver", "kmod-nvidia-latest-dkms", "xorg-x11-nvidia"]
    facts = install(host("9.4", h.T4), dict.fromkeys(names, "3:570.86.15-1.el9"))
    assert sorted(ask(facts, nvidia_driver="580").stack.nvidia_driver.replace) == sorted(names)


def test_mxnet_1_6_has_wheels_for_cuda_10_1_and_10_2_only():
    def found(cuda):
        return codes(ask(host("18.04", h.V100), cuda=cuda, framework="mxnet==1.6"), "blocker")

    assert [found(cuda) for cuda in ("10.0", "10.1", "10.2")] == [["framework-mismatch"], [], []]


@pytest.mark.parametrize(
    ("system", "unseen", "seen"),
    [
        ("18.04", {"nvidia_driver": "418"}, {"nvidia_driver": "440"}),
        ("9.4", {"nvidia_driver": "515"}, {"nvidia_driver": "520"}),
        ("24.04", {"nvidia_driver": "615"}, {"nvidia_driver": "610"}),
        ("24.04", {"nvidia_driver": "550"}, {"nvidia_driver": "555"}),
        ("22.04", {"cuda": "13.4"}, {"cuda": "13.3"}),
        ("18.04", {"cuda": "10.0", "cudnn": "7.5.1"}, {"cuda": "10.0", "cudnn": "7.5.0"}),
        ("18.04", {"cuda": "10.1", "cudnn": "7.5.0"}, {"cuda": "10.1", "cudnn": "7.5.1"}),
    ],
)
def test_packages_that_were_never_seen_get_a_warning(system, unseen, seen):
    facts = host(system, h.V100 if system == "18.04" else h.T4)
    assert set(codes(ask(facts, **unseen))) == {"packages-unconfirmed"}
    assert codes(ask(facts, **seen)) == []


@pytest.mark.parametrize(
    ("system", "gpu", "release", "driver", "edge", "inside"),
    [
        ("24.04", RX9070, "7.0.2", "kernel", "6.14.0-24", "6.17.0-8"),
        ("20.04", h.MI100, "4.3", "dkms", "5.8.0-63", "5.4.0-150"),
    ],
)
def test_a_kernel_at_an_inferred_limit_gets_a_warning(system, gpu, release, driver, edge, inside):
    def resolution(kernel):
        return ask(host(system, gpu, kernel=kernel), rocm=release, amd_driver=driver)

    assert f"Linux {edge.partition('.0-')[0]} " in only(resolution(edge), "kernel-unconfirmed").message
    assert codes(resolution(inside)) == []


def test_an_inferred_python_is_noted():
    def notes(release):
        return ask(host("22.04", h.MI210), rocm=release, framework="tensorflow", venv="/opt/venv").notes

    assert any("wheel for Python 3.10 is unconfirmed" in note for note in notes("6.1"))
    assert not any("unconfirmed" in note for note in notes("6.0"))
