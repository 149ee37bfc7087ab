"""What is installed on a host, its diagnosis, and how it differs from its siblings."""

from dataclasses import replace

import pytest

from gpuprov.core.settings import Settings
from gpuprov.facts.model import Kernel
from gpuprov.resolve.resolver import resolve
from gpuprov.status.diagnose import diagnose, venv_findings
from gpuprov.status.siblings import differences
from gpuprov.vendors.installed import installed_stack
from tests.catalog import hosts as h
from tests.catalog.hosts import (
    CATALOG,
    codes,
    host,
    install,
    loaded,
    only,
    with_cuda,
    with_cudnn,
    with_nvidia,
)

T4 = host("20.04", h.T4)
CUDA = with_cudnn(with_cuda(with_nvidia(T4, "470.82.01"), "11.2.2"), "8.1.1.33-1+cuda11.2")
ROCM = install(host("22.04", h.MI210, modules={"amdgpu": ""}), h.ROCM_6_1, "/opt/rocm-6.1.0")


def findings(facts, **values):
    return diagnose(h.settings(**values), facts, CATALOG)


@pytest.mark.parametrize(
    ("facts", "versions"),
    [
        (CUDA, {"cuda": "11.2", "cudnn": "8.1.1", "nvidia_driver": "470.82.01"}),
        (ROCM, {"rocm": "6.1", "amd_driver": "kernel"}),
    ],
)
def test_a_hand_installed_stack_is_read_and_asked_for_again_without_loss(facts, versions):
    found = installed_stack(facts, CATALOG)
    assert (found.versions, found.pinned, found.reboot_reasons) == (versions, False, ())
    assert sorted(name for names in found.packages.values() for name in names) == sorted(facts.packages)
    assert findings(facts) == ()
    stack = resolve(Settings().overlaid(found.settings), facts, CATALOG).stack
    assert set(found.packages) <= set(stack.roles)
    assert not any(getattr(stack, role).replace for role in stack.roles)
    assert installed_stack(replace(facts, holds=frozenset(facts.packages)), CATALOG).pinned


def test_an_unknown_system_and_release_are_still_read():
    facts = install(host("19.10"), {"rocm-dev": "3.1.0-44"}, "/opt/rocm-3.1.0")
    assert installed_stack(facts, CATALOG).versions == {"rocm": "3.1"}
    assert codes(findings(facts), "warning") == ["os-unsupported", "release-unknown"]
    assert codes(resolve(Settings().overlaid(installed_stack(facts, CATALOG).settings), facts, CATALOG)) == [
        "release-unknown"
    ]


def nvidia(boot, **fields):
    facts = install(T4, h.nvidia_packages("470.82.01"), pinned_as=("nvidia_driver", "470"), boot=boot)
    return replace(loaded(facts, "nvidia", None), **fields)


def amdgpu(boot, module, packages=h.AMDGPU_6_0):
    facts = install(host("22.04", h.MI210), packages, pinned_as=("amd_driver", "6.0.0"), boot=boot)
    return replace(loaded(facts, "amdgpu", None) if packages else facts, modules={"amdgpu": module})


@pytest.mark.parametrize(
    ("facts", "owed", "faults"),
    [
        (nvidia("this-boot"), True, []),
        (nvidia("this-boot", modules={"nvidia": "470.82.01"}), False, []),
        (nvidia("this-boot", modules={"nvidia": "450.80.02"}), True, []),
        (nvidia("this-boot", container=True), False, []),
        (nvidia("earlier", modules={"nouveau": ""}), True, []),
        (nvidia("earlier"), False, ["driver-not-loaded"]),
        (nvidia("earlier", modules={"nvidia": "470.57.02"}), True, ["driver-mismatch"]),
        (amdgpu("this-boot", ""), True, []),
        (amdgpu("this-boot", "6.3.6"), False, []),
        (amdgpu("this-boot", "6.3.6", packages={}), True, []),
        (amdgpu("this-boot", "", packages={}), False, []),
        (amdgpu("earlier", ""), False, ["driver-not-loaded"]),
    ],
)
def test_an_owed_reboot_is_told_from_a_fault(facts, owed, faults):
    assert (bool(installed_stack(facts, CATALOG).reboot_reasons), codes(findings(facts))) == (owed, faults)


