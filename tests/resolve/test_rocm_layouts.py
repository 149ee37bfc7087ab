"""ROCm from 7.11: packages by GPU, homes below /opt/rocm, and the change from and to the old layout."""

from dataclasses import replace

import pytest

from gpuprov.core.settings import Settings
from gpuprov.packages.locking import lock_findings
from gpuprov.status.diagnose import diagnose
from gpuprov.vendors.host_state import HostState
from gpuprov.vendors.installed import installed_stack
from tests.catalog import hosts as h
from tests.catalog.hosts import CATALOG, ask, codes, host, install, only

MI300X, RX7900, UNKNOWN = "1002:74a1", "1002:744c", "1002:ffff"


def with_amdrocm(facts, version, target="gfx90a", **others):
    series = version.rpartition(".")[0]
    names = [f"amdrocm-core{series}-{target}", f"amdrocm-blas{series}-{target}", f"amdrocm-base{series}"]
    packages = dict.fromkeys(names, f"{version}-3")
    return install(install(facts, packages, f"/opt/rocm/core-{series}"), packages | others, "/opt/rocm")


def status(facts):
    return diagnose(Settings(), facts, CATALOG)


@pytest.mark.parametrize(
    ("system", "release", "url", "packages"),
    [
        ("24.04", "7.12", "repo.amd.com/rocm/packages/ubuntu2404", "amdrocm-core-sdk7.12-gfx94x=7.12.0-*"),
        (
            "22.04",
            "7.14",
            "repo.amd.com/rocm/packages-multi-arch/ubuntu2204",
            "amdrocm-core-sdk7.14-gfx942=7.14.0-*",
        ),
        (
            "26.04",
            "10.1",
            "stable.repo.amd.com/rocm/core/packages/ubuntu2604",
            "amdrocm-core-sdk10.1-gfx942=10.1.0-*",
        ),
        (
            "10.2",
            "10.0",
            "stable.repo.amd.com/rocm/core/packages/rhel10/x86_64",
            "amdrocm-core-sdk10.0-gfx942=10.0.0-*",
        ),
    ],
)
def test_repository_and_packages(system, release, url, packages):
    rocm = ask(host(system, MI300X), rocm=release).stack.rocm

    assert [source.url for source in rocm.sources] == [f"https://{url}"]
    assert rocm.sources[0].fingerprints == ("D0F004A0025A1145C7807FCD0701EAC4D5E02107",)
    assert rocm.packages == (packages,)
    assert (rocm.link, rocm.home) == ("/opt/rocm/core", f"/opt/rocm/core-{release}")


@pytest.mark.parametrize(
    ("gpus", "names"),
    [
        ((h.MI210, RX7900, h.MI210), ["10.0-gfx1100", "10.0-gfx90a"]),
        ((), ["10.0"]),
        ((h.MI210, UNKNOWN), ["10.0"]),
        ((h.RX6700,), ["10.0-gfx1031"]),
    ],
)
def test_each_card_gets_its_own_libraries_and_no_override(gpus, names):
    rocm = ask(host("24.04", *gpus), rocm="10.0").stack.rocm

    assert rocm.packages == tuple(f"amdrocm-core-sdk{name}=10.0.0-*" for name in names)
    assert "HSA_OVERRIDE_GFX_VERSION" not in rocm.environment


@pytest.mark.parametrize("gpus", [(h.MI210, RX7900), ()])
def test_a_release_by_family_needs_exactly_one(gpus):
    assert "7.14" in only(ask(host("24.04", *gpus), rocm="7.12"), "gpu-unsupported").remedy


@pytest.mark.parametrize("release", ["7.9", "7.10"])
def test_the_first_previews_have_no_packages(release):
    assert codes(ask(host("24.04", h.MI210), rocm=release)) == ["not-published"]


def test_status_sees_the_release_and_not_the_add_ons_or_the_neighbours():
    others = {"amdrocm7-rvs": "1.5.0-1", "our-tool": "7.14.0-1", "amdrocm-core-sdk": "7.14.1-3"}
    facts = with_amdrocm(host("24.04", h.MI210, modules={"amdgpu": ""}), "7.14.1", **others)

    found = installed_stack(facts, CATALOG)

    assert found.versions["rocm"] == "7.14.1"
    assert others.keys() & found.packages["rocm"].keys() == {"amdrocm-core-sdk"}
    assert codes(status(facts)) == []


