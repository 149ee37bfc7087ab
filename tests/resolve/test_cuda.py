from dataclasses import replace
from fnmatch import fnmatchcase

import pytest

from gpuprov.facts.model import Kernel
from gpuprov.resolve.resolver import removal_roles
from tests.catalog import hosts as h
from tests.catalog.hosts import ask, codes, host, install, only, with_cuda, with_cudnn, with_nvidia

ML = "machine-learning/repos/ubuntu1804"


def places(selection):
    return [
        source.url.partition("/compute/")[2].removeprefix("cuda/repos/").removesuffix("/x86_64")
        for source in selection.sources
    ]


def takes(selection, name, version):
    globs = dict(package.split("=") for package in selection.packages)
    return fnmatchcase(version, globs[name])


@pytest.mark.parametrize(
    ("os", "cuda", "cudnn", "name", "right", "wrong", "repository"),
    [
        ("18.04", "10.0", "7.3.1", "libcudnn7-dev", "7.3.1.20-1+cuda10.0", "7.6.5.32-1+cuda10.0", ML),
        ("18.04", "10.0", "7.3.1.20", "libcudnn7", "7.3.1.20-1+cuda10.0", "7.3.1.20-1+cuda9.0", ML),
        ("20.04", "11.0", "8.0.2", "libcudnn8", "8.0.2.39-1+cuda11.0", "8.0.2.39-1+cuda10.2", ML),
        ("20.04", "11.0", "8.0", "libcudnn8", "8.0.5.39-1+cuda11.0", "8.0.5.39-1+cuda11.1", "ubuntu2004"),
        ("20.04", "11.2", "auto", "libcudnn8", "8.1.1.33-1+cuda11.2", "8.9.7.29-1+cuda12.2", "ubuntu2004"),
        ("20.04", "11.1", "8.1", "libcudnn8", "8.1.1.33-1+cuda11.2", "8.1.1.33-1+cuda10.2", "ubuntu2004"),
        ("9.4", "11.8", "8.9", "libcudnn8-devel", "8.9.0.131-1.cuda11.8", "8.9.0.131-1.cuda12.1", "rhel9"),
        ("9.4", "11.8", "8.6", "libcudnn8", "8.6.0.163-1.cuda11.8", "8.9.0.131-1.cuda11.8", "rhel8"),
        ("22.04", "12.4", "9.1", "libcudnn9-dev-cuda-12", "9.1.0.70-1", "9.10.2.21-1", "ubuntu2204"),
    ],
)
def test_cudnn_is_the_build_for_the_toolkit(os, cuda, cudnn, name, right, wrong, repository):
    resolution = ask(host(os, h.T4), cuda=cuda, cudnn=cudnn)
    library = resolution.stack.cudnn
    assert codes(resolution, "blocker") == []
    assert takes(library, name, right) and not takes(library, name, wrong)
    assert places(library)[-1] == repository


def test_the_machine_learning_repository_is_optional_borrowed_and_has_the_old_key():
    source = ask(host("18.04", h.V100), cuda="10.0").stack.cudnn.sources[-1]
    assert (source.required, source.borrowed) == (False, True)
    assert source.fingerprints == ("AE09FE4BBD223A84B2CCFCE3F60F4B3D7FA2AF80",)


@pytest.mark.parametrize(("cuda", "cudnn", "exists"), [("10.0", "8.0", "7.6.5"), ("11.7", "8.6", "8.5.0")])
def test_a_cudnn_that_was_never_built_is_refused_with_those_that_were(cuda, cudnn, exists):
    assert exists in only(ask(host("18.04", h.T4), cuda=cuda, cudnn=cudnn), "cudnn-unavailable").message


