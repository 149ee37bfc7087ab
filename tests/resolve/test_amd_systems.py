"""What ROCm needs of the system: amdgpu's module and firmware, a driver that builds, and RHEL's packages."""

from dataclasses import replace

import pytest

from gpuprov.catalog.load import load_catalog
from gpuprov.core.settings import Settings
from gpuprov.resolve.resolver import resolve
from gpuprov.status.diagnose import diagnose
from tests.catalog import hosts as h
from tests.catalog.hosts import CATALOG, ask, codes, host, install, only

OLD, NEW = "6.8.0-1015-aws", "6.8.0-1021-aws"


def without(facts, *parts):
    owners = {path: names for path, names in facts.owners.items() if not any(part in path for part in parts)}
    return replace(facts, owners=owners)


@pytest.mark.parametrize(
    ("mode", "lacking", "needs", "optional"),
    [
        ("kernel", (), [], []),
        ("kernel", (OLD, NEW, "firmware"), ["linux-modules-extra-@KERNEL@", "linux-firmware"], [NEW]),
        ("kernel", (NEW,), [], [NEW]),
        ("dkms", (OLD, NEW), ["linux-headers-@KERNEL@"], [OLD, NEW]),
    ],
)
def test_a_cloud_image_gets_the_modules_that_it_left_out(mode, lacking, needs, optional):
    facts = without(host("24.04", h.MI210, kernel=OLD, others=[NEW]), *lacking)

    driver = ask(facts, rocm="6.3", amd_driver=mode).stack.amd_driver

    assert list(driver.needs) == needs
    assert list(driver.optional) == [f"linux-modules-extra-{kernel}" for kernel in optional]


def test_a_kernel_that_can_get_no_amdgpu_is_refused():
    facts = without(host("26.04", h.MI210), "amdgpu.ko")

    assert codes(ask(facts, rocm="10.1"), "blocker") == ["kernel-unsupported"]
    assert codes(ask(replace(facts, modules={"amdgpu": ""}), rocm="10.1")) == []


def test_status_warns_of_a_next_kernel_without_amdgpu():
    facts = install(host("22.04", h.MI210, kernel=OLD, others=[NEW], modules={"amdgpu": ""}), h.ROCM_6_1)

    assert codes(diagnose(Settings(), facts, CATALOG)) == []
    assert NEW in only(diagnose(Settings(), without(facts, NEW), CATALOG), "next-kernel-no-module").message


@pytest.mark.parametrize(
    ("system", "release", "mode"),
    [("9.4", "6.1", "dkms"), ("9.8", "6.1", "kernel"), ("9.8", "10.0", "dkms"), ("10.2", "7.2", "kernel")],
)
def test_past_the_last_listed_minor_version_the_kernel_keeps_its_driver(system, release, mode):
    assert ask(host(system, h.MI210), rocm=release).stack.amd_driver.mode == mode


@pytest.mark.parametrize(("system", "directory"), [("9.8", "el/9.8"), ("10.2", "el/10")])
def test_the_drivers_directory_on_el(system, directory):
    (source,) = ask(host(system, h.MI210), rocm="10.0").stack.amd_driver.sources

    assert source.url == f"https://repo.radeon.com/amdgpu/31.50/{directory}/main/x86_64"


@pytest.mark.parametrize(
    ("kernel", "found"), [("5.4.0-42-generic", []), ("5.15.0-91-generic", ["kernel-unconfirmed"])]
)
def test_3_5_1_is_unproven_on_a_later_kernels_driver(kernel, found):
    assert codes(ask(host("18.04", h.RX580, kernel=kernel), rocm="3.5.1", amd_driver="kernel")) == found


def test_ubi_is_warned_of_the_perl_module_that_6_0_needs():
    ubi = host("9.4", h.MI210, container=True)

    assert "perl-File-BaseDir" in only(ask(ubi, rocm="6.0"), "dependency-unlikely").message
    assert codes(ask(ubi, rocm="6.1")) == []
    assert codes(ask(install(ubi, {"perl-File-BaseDir": "0.08-1.el9"}), rocm="6.0")) == []
    assert "dependency-unlikely" not in codes(ask(host("9.4", h.MI210), rocm="6.0"))


def test_a_key_without_a_confirmed_fingerprint_must_be_given(tmp_path):
    file, fingerprint = tmp_path / "catalog.yml", "AB" * 20
    file.write_text('keys:\n  amd: {fingerprint: ""}\n')
    facts, catalog = host("22.04", h.MI210), load_catalog(str(file))

    refused = resolve(h.settings(rocm="6.1"), facts, catalog)
    trusted = resolve(h.settings(rocm="6.1", trusted_keys=fingerprint), facts, catalog)

    assert "--trusted-keys" in only(refused, "key-unconfirmed").remedy
    assert not refused.stack.roles
    assert trusted.stack.rocm.sources[0].fingerprints == (fingerprint,)