def test_a_mismatch_cites_the_upgrade_that_caused_it():
    entry = "2022-01-06 06:25:01 /usr/bin/unattended-upgrade"
    facts = replace(CUDA, modules={"nvidia": "470.57.02"}, package_log=("2021-09-01 apt install", entry))
    assert entry in only(findings(facts), "driver-mismatch").message


def test_a_next_kernel_without_the_module_is_named():
    facts = replace(CUDA, kernels=(*CUDA.kernels, Kernel("5.15.0-92-generic")))
    assert "5.15.0-92-generic" in only(findings(facts), "next-kernel-no-module").message


def test_a_release_that_is_wrong_for_the_card_is_a_blocker():
    finding = only(
        findings(install(host("20.04", h.RX580), h.ROCM_3_8, "/opt/rocm-3.8.0")), "gpu-unsupported"
    )
    assert finding.blocks and "3.5.1" in finding.remedy


def test_a_mixture_and_a_stale_link():
    facts = install(ROCM, {"rocblas": "4.0.0.60000-91~22.04"}, "/opt/rocm-6.0.0")
    assert installed_stack(facts, CATALOG).versions["rocm"] == "6.0+6.1"
    assert "6.0 (rocblas)" in only(findings(facts), "mixed-releases").message
    assert codes(findings(replace(ROCM, links={"/opt/rocm": "/opt/rocm-6.0.0"}))) == ["link-wrong"]


def test_a_second_cudnn_is_listed_with_its_owner_and_the_loaders_choice():
    stray, packaged = (
        "/usr/local/cuda-11.2/lib64/libcudnn.so.8.0.4",
        "/usr/lib/x86_64-linux-gnu/libcudnn.so.8.1.1",
    )
    owners = {**CUDA.owners, stray: (), packaged: ("libcudnn8",)}
    facts = replace(CUDA, libraries={"libcudnn.so.8": (stray, packaged)}, owners=owners)
    message = only(findings(facts), "cudnn-duplicate").message
    assert f"{stray} (no package owns it)" in message and f"{packaged} (libcudnn8)" in message
    assert message.endswith(f"The loader finds {stray}.")
    assert (
        findings(replace(CUDA, libraries={"libcudnn.so.8": (packaged,)}, owners={packaged: ("libcudnn8",)}))
        == ()
    )


def test_a_cudnn_that_an_upgrade_moved_to_another_cuda():
    pinned = with_cudnn(CUDA, "8.1.1.33-1+cuda11.2", pinned_as=("cudnn", "libcudnn8"))
    assert codes(findings(with_cudnn(pinned, "8.9.7.29-1+cuda12.2"))) == ["cudnn-mismatch", "drift"]


@pytest.mark.parametrize(
    ("facts", "values", "count"),
    [
        (ROCM, {"rocm": "6.1", "cuda": "11.8"}, 0),
        (ROCM, {"rocm": "auto"}, 0),
        (ROCM, {"rocm": "6.1.2", "amd_driver": "dkms"}, 2),
        (CUDA, {"cuda": "11", "cudnn": "8.1", "nvidia_driver": "470"}, 0),
        (CUDA, {"cuda": "11.0", "cudnn": "8.0.2", "nvidia_driver": "450"}, 3),
    ],
)
def test_drift(facts, values, count):
    assert codes(findings(facts, **values)) == ["drift"] * count


@pytest.mark.parametrize(
    ("facts", "name", "version", "is_foreign"),
    [
        (ROCM, "torch", "2.3.1+rocm6.0", True),
        (ROCM, "torch", "2.4.0+rocm6.1", False),
        (ROCM, "torch", "2.4.0", True),
        (ROCM, "tensorflow-rocm", "2.14.0.600", True),
        (ROCM, "tensorflow-rocm", "2.14.0", False),
        (ROCM, "tensorflow", "2.15.0", True),
        (CUDA, "tensorflow", "2.4.4", True),
        (CUDA, "tensorflow", "2.10.1", False),
        (CUDA, "mxnet-cu101", "1.9.1", True),
        (CUDA, "mxnet-cu112", "1.9.1", False),
        (CUDA, "torch", "2.4.0+cpu", True),
        (CUDA, "numpy", "1.26.4", False),
    ],
)
def test_a_framework_built_for_another_release(facts, name, version, is_foreign):
    found = venv_findings(replace(facts, venv_packages={name: version}), CATALOG)
    assert codes(found) == ["framework-mismatch"] * is_foreign