def test_an_installed_cudnn_stays_while_it_suits():
    facts = with_cudnn(with_cuda(host("18.04", h.T4), "10.2.89"), "7.6.5.32-1+cuda10.2")
    assert takes(ask(facts, cuda="10.2").stack.cudnn, "libcudnn7", "7.6.5.32-1+cuda10.2")
    assert ask(facts, cuda="10.2", update=True).stack.cudnn.runtime_package == "libcudnn8"
    assert not takes(ask(facts, cuda="10.1").stack.cudnn, "libcudnn7", "7.6.5.32-1+cuda10.2")


def test_cuda_10_1_on_20_04_is_borrowed_with_its_cublas_and_compiler_but_no_driver():
    resolution = ask(host("20.04", h.T4), cuda="10.1")
    cuda = resolution.stack.cuda
    assert set(codes(resolution)) == {"borrowed-repository"}
    assert takes(cuda, "libcublas10", "10.2.1.243-1") and not takes(cuda, "libcublas10", "10.2.3.254-1")
    assert (cuda.compiler, cuda.needs) == ("8", ("gcc-8", "g++-8"))
    assert places(cuda) == ["ubuntu1804"] and cuda.sources[0].borrowed
    for name in ("cuda-drivers", "nvidia-dkms-515", "libnvidia-compute-515", "libxnvctrl0"):
        assert any(fnmatchcase(name, glob) for glob in cuda.sources[0].exclude)
    assert places(resolution.stack.nvidia_driver) == ["ubuntu2004"]


def test_a_toolkit_that_the_system_lacks_says_where_it_is():
    remedy = only(ask(host("22.04", h.T4), cuda="11.4"), "not-published").remedy
    assert "Available here: 11.7" in remedy and "Ubuntu 20.04" in remedy


@pytest.mark.parametrize(
    ("gpu", "cuda", "way_out"),
    [
        (h.A100, "10.2", "11.0"),
        (h.RTX3090, "11.0", "11.1"),
        (h.K80, "12.0", "11.8"),
        (h.V100, "13.0", "12.9"),
    ],
)
def test_cards_and_toolkits_of_different_ages_are_refused(gpu, cuda, way_out):
    os = "22.04" if cuda == "13.0" else "20.04"
    assert f"--cuda {way_out}" in only(ask(host(os, gpu), cuda=cuda), "gpu-unsupported").remedy


@pytest.mark.parametrize(
    ("os", "gpu", "cuda", "package", "stream"),
    [
        ("20.04", h.K80, "11.8", "cuda-drivers-470=470.*", ""),
        ("22.04", h.K80, "11.8", "nvidia-driver-470=470.*", ""),
        ("22.04", h.V100, "12.9", "cuda-drivers-580=580.*", ""),
        ("24.04", h.RTX5090, "12.8", "nvidia-open-580=580.*", ""),
        ("9.4", h.A100, "11.8", "kmod-nvidia-latest-dkms=580.*", "nvidia-driver:580-dkms"),
        ("9.4", h.RTX5090, "13.0", "kmod-nvidia-open-dkms=580.*", "nvidia-driver:580-open"),
    ],
)
def test_branch_and_flavour_follow_the_card(os, gpu, cuda, package, stream):
    driver = ask(host(os, gpu), cuda=cuda).stack.nvidia_driver
    assert package in driver.packages and driver.stream == stream


def test_an_exact_driver_maps_to_its_stream():
    driver = ask(host("9.4", h.A100), nvidia_driver="535.104.05").stack.nvidia_driver
    assert driver.stream == "nvidia-driver:535-dkms"
    assert takes(driver, "nvidia-driver", "535.104.05-1.el9") and not takes(
        driver, "nvidia-driver", "535.104.12-1.el9"
    )


def test_a_driver_that_suffices_is_kept_and_pinned():
    driver = ask(with_nvidia(host("20.04", h.T4), "515.65.01"), cuda="10.0").stack.nvidia_driver
    assert (driver.mode, driver.packages) == ("keep", ())
    assert set(driver.members) == set(h.nvidia_packages("515.65.01"))


