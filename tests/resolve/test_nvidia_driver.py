"""Which branch, flavour and packages NVIDIA's driver gets on today's kernels and boards."""

from dataclasses import replace

import pytest

from gpuprov.facts.model import Kernel, PciDevice
from gpuprov.resolve.stated import stated_facts
from gpuprov.status.diagnose import diagnose
from gpuprov.vendors.installed import installed_stack
from tests.catalog import hosts as h
from tests.catalog.hosts import CATALOG, ask, codes, host, install, loaded, only, with_nvidia

GCP, EL_9_8 = "7.0.0-1011-gcp", "5.14.0-687.12.1.el9_8.x86_64"
B200 = "10de:2901"


def stated(os, gpu, kernel=""):
    return replace(stated_facts(os, [gpu], CATALOG), kernel=kernel)


def names(component):
    return {spec.partition("=")[0] for spec in component.packages}


@pytest.mark.parametrize(
    ("os", "gpu", "kernel", "cuda", "release"),
    [
        ("24.04", "l4", GCP, "12.8", "580"),
        ("24.04", "l4", "", "12.5", "580"),
        ("24.04", "l4", GCP, "13.1", "595"),
        ("24.04", "l4", GCP, "13.3", "610"),
        ("24.04", "l4", GCP, "13.4", "615-open"),
        ("26.04", "rubin", "", "auto", "615-open"),
        ("rocky9", "a100", EL_9_8, "12.4", "580"),
        ("rocky9", "v100", "", "11.8", "580"),
        ("20.04", "a100", "", "11.8", "535"),
        ("20.04", "a100", "6.15.0-1-generic", "12.4", "570"),
    ],
)
def test_auto_takes_a_branch_that_is_maintained_and_builds(os, gpu, kernel, cuda, release):
    resolution = ask(stated(os, gpu, kernel), cuda=cuda)

    assert (codes(resolution, "blocker"), resolution.stack.nvidia_driver.release) == ([], release)


@pytest.mark.parametrize(
    ("os", "kernel", "branch", "said"),
    [
        ("24.04", GCP, "570", "is not expected to build"),
        ("24.04", GCP, "590", "does not build"),
        ("rocky9", EL_9_8, "575", "does not build"),
        ("rocky9", EL_9_8, "550", "is not expected to build"),
    ],
)
def test_a_dead_branch_is_refused_on_a_new_kernel_with_one_that_builds(os, kernel, branch, said):
    refusal = only(ask(stated(os, "l4", kernel), cuda="12.8", nvidia_driver=branch), "kernel-unsupported")

    assert refusal.blocks and said in refusal.message and "--nvidia-driver 580" in refusal.remedy


@pytest.mark.parametrize(
    ("os", "kernel"),
    [
        ("rocky9", ""),
        ("rocky9", "5.14.0-611.5.1.el9_7.x86_64"),
        ("20.04", "5.14.0-1054-oem"),
        ("debian13", "6.16.3+deb13-amd64"),
    ],
)
def test_other_5_14_kernels_are_not_el_9_8_and_debian_patches_its_own_build(os, kernel):
    assert codes(ask(stated(os, "l4", kernel), nvidia_driver="550"), "blocker") == []


@pytest.mark.parametrize("update", [False, True])
def test_gpuprovs_dead_branch_stays_until_a_kernel_cannot_have_it(update):
    facts = with_nvidia(host("24.04", h.T4), "570.211.01", pinned_as=("nvidia_driver", "570"))
    staying = ask(facts, cuda="12.8", update=update)
    assert (codes(staying), staying.stack.nvidia_driver.release, staying.stack.nvidia_driver.replace) == (
        [],
        "570",
        (),
    )

    facts = replace(facts, kernels=(*facts.kernels, Kernel(GCP)))
    assert "--nvidia-driver 580" in only(ask(facts, cuda="12.8", update=update), "kernel-unsupported").remedy


def test_a_branch_without_proprietary_modules_replaces_them_with_open_ones():
    driver = ask(with_nvidia(host("24.04", h.T4), "595.91.07"), nvidia_driver="615").stack.nvidia_driver

    assert driver.packages == ("nvidia-open=615.*",) and "nvidia-dkms-595" in driver.replace


@pytest.mark.parametrize(("branch", "is_named"), [("535", True), ("555", True), ("560", False)])
def test_nvml_is_named_where_no_rpm_depends_on_it(branch, is_named):
    driver = ask(host("9.4", h.T4), nvidia_driver=branch).stack.nvidia_driver

    assert (f"nvidia-driver-NVML={branch}.*" in driver.packages) == is_named


@pytest.mark.parametrize(
    ("version", "wanted", "leaving"),
    [("535.216.01", "libnvidia-ml", ()), ("590.48.01", "nvidia-driver-NVML", ("libnvidia-ml",))],
)
def test_an_installed_nvml_stays_only_at_the_drivers_version(version, wanted, leaving):
    packages = {"nvidia-driver": "3:535.216.01-1.el9", "libnvidia-ml": f"3:{version}-1.el9"}
    facts = loaded(install(host("9.4", h.T4), packages), "nvidia", "535.216.01")

    driver = ask(facts, nvidia_driver="535").stack.nvidia_driver

    assert (names(driver), driver.replace) == ({"nvidia-driver", wanted}, leaving)


