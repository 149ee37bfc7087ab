"""Debian takes AMD's Ubuntu suites and NVIDIA's Debian repositories. URLs are from the vendors' guides."""

from dataclasses import replace

import pytest

from gpuprov.catalog.load import load_catalog
from gpuprov.facts.model import OsRelease
from gpuprov.resolve.resolver import resolve
from gpuprov.resolve.stated import stated_facts
from gpuprov.vendors.installed import installed_stack
from tests.catalog import hosts as h
from tests.catalog.hosts import CATALOG, ask, codes, only, settings

KERNELS = {"12": "6.1.0-37-amd64", "13": "6.12.43+deb13-amd64"}


def debian(version, *gpus, kernel="", **fields):
    facts = h.host(version, *gpus, kernel=kernel or KERNELS[version], **fields)
    return replace(facts, os=OsRelease("debian", version))


@pytest.mark.parametrize(
    ("name", "system"),
    [
        ("debian12", "debian12"),
        ("bookworm", "debian12"),
        ("Debian 12.11", "debian12"),
        ("trixie", "debian13"),
    ],
)
def test_the_names_of_a_system(name, system):
    assert installed_stack(stated_facts(name, (), CATALOG), CATALOG).os == system


@pytest.mark.parametrize(("version", "suite"), [("12", "jammy main"), ("13", "noble main")])
def test_amds_repositories_are_ubuntus(version, suite):
    stack = ask(debian(version, h.MI210), rocm="7.1", amd_driver="dkms").stack

    sources = (*stack.amd_driver.sources, *stack.rocm.sources)
    assert [(source.url.removeprefix("https://repo.radeon.com/"), source.suite) for source in sources] == [
        ("amdgpu/30.20/ubuntu", suite),
        ("rocm/apt/7.1", suite),
        ("graphics/7.1/ubuntu", suite),
    ]
    assert "linux-headers-@KERNEL@" in stack.amd_driver.needs


@pytest.mark.parametrize(
    ("version", "toolkit", "before", "first"),
    [
        ("12", "rocm", "6.3", "6.3.1"),
        ("13", "rocm", "7.0.1", "7.0.2"),
        ("12", "cuda", "12.2", "12.3"),
        ("13", "cuda", "13.0", "13.1"),
    ],
)
def test_the_first_release_for_each(version, toolkit, before, first):
    refused = ask(debian(version), **{toolkit: before})

    assert f"Available here: {first} to " in only(refused, "not-published").remedy
    assert codes(ask(debian(version), **{toolkit: first}), "blocker") == []


@pytest.mark.parametrize(
    ("version", "file", "fingerprint"),
    [
        ("12", "3bf863cc.pub", "EB693B3035CD5710E231E123A4B469963BF863CC"),
        ("13", "8793F200.pub", "02182E60104FCDC26EAE1B8597A5D4CB8793F200"),
    ],
)
def test_each_of_nvidias_repositories_has_its_own_key(version, file, fingerprint):
    (source,) = ask(debian(version), cuda="13.1").stack.cuda.sources

    assert source.key_url.endswith(f"/compute/cuda/repos/debian{version}/x86_64/{file}")
    assert source.fingerprints == (fingerprint,)


@pytest.mark.parametrize(
    ("version", "role", "is_seen"),
    [
        ("12", "nccl", False),
        ("12", "nvidia_container_toolkit", True),
        ("13", "nvidia_container_toolkit", False),
    ],
)
def test_what_nvidia_was_not_seen_to_publish_is_left_to_the_index(version, role, is_seen):
    resolution = ask(debian(version), cuda="13.1", roles=role)

    assert resolution.stack.roles == ("cuda", "cudnn", role)
    assert codes(resolution) == ["no-gpu", *([] if is_seen else ["packages-unconfirmed"])]


@pytest.mark.parametrize(
    ("kernel", "mode"),
    [("6.1.0-37-amd64", "dkms"), ("6.12.43+deb12-amd64", "kernel"), ("6.12.12+bpo-amd64", "kernel")],
)
def test_debians_kernel_releases_are_compared_by_their_series(kernel, mode):
    resolution = ask(debian("12", h.MI210, kernel=kernel), rocm="6.4")

    assert (resolution.stack.amd_driver.mode, codes(resolution, "blocker")) == (mode, [])


@pytest.mark.parametrize("driver", ["auto", "kernel", "dkms"])
def test_the_cloud_kernel_is_refused(driver):
    facts = debian("12", h.MI210, kernel="6.1.0-37-cloud-amd64")

    assert "linux-image-amd64" in only(ask(facts, rocm="7.2", amd_driver=driver), "kernel-unsupported").remedy
    assert codes(ask(facts, rocm="7.2", amd_driver="keep"), "blocker") == []


def test_firmware_is_installed_only_where_there_is_none():
    bare = replace(debian("12", h.MI210), owners={}, modules={"amdgpu": ""})
    request = {"rocm": "7.2", "amd_driver": "kernel"}
    assert ask(bare, **request).stack.amd_driver.needs == ("firmware-amd-graphics",)
    assert "non-free-firmware" in only(ask(bare, **request), "firmware-missing").remedy

    for facts in (replace(bare, owners={"/lib/firmware/amdgpu": ()}), h.host("22.04", h.MI210)):
        resolution = ask(facts, **request)
        assert (resolution.stack.amd_driver.needs, codes(resolution)) == ((), [])


@pytest.mark.parametrize(
    "row",
    [
        "ubuntu22.04: {releases: ubuntu-22.04 debian-12}",
        "debian12: {like: ubuntu22.04, title: Debian 12, releases: debian-12}",
        "bookworm: {like: ubuntu22.04, releases: debian-12}",
    ],
)
def test_a_users_own_description_of_debian_still_holds(tmp_path, row):
    file = tmp_path / "mine.yml"
    file.write_text(f"systems:\n  {row}\nkeys:\n  nvidia-apt: {{file: new.pub, fingerprint: {'A' * 40}}}\n")

    resolution = resolve(settings(rocm="6.1", cuda="11.8"), debian("12"), load_catalog(str(file)))

    assert codes(resolution, "blocker") == []
    assert resolution.stack.rocm.sources[0].suite == "jammy main"
    assert resolution.stack.cuda.sources[0].key_url.endswith("/ubuntu2204/x86_64/new.pub")