def test_the_odd_one_out_is_told_how_it_differs():
    odd = replace(install(ROCM, {"rocminfo": "1.0.0.60100-83~22.04"}), kernel="5.15.0-92-generic")
    group = {"a": ROCM, "b": ROCM, "c": odd, "nvidia": CUDA}
    found = differences({name: (installed_stack(facts, CATALOG), facts) for name, facts in group.items()})
    assert list(found) == ["c"]
    assert (
        "kernel 5.15.0-92-generic, where 2 others have 5.15.0-91-generic; rocminfo" in found["c"][0].message
    )


def test_drifted_stacks_and_other_systems_get_no_lock_remedy():
    older = install(
        host("22.04", h.MI210, modules={"amdgpu": ""}), {"rocblas": "4.0.0.60000-91~22.04"}, "/opt/rocm-6.0.0"
    )
    group = {"a": ROCM, "b": ROCM, "c": older, "d": older, "e": replace(ROCM, os=host("20.04").os)}
    found = differences(
        {name: (installed_stack(facts, CATALOG), facts) for name, facts in group.items()}, {"c", "d"}
    )
    assert list(found) == ["e"]
    assert "lock" not in found["e"][0].remedy


def test_hosts_in_no_group_are_siblings_only_by_their_cards_and_their_request():
    other_kernel = replace(ROCM, kernel="5.15.0-92-generic")
    hosts = {
        "a": ROCM,
        "b": ROCM,
        "two_cards": replace(ROCM, pci=ROCM.pci * 2),
        "other_card": replace(ROCM, pci=host("22.04", h.MI100).pci),
        "other_request": other_kernel,
    }
    members = {name: (installed_stack(facts, CATALOG), facts) for name, facts in hosts.items()}
    asked = dict.fromkeys(hosts, h.settings(rocm="6.1")) | {"other_request": h.settings(rocm="auto")}
    assert set(differences(members)) == {"two_cards", "other_card", "other_request"}
    assert set(differences(members, ungrouped=asked)) == {"two_cards"}


PINNED = replace(
    install(ROCM, h.ROCM_6_1, pinned_as=("rocm", "6.1.0")), links={"/opt/rocm": "/opt/rocm-6.1.0"}
)


@pytest.mark.parametrize(
    ("facts", "values", "code", "flags"),
    [
        (install(PINNED, {"rocminfo": "1.0.0.60100-83~22.04"}), {}, "drift", "--rocm 6.1"),
        (replace(PINNED, links={}), {}, "link-wrong", "--rocm 6.1"),
        (ROCM, {"rocm": "6.0"}, "drift", "--rocm 6.0"),
        (CUDA, {"cuda": "11.2", "cudnn": "8.1.0"}, "drift", "--cuda 11.2 --cudnn 8.1.0"),
        (replace(CUDA, modules={"nvidia": "470.57.02"}), {}, "driver-mismatch", "--cuda 11.2"),
        (nvidia("earlier", modules={"nvidia": "470.57.02"}), {}, "driver-mismatch", "--nvidia-driver 470"),
    ],
)
def test_a_remedy_names_what_to_apply(facts, values, code, flags):
    assert f"`gpuprov apply {flags}`" in only(findings(facts, **values), code).remedy


@pytest.mark.parametrize(
    "links",
    [{"/opt/rocm": "/data/opt/rocm-6.1.0"}, dict.fromkeys(["/opt/rocm", "/opt/rocm-6.1.0"], "/big/amd")],
)
def test_a_link_through_another_link_is_right(links):
    assert findings(replace(PINNED, links=links)) == ()


@pytest.mark.parametrize("lost", [{"pins": {}}, {"holds": frozenset()}])
def test_a_lost_pin_is_a_finding(lost):
    facts = nvidia("earlier", modules={"nvidia": "470.82.01"})

    assert codes(findings(facts)) == []
    assert "has lost the pin" in only(findings(replace(facts, **lost)), "drift").message