def test_the_open_modules_get_a_cxx_compiler_on_el():
    assert "gcc-c++" in ask(host("9.4", h.RTX5090), nvidia_driver="570").stack.nvidia_driver.needs


@pytest.mark.parametrize(
    ("os", "modules"),
    [("22.04", "linux-modules-nvidia-535-generic"), ("9.4", "kmod-nvidia-535.216.01-5.14.0-427")],
)
def test_a_precompiled_driver_is_unpinned_and_a_lock_has_its_modules(os, modules):
    facts = install(with_nvidia(host(os, h.T4), "535.216.01"), {modules: "3:535.216.01-1"})

    resolution = ask(facts, cuda="12.2")

    assert resolution.stack.nvidia_driver.members == () and codes(resolution) == ["driver-precompiled"]
    assert modules in installed_stack(facts, CATALOG).packages["nvidia_driver"]


def test_signed_open_modules_are_known_for_open_by_their_own_name():
    packages = ["nvidia-kernel-common-580-server", "linux-modules-nvidia-580-server-open-generic"]
    facts = loaded(
        install(host("24.04", B200), dict.fromkeys(packages, "580.142-0ubuntu1")), "nvidia", "580.142"
    )

    assert ask(facts, cuda="12.8").stack.nvidia_driver.mode == "keep"


def test_a_b200_gets_the_fabric_where_it_has_bridges_or_is_only_stated():
    alone = host("24.04", B200)
    on_a_board = replace(alone, pci=(*alone.pci, PciDevice("0000:b0:00.0", "15b3", "1021", "020700")))

    assert names(ask(alone, cuda="12.8").stack.nvidia_driver) == {"nvidia-open-580"}
    for facts in (on_a_board, stated("24.04", "b200"), stated("24.04", "b300")):
        driver = ask(facts, cuda="12.9").stack.nvidia_driver
        assert names(driver) == {"nvidia-open-580", "nvidia-fabricmanager"} and "nvlsm" in driver.needs
        assert "ib_umad" in driver.service_modules and "linux-modules-extra-@KERNEL@" in driver.optional


@pytest.mark.parametrize(
    ("gpu", "cuda", "cudnn", "chosen"),
    [
        ("v100", "auto", "auto", "9.10"),
        ("p100", "12.4", "9", "9.10"),
        ("m60", "12.8", "9.3", "9.3"),
        ("v100", "11.8", "auto", "8"),
        ("k80", "11.7", "8", "8"),
        ("t4", "12.8", "auto", "9"),
    ],
)
def test_cudnn_is_one_that_drives_the_card(gpu, cuda, cudnn, chosen):
    resolution = ask(stated("22.04", gpu), cuda=cuda, cudnn=cudnn)

    assert (codes(resolution, "blocker"), resolution.stack.versions["cudnn"]) == ([], chosen)


def test_a_cudnn_outside_the_cards_range_is_refused():
    assert (
        "its last is 9.10"
        in only(ask(stated("22.04", "v100"), cuda="12.8", cudnn="9.25"), "gpu-unsupported").message
    )
    assert (
        "its first is 9.26"
        in only(ask(stated("24.04", "rubin"), cuda="13.4", cudnn="9.12"), "gpu-unsupported").message
    )


@pytest.mark.parametrize("cudnn", ["auto", "9"])
@pytest.mark.parametrize(("version", "wanted"), [("9.8.0.87", "9.*"), ("9.25.0.15", "9.10.*")])
def test_an_installed_cudnn_moves_only_if_it_has_dropped_the_card(cudnn, version, wanted):
    packages = dict.fromkeys(["libcudnn9-cuda-12", "libcudnn9-dev-cuda-12"], f"{version}-1")
    facts = install(h.with_cuda(host("22.04", h.V100), "12.8.1"), packages)

    assert f"libcudnn9-cuda-12={wanted}" in ask(facts, cuda="12.8", cudnn=cudnn).stack.cudnn.packages
    assert ("gpu-unsupported" in codes(diagnose(h.settings(), facts, CATALOG))) == (wanted == "9.10.*")


def test_a_new_kernel_does_not_make_auto_change_the_toolkit():
    facts = with_nvidia(host("24.04", h.T4), "570.211.01", pinned_as=("nvidia_driver", "570"))
    facts = h.with_cuda(
        replace(facts, kernels=(*facts.kernels, Kernel(GCP))), "12.8.1", pinned_as=("cuda", "12.8")
    )

    resolution = ask(facts, cuda="auto")

    assert (resolution.stack.versions["cuda"], codes(resolution)) == ("12.8", ["kernel-unsupported"])
