"""Which of Debian's own NVIDIA packages a request gets."""

import pytest

from gpuprov.status.diagnose import diagnose
from gpuprov.vendors.installed import installed_stack
from tests.catalog.hosts import A100, CATALOG, K80, NVSWITCH, T4, ask, codes, install, loaded, only, settings
from tests.resolve.test_debian import debian

SHARED = {"nvidia-kernel-common": "20220217+3~deb12u1", "nvidia-modprobe": "535.161.07-1~deb12u1"}


@pytest.mark.parametrize(
    ("release", "gpu", "asked", "dkms", "file"),
    [
        ("12", T4, {"cuda": "12.4"}, "nvidia-kernel-dkms=535.*", "nvidia-current"),
        (
            "12",
            K80,
            {"nvidia_driver": "470"},
            "nvidia-tesla-470-kernel-dkms=470.*",
            "nvidia-tesla-470",
        ),
        ("13", T4, {"nvidia_driver": "550"}, "nvidia-kernel-dkms=550.*", "nvidia-current"),
        (
            "13",
            T4,
            {"nvidia_driver": "535"},
            "nvidia-tesla-535-kernel-dkms=535.*",
            "nvidia-tesla-535",
        ),
    ],
)
def test_the_driver_comes_from_no_repository_of_nvidias(release, gpu, asked, dkms, file):
    resolution = ask(debian(release, gpu), **asked)

    driver = resolution.stack.nvidia_driver
    assert codes(resolution, "blocker") == []
    assert (driver.packages[0], driver.sources) == (dkms, ()) and file in driver.module_aliases


def test_nvidias_repository_may_not_supply_debians_names():
    (source,) = ask(debian("12", T4), cuda="12.4").stack.cuda.sources
    assert {"libcuda1", "nvidia-kernel-dkms", "nvidia-persistenced"} <= set(source.exclude)


@pytest.mark.parametrize(
    ("gpus", "asked", "code", "words"),
    [
        ([T4], {"nvidia_driver": "570"}, "not-published", "470, 535"),
        ([T4], {"cuda": "13.0"}, "driver-unsuitable", "its archive has 470 and 535"),
        ([A100, NVSWITCH], {"nvidia_driver": "535"}, "not-published", "fabric manager"),
    ],
)
def test_what_the_archive_lacks_is_refused(gpus, asked, code, words):
    finding = only(ask(debian("12", *gpus), **asked), code)
    assert finding.blocks and words in finding.message + finding.remedy


def test_the_version_is_the_modules_and_opencl_is_not_an_open_module():
    names = ("nvidia-kernel-dkms", "libcuda1", "nvidia-opencl-icd")
    facts = loaded(
        install(debian("12", T4), SHARED | dict.fromkeys(names, "535.261.03-1")), "nvidia", "535.261.03"
    )

    assert installed_stack(facts, CATALOG).versions == {"nvidia_driver": "535.261.03"}
    assert codes(diagnose(settings(), facts, CATALOG)) == []
    driver = ask(facts, nvidia_driver="535").stack.nvidia_driver
    assert (driver.release, driver.replace) == ("535", ())


def test_what_every_driver_shares_is_no_driver():
    assert installed_stack(install(debian("12", T4), SHARED), CATALOG).versions == {}


def test_a_branch_under_its_other_names_is_replaced_and_one_of_nvidias_is_kept():
    tesla = install(debian("12", T4), {"nvidia-tesla-535-kernel-dkms": "535.216.03-3~deb12u1"})
    assert ask(tesla, nvidia_driver="535").stack.nvidia_driver.replace == ("nvidia-tesla-535-kernel-dkms",)

    nvidias = install(debian("12", T4), {"nvidia-kernel-dkms": "570.124.06-1"})
    assert ask(nvidias, cuda="12.8").stack.nvidia_driver.mode == "keep"
