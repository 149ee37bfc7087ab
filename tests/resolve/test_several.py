"""Lists of releases: one driver for all, and the conflicts."""

import pytest

from gpuprov.core.errors import InputError
from gpuprov.inventory.load import load_hosts
from gpuprov.resolve.validate import check_settings
from tests.catalog import hosts as h
from tests.catalog.hosts import ask, codes, host, only


@pytest.mark.parametrize("order", ["12.2,11.8,11.0", "11.0,11.8,12.2"])
def test_nvidias_driver_is_the_newest_toolkits_in_any_order(order):
    machine = host("20.04", h.A100)

    assert ask(machine, cuda=order).stack.nvidia_driver == ask(machine, cuda="12.2").stack.nvidia_driver


def test_a_release_that_the_card_cannot_run_is_named_and_the_remedy_keeps_the_others():
    machine = host("20.04", h.RTX3090)

    refusal = only(ask(machine, cuda="12.2,10.1").findings, "gpu-unsupported")

    assert "CUDA 10.1" in refusal.message
    better = refusal.remedy.partition("--cuda ")[2].rstrip(").")
    assert better.startswith("12.2,11.") and codes(ask(machine, cuda=better).findings, "blocker") == []


def test_a_kept_driver_is_held_against_the_newest_toolkit():
    machine = h.with_nvidia(host("20.04", h.A100), "470.256.02")

    assert (
        "CUDA 12.2"
        in only(ask(machine, cuda="11.4,12.2", nvidia_driver="keep").findings, "driver-too-old").message
    )


@pytest.mark.parametrize(("releases", "driver"), [("6.0,6.1", "6.1.0"), ("5.7,6.1,6.4", "6.1.0")])
def test_amds_driver_is_the_newest_that_is_paired_with_every_release(releases, driver):
    answer = ask(host("22.04", h.MI210), rocm=releases, amd_driver="dkms")

    assert (answer.stack.amd_driver.release, codes(answer.findings, "blocker")) == (driver, [])


def test_releases_that_no_driver_of_amds_serves_together_are_named():
    findings = ask(host("22.04", h.MI210), rocm="6.4,5.4", amd_driver="dkms").findings

    assert "ROCm 6.4's driver with ROCm 5.4" in only(findings, "driver-unsuitable").message


@pytest.mark.parametrize(
    ("releases", "why"), [("7.2,10.0", "its link at /opt/rocm,"), ("7.14,7.14.1", "both are installed in")]
)
def test_rocm_releases_that_cannot_share_a_host(releases, why):
    assert (
        why
        in only(
            ask(host("24.04", kernel="6.8.0-31-generic"), rocm=releases).findings, "releases-conflict"
        ).message
    )


@pytest.mark.parametrize(
    ("values", "words"),
    [
        ({"rocm": "6,1"}, "ROCm 6 is no single release"),
        ({"cuda": "12.x,11.8"}, "CUDA 12 is no single release"),
        ({"cuda": "12.2,12.2.2"}, "one release of CUDA"),
        ({"rocm": "6.1,6.1.0"}, "one release of ROCm"),
    ],
)
def test_a_list_names_each_release_once(values, words):
    with pytest.raises(InputError, match=words):
        check_settings(h.settings(**values), h.CATALOG, {})


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("lab.yml", "all: {hosts: {a: {gpuprov_rocm: [3.10, 4.0]}}}"),
        ("lab.yml", "all:\n  hosts:\n    a:\n      gpuprov_rocm: 3.10, 4.0\n"),
        ("lab.ini", "a gpuprov_rocm=3.10,4.0"),
        ("lab.ini", "a\n[all:vars]\ngpuprov_rocm=[3.10, 4.0]"),
    ],
)
def test_an_inventorys_list_keeps_its_trailing_zeros(tmp_path, name, text):
    (tmp_path / name).write_text(text)

    assert load_hosts([str(tmp_path / name)])[0].settings["rocm"] == "3.10,4.0"
