from dataclasses import replace

import pytest

from gpuprov.resolve.resolver import removal_roles
from gpuprov.vendors.targets import overridden_target
from tests.catalog import hosts as h
from tests.catalog.hosts import ask, codes, host, install, loaded, only


def desktop_with_3_8():
    facts = install(host("20.04", h.RX580, kernel="5.4.0-42-generic"), h.DESKTOP | h.ROCK_3_8)
    return loaded(install(facts, h.ROCM_3_8, "/opt/rocm-3.8.0"), "amdgpu", "5.6.15")


@pytest.mark.parametrize("release", ["3.7", "3.10", "4.0", "6.1"])
def test_gfx803_is_refused_with_the_reason_and_the_way_out(release):
    resolution = ask(host("20.04", h.RX580), rocm=release)
    finding = only(resolution, "gpu-unsupported")
    assert finding.blocks and "rocBLAS" in finding.message and "3.5.1" in finding.remedy
    assert "rocm" in resolution.stack.roles, "--allow needs a stack to go on with"


def test_a_downgrade_replaces_the_whole_stack_and_nothing_else():
    resolution = ask(desktop_with_3_8(), rocm="3.5.1")
    stack = resolution.stack
    assert codes(resolution) == ["os-unofficial"]
    assert stack.amd_driver.mode == "kernel"
    assert sorted(stack.rocm.replace + stack.amd_driver.replace) == sorted(h.ROCM_3_8 | h.ROCK_3_8)
    assert stack.rocm.directories == ("/opt/rocm-3.8.0",)
    assert stack.rocm.library_path == ("/opt/rocm/hip/lib",) and "libtinfo5" in stack.rocm.optional


def test_a_package_of_equal_version_in_the_old_tree_makes_the_stack_stale():
    facts = install(host("18.04", h.RX580), {"rocm-dev": "3.5.1-34"}, "/opt/rocm-3.5.1")
    facts = install(facts, {"llvm-amdgpu": "11.0.dev"}, "/opt/rocm-3.5.0")
    assert ask(facts, rocm="3.5.1").stack.rocm.replace == ("llvm-amdgpu", "rocm-dev")


def test_the_same_release_is_adopted_but_not_in_the_other_naming_style():
    facts = host("22.04", h.MI210)
    plain = ask(install(facts, h.ROCM_6_1, "/opt/rocm-6.1.0"), rocm="6.1").stack.rocm
    assert plain.replace == plain.retire == ()
    assert {name for name in plain.members if "amdgpu" not in name} == set(h.ROCM_6_1)
    versioned = {name + "6.1.0": version for name, version in h.ROCM_6_1.items()}
    assert set(ask(install(facts, versioned), rocm="6.1").stack.rocm.replace) == set(versioned)


def test_ubuntus_own_builds_are_no_part_of_the_stack():
    facts = install(
        host("24.04", h.MI210), {"rocminfo": "5.7.1-3build1", "hipcc": "5.7.1-3", "half": "2.2.0"}
    )
    rocm = ask(facts, rocm="6.2").stack.rocm
    assert rocm.replace == ()
    assert not facts.packages.keys() & set(rocm.members)


@pytest.mark.parametrize(
    ("os", "release", "path", "suite", "driver"),
    [
        ("18.04", "3.10", "rocm/apt/3.10", "xenial main", "rocm/apt/3.10"),
        ("20.04", "4.5.0", "rocm/apt/4.5", "ubuntu main", "amdgpu/21.40/ubuntu"),
        ("20.04", "6.1.0", "rocm/apt/6.1", "focal main", "amdgpu/6.1/ubuntu"),
        ("9.4", "6.1", "rocm/rhel9/6.1/main", "", "amdgpu/6.1/rhel/9.4/main/x86_64"),
        ("9.4", "6.0", "rocm/rhel9/6.0/main", "", "amdgpu/6.0/rhel/9.3/main/x86_64"),
        ("9.4", "6.2.4", "rocm/el9/6.2.4/main", "", "amdgpu/6.2.4/el/9.4/main/x86_64"),
        ("24.04", "7.1", "rocm/apt/7.1", "noble main", "amdgpu/30.20/ubuntu"),
    ],
)
def test_repositories(os, release, path, suite, driver):
    mirror, key = "http://mirror.test/amd", "A" * 40
    stack = ask(
        host(os, h.RADEON_VII), rocm=release, amd_driver="dkms", amd_mirror=mirror, trusted_keys=key
    ).stack
    source = stack.rocm.sources[0]
    assert (source.url, source.suite) == (f"{mirror}/{path}", suite)
    assert source.key_url == f"{mirror}/rocm/rocm.gpg.key"
    assert source.fingerprints == ("CA8BB4727A47B4D09B4EE8969386B48A1A693C5C", key)
    assert stack.amd_driver.sources[0].url == f"{mirror}/{driver}"


def test_a_release_that_the_system_lacks_lists_what_there_is():
    resolution = ask(host("22.04", h.RADEON_VII), rocm="4.2")
    assert resolution.stack.roles == ()
    assert "5.3 to 7.2" in only(resolution, "not-published").remedy