def test_a_release_after_the_catalogs_last_is_seen_and_replaced():
    facts = with_amdrocm(host("24.04", h.MI210, modules={"amdgpu": ""}), "10.7.0")

    assert "10.7" in only(status(facts), "release-unknown").message
    assert "amdrocm-base10.7" in ask(facts, rocm="10.1").stack.rocm.replace
    assert ask(facts, remove=["rocm"]).stack.removals["rocm"].link == "/opt/rocm/core"


@pytest.mark.parametrize(
    ("release", "directories"),
    [("7.2", ("/opt/rocm/core-7.14", "/opt/rocm")), ("10.0", ("/opt/rocm/core-7.14",)), ("7.14", ())],
)
def test_only_the_old_layout_clears_the_directory_of_the_homes(release, directories):
    rocm = ask(with_amdrocm(host("24.04", h.MI210), "7.14.0"), rocm=release).stack.rocm

    assert rocm.directories == directories
    assert bool(rocm.replace) == bool(directories)


def test_the_new_layout_clears_the_old_link():
    facts = install(host("22.04", h.MI210), h.ROCM_6_1, "/opt/rocm-6.1.0")
    facts = replace(facts, links={"/opt/rocm": "/opt/rocm-6.1.0"})

    assert ask(facts, rocm="10.0").stack.rocm.directories == ("/opt/rocm-6.1.0", "/opt/rocm")
    assert ask(facts, rocm="7.2").stack.rocm.directories == ("/opt/rocm-6.1.0",)


def test_libraries_for_another_card_do_not_count():
    facts = with_amdrocm(host("24.04", MI300X, modules={"amdgpu": ""}), "7.14.0", "gfx90a")
    lock = {"rocm": installed_stack(facts, CATALOG).packages["rocm"]}
    stack = ask(facts, rocm="7.14").stack

    assert "gfx942" in only(status(facts), "files-missing").message
    assert codes(lock_findings(stack, lock, HostState(facts, CATALOG))) == ["lock-mismatch"]
    assert lock_findings(stack, lock, HostState(host("24.04", h.MI210), CATALOG)) == []
    assert not stack.rocm.replace
    assert ask(with_amdrocm(host("24.04", MI300X), "7.12.0", "gfx90a"), rocm="7.12").stack.rocm.replace


@pytest.mark.parametrize(
    ("release", "url", "package"),
    [("6.4.9", "/rocm/apt/6.4.9", "rocm-dev=6.4.9[.-]*"), ("7.14.1", "/ubuntu2404", "7.14-gfx90a=7.14.1-*")],
)
def test_a_patch_release_that_the_catalog_lacks_is_left_to_the_index(release, url, package):
    resolution = ask(host("24.04", h.MI210), rocm=release)

    assert codes(resolution) == codes(resolution, "warning") == ["packages-unconfirmed"]
    assert resolution.stack.rocm.sources[0].url.endswith(url)
    assert resolution.stack.rocm.packages[0].endswith(package)


def test_auto_keeps_such_a_patch_release():
    assert ask(with_amdrocm(host("24.04", h.MI210), "7.14.1"), rocm="auto").stack.versions["rocm"] == "7.14.1"


@pytest.mark.parametrize(
    ("old", "release", "carried"),
    [
        ({"migraphx-dev": "2.8.0.60000-91", "rocblas": "4.0.0.60000-91"}, "6.1", ("migraphx-dev",)),
        ({"rpp6.0.0": "1.4.0.60000-91", "our-plugin": "1.0"}, "6.1", ("our-plugin", "rpp")),
        (
            {"amdrocm-hpc7.14-gfx90a": "7.14.0-3", "amdrocm-hpc": "7.14.0-3"},
            "10.0",
            ("amdrocm-hpc10.0-gfx90a",),
        ),
        ({"amdrocm-hpc7.14": "7.14.0-3", "amdrocm-base7.14": "7.14.0-3"}, "7.2", ("amdrocm-hpc",)),
    ],
)
def test_extras_are_asked_for_under_the_new_releases_names(old, release, carried):
    assert (
        ask(install(host("22.04", h.MI210), old, "/opt/rocm-6.0.0"), rocm=release).stack.rocm.carry == carried
    )