@pytest.mark.parametrize(
    ("installed", "flavour", "values"),
    [
        ("450.80.02", "", {"nvidia_driver": "460"}),
        ("470.82.01", "", {"cuda": "12.2"}),
        ("535.54.03", "-open", {"cuda": "12.2"}),
    ],
)
def test_a_switch_names_all_that_leaves(installed, flavour, values):
    driver = ask(with_nvidia(host("20.04", h.V100), installed, flavour), **values).stack.nvidia_driver
    assert driver.mode == "dkms" and set(driver.replace) == set(h.nvidia_packages(installed, flavour))


def test_gpuprovs_driver_is_met_before_it_is_loaded():
    fresh = host("20.04", h.A100)
    first = ask(fresh, cuda="11.0").stack.nvidia_driver
    packages = h.nvidia_packages("470.256.02") | {"cuda-drivers-470": "470.256.02-1"}
    after = install(fresh, packages, pinned_as=("nvidia_driver", first.release), boot="this-boot")
    assert ask(after, cuda="11.0").stack.nvidia_driver == first


def test_a_module_whose_packages_have_left_is_no_driver():
    assert (
        ask(host("20.04", h.T4, modules={"nvidia": "470.82.01"}), cuda="11.0").stack.nvidia_driver.mode
        == "dkms"
    )


@pytest.mark.parametrize(("fields", "driver"), [({}, "keep"), ({"container": True}, "auto")])
def test_a_kept_driver_that_is_too_old_is_refused(fields, driver):
    resolution = ask(
        with_nvidia(host("20.04", h.T4, **fields), "470.82.01"), cuda="12.2", nvidia_driver=driver
    )
    assert "525.60.13" in only(resolution, "driver-too-old").message
    assert resolution.stack.nvidia_driver is None


def test_a_runfile_driver_is_kept_or_refused_but_never_overwritten():
    facts = host("20.04", h.T4, modules={"nvidia": "470.82.01"}, owners={"/usr/bin/nvidia-uninstall": ()})
    assert ask(facts, cuda="11.4").stack.nvidia_driver.mode == "keep"
    assert codes(ask(facts, cuda="12.2"), "blocker") == ["driver-runfile"]


def test_nvswitch_gets_a_fabric_manager_in_lockstep():
    stack = ask(host("20.04", h.A100, h.NVSWITCH), cuda="11.4").stack
    driver = stack.nvidia_driver
    assert "nvidia-fabricmanager-470=470.*" in driver.packages and driver.lockstep
    assert "nvidia-fabricmanager" in driver.services and len(stack.gpus) == 1


def test_the_module_gets_the_kernels_compiler_and_the_next_kernels_headers():
    banner = "Linux version 6.2.0-39-generic (buildd@lcy02) "
    banner += "(x86_64-linux-gnu-gcc-12 (Ubuntu 12.3.0-1ubuntu1~22.04) 12.3.0, GNU ld"
    facts = host("22.04", h.T4, kernel="6.2.0-39-generic", kernel_banner=banner, default_gcc="9")
    facts = replace(facts, kernels=(*facts.kernels, Kernel("6.5.0-14-generic")))
    driver = ask(facts, cuda="12.0").stack.nvidia_driver
    assert (driver.compiler, driver.needs) == ("12", ("linux-headers-@KERNEL@", "gcc", "gcc-12"))
    assert driver.optional == ("linux-headers-6.5.0-14-generic",)


def test_others_toolkits_are_reported_and_not_caught():
    facts = with_cuda(with_cuda(host("20.04", h.T4), "11.1.1"), "11.2.2", pinned_as=("cuda", "11.2"))
    resolution = ask(facts, cuda="11.0")
    assert only(resolution, "other-toolkits").message.startswith("Someone else installed CUDA 11.1, which")
    assert not [n for n in facts.packages for glob in resolution.stack.cuda.members if fnmatchcase(n, glob)]