@pytest.mark.parametrize(
    ("facts", "release", "mode", "blockers"),
    [
        (host("18.04", h.RX580, kernel="4.15.0-112-generic"), "3.5.1", "dkms", []),
        (host("18.04", h.RX580, kernel="4.15.0-128-generic"), "3.5.1", "dkms", ["kernel-unsupported"]),
        (host("20.04", h.RX580, kernel="5.4.0-42-generic"), "3.5.1", "kernel", []),
        (host("20.04", h.MI100, kernel="5.4.0-60-generic"), "4.0", "dkms", []),
        (host("20.04", h.MI210), "6.1", "dkms", []),
        (host("22.04", h.MI210, kernel="6.8.0-40-generic"), "6.1", "kernel", []),
        (host("22.04", h.MI210, secure_boot=True), "6.1", "kernel", []),
        (host("22.04", h.MI210, secure_boot=True, module_key_enrolled=True), "6.1", "dkms", []),
        (
            host("20.04", h.MI210, kernel="5.4.0-150-generic", secure_boot=True),
            "6.1",
            "dkms",
            ["secure-boot"],
        ),
    ],
)
def test_the_automatic_driver(facts, release, mode, blockers):
    resolution = ask(facts, rocm=release)
    assert (resolution.stack.amd_driver.mode, codes(resolution, "blocker")) == (mode, blockers)


@pytest.mark.parametrize(
    ("kernel", "others", "release", "named"),
    [
        ("5.4.0-53-generic", (), "3.5.1", None),
        ("5.4.0-88-generic", (), "3.5.1", "5.4.0-88-generic"),
        ("5.4.0-88-generic", (), "4.0", None),
        ("5.4.0-60-generic", ("5.8.0-36-generic",), "4.0", "5.8.0-36-generic"),
    ],
)
def test_dkms_is_held_against_every_kernel_and_its_abi_number(kernel, others, release, named):
    resolution = ask(
        host("20.04", h.RADEON_VII, kernel=kernel, others=others), rocm=release, amd_driver="dkms"
    )
    assert codes(resolution, "blocker") == (["kernel-unsupported"] if named else [])
    assert not named or named in only(resolution, "kernel-unsupported").message


def test_someone_elses_driver_stays_while_it_serves_and_gpuprovs_follows_the_release():
    facts = loaded(host("22.04", h.MI210), "amdgpu", "6.3.6")
    theirs = install(facts, h.AMDGPU_6_0)
    kept = ask(theirs, rocm="6.1").stack.amd_driver
    assert (kept.mode, kept.packages, kept.members) == ("keep", (), tuple(h.AMDGPU_6_0))
    assert ask(theirs, rocm="6.4").stack.amd_driver.replace == tuple(h.AMDGPU_6_0)
    ours = install(facts, h.AMDGPU_6_0, pinned_as=("amd_driver", "6.0.0"))
    assert ask(ours, rocm="6.1").stack.amd_driver.replace == tuple(h.AMDGPU_6_0)
    assert ask(ours, rocm="6.0").stack.amd_driver.replace == ()


@pytest.mark.parametrize(
    ("facts", "values"),
    [
        (host("22.04", h.MI210, container=True), {}),
        (host("9.4", h.MI210, kernels=()), {}),
        (host("22.04", h.MI210), {"amd_driver": "keep"}),
        (host("22.04", h.BMC), {}),
    ],
)
def test_user_space_only(facts, values):
    assert ask(facts, rocm="6.1", **values).stack.roles == ("rocm",)


def test_the_override_is_set_only_where_it_is_right_for_every_card():
    def override(*gpus):
        resolution = ask(host("22.04", *gpus), rocm="6.1")
        conflict = "gpu-override-conflict" in codes(resolution)
        return resolution.stack.rocm.environment.get("HSA_OVERRIDE_GFX_VERSION"), conflict

    assert override(h.RX6700) == override(h.RX6700, h.RX6800) == ("10.3.0", False)
    assert override(h.RX6700, h.MI210) == (None, True)
    assert override(h.RENOIR) == ("9.0.0", False)
    assert override(h.RENOIR, h.MI210) == (None, False)


def test_an_override_names_its_target_in_hexadecimal():
    assert [overridden_target(each) for each in ("9.0.10", "10.3.0")] == ["gfx90a", "gfx1030"]


def test_auto_stays_on_what_is_installed_until_an_update_is_asked_for():
    facts = install(host("22.04", h.MI210), h.ROCM_6_1, "/opt/rocm-6.1.0")
    assert ask(facts, rocm="auto").stack.versions["rocm"] == "6.1"
    assert ask(facts, rocm="auto", update=True).stack.versions["rocm"] == "10.1"
    assert ask(desktop_with_3_8(), rocm="auto").stack.versions["rocm"] == "3.5.1"


def test_a_slot_without_atomics_is_named():
    log = ("kfd kfd: skipped device 1002:67df, PCI rejects atomics",)
    finding = only(ask(replace(host("18.04", h.BMC, h.RX580), kernel_log=log), rocm="3.5.1"), "pcie-atomics")
    assert "0000:01:00.0" in finding.message and "will not help" in finding.remedy


@pytest.mark.parametrize(("driver", "leaving"), [("auto", h.ROCK_3_8), ("keep", ["rocm-dkms"])])
def test_removal_takes_a_hand_installed_stack(driver, leaving):
    facts = desktop_with_3_8()
    roles = removal_roles("rocm", h.settings(amd_driver=driver), facts, h.CATALOG)
    stack = ask(facts, remove=roles, rocm="3.8", amd_driver=driver).stack
    assert stack.roles == ()
    assert sorted(n for one in stack.removals.values() for n in one.replace) == sorted(
        [*h.ROCM_3_8, *leaving]
    )