def test_nccl_follows_the_toolkit_and_a_dropped_cudnn_leaves():
    facts = install(host("20.04", h.T4), {"libnccl2": "2.8.4-1+cuda11.2"}, pinned_as=("nccl", "libnccl2"))
    facts = with_cudnn(facts, "8.1.1.33-1+cuda11.2", pinned_as=("cudnn", "libcudnn8"))
    stack = ask(facts, cuda="11.8", cudnn="none").stack
    assert takes(stack.nccl, "libnccl2", "2.16.2-1+cuda11.8") and list(stack.removals) == ["cudnn"]


def test_optional_roles_need_a_toolkit():
    facts = host("22.04", h.T4)
    assert codes(ask(facts, roles="nccl")) == ["toolkit-missing"]
    roles = ask(facts, cuda="12.4", roles="nvidia_container_toolkit,mine").stack.roles
    assert roles[-2:] == ("nvidia_container_toolkit", "nvidia_cdi")


def test_removal_takes_only_what_gpuprov_recorded():
    facts = with_cuda(with_cuda(host("20.04", h.T4), "11.1.1"), "11.2.2", pinned_as=("cuda", "11.2"))
    facts = with_nvidia(facts, "470.82.01", pinned_as=("nvidia_driver", "470"))
    assert removal_roles("cuda", h.settings(nvidia_driver="keep"), facts, h.CATALOG) == {"cuda"}
    resolution = ask(facts, remove=removal_roles("cuda", h.settings(), facts, h.CATALOG))
    assert {role: one.replace for role, one in resolution.stack.removals.items()} == {
        "cuda": (),
        "nvidia_driver": (),
    }
    assert codes(resolution) == ["other-toolkits"]


def test_a_removal_installs_no_driver_that_the_inventory_names():
    facts = install(host("22.04", h.T4, h.MI210), h.ROCM_6_1, "/opt/rocm-6.1.0")
    resolution = ask(facts, remove=["cuda"], nvidia_driver="535", amd_driver="dkms")
    assert (resolution.stack.roles, resolution.findings) == ((), ())


def test_a_runfile_toolkit_is_told_by_its_compiler():
    facts = host("20.04", h.T4, owners={"/usr/local/cuda-10.2/bin/nvcc": ()})
    assert "CUDA 10.2" in only(ask(facts, cuda="11.0"), "other-toolkits").message


@pytest.mark.parametrize(("cuda", "headers"), [("10.2", "dev-10-2"), ("12.8", "devel-12-8")])
def test_ubi_gets_the_toolkit_without_its_windows_and_knows_it_for_its_own(cuda, headers):
    facts = host("9.4", container=True)
    toolkit = ask(facts, cuda=cuda).stack.cuda
    names = [spec.partition("=")[0] for spec in toolkit.packages]
    assert {f"cuda-libraries-{headers}", f"cuda-nvml-{headers}"} <= set(names)
    assert not [name for name in names if name.startswith(("cuda-toolkit", "cuda-tools"))]

    packages = dict.fromkeys([*names, f"cuda-nvcc-{cuda.replace('.', '-')}"], f"{cuda}.1-1")
    assert "other-toolkits" not in codes(ask(install(facts, packages, pinned_as=("cuda", cuda)), cuda="13.0"))
    assert ask(host("9.4"), cuda="12.8").stack.cuda.metapackages == ("cuda-toolkit-12-8",)


def test_a_new_release_is_asked_for_the_old_ones_extras_but_never_for_a_driver():
    names = "cuda-compat-10-2 cuda-cufft-10-2 cuda-cudart-dev-10-2 cuda-runtime-10-2 cuda-10-2 libcublas10"
    facts = install(
        host("18.04", h.T4), dict.fromkeys(names.split(), "10.2.89-1"), pinned_as=("cuda", "10.2")
    )

    assert ask(facts, cuda="11.0").stack.cuda.carry == ("cuda-compat-11-0",)
    assert ask(facts, cuda="10.2").stack.cuda.carry == ()
