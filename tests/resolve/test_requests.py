"""Settings, hosts that are passed over or unknown, stated hosts, and frameworks."""

import pytest

from gpuprov.core.errors import InputError
from gpuprov.facts.model import OsRelease
from gpuprov.resolve.stated import stated_facts
from gpuprov.resolve.validate import check_settings
from tests.catalog import hosts as h
from tests.catalog.hosts import CATALOG, ask, codes, host, only


@pytest.mark.parametrize(
    ("name", "value", "hint"),
    [
        ("rocm", "3.6", "3.5.1 or 3.7"),
        ("rocm", "6.5", "6.4.4"),
        ("rocm", "6", "6.0 to 6.4.4"),
        ("cuda", "12.7", "12.6 or 12.8"),
        ("cuda", "11.0.2.1", "Ask for 11.0"),
        ("cudnn", "6", "7, 8, 9"),
        ("nvidia_driver", "471", "470"),
        ("framework", "tensorflwo==2.2", "tensorflow"),
        ("framework", "torch==1.3", "1.2 or 1.4"),
        ("framework", "torch==2.3,pytorch==2.4", "keep one"),
    ],
)
def test_what_does_not_exist_gets_suggestions(name, value, hint):
    with pytest.raises(InputError, match=rf"^lab\.yml:7: .*{hint}"):
        check_settings(h.settings(**{name: value}), CATALOG, {name: "lab.yml:7"})


@pytest.mark.parametrize(
    ("name", "value", "chosen"),
    [
        ("rocm", "6.1.0", "6.1"),
        ("rocm", "3.10", "3.10"),
        ("cuda", "12.x", "12.9"),
        ("cuda", "11.0.3", "11.0"),
    ],
)
def test_spellings_of_a_release(name, value, chosen):
    assert ask(host("20.04"), **{name: value}).stack.versions[name] == chosen


def test_a_host_with_the_other_makers_cards_is_passed_over():
    assert "T4" in ask(host("20.04", h.T4, h.RENOIR, h.BMC), rocm="6.1").skipped
    assert ask(host("20.04", h.MI210), cuda="11.8", roles="nccl").skipped
    both = {"rocm": "6.1", "cuda": "11.8"}
    assert ask(host("20.04", h.MI210), **both).stack.roles == ("amd_driver", "rocm")
    assert len(ask(host("20.04", h.MI210, h.T4), **both).stack.roles) == 5


@pytest.mark.parametrize(
    ("facts", "code", "severity"),
    [
        (host("19.10", h.T4), "os-unsupported", "blocker"),
        (host("20.04", h.T4, arch="aarch64"), "arch-unsupported", "blocker"),
        (host("9.4", h.T4, manager="microdnf"), "manager-unsupported", "blocker"),
        (host("20.04", "10de:ffff"), "gpu-unknown", "warning"),
        (host("20.04", h.BMC), "no-gpu", "warning"),
    ],
)
def test_odd_hosts(facts, code, severity):
    assert [(f.code, f.severity) for f in ask(facts, cuda="11.8").findings] == [(code, severity)]


def test_rocky_takes_rhels_packages():
    assert ask(host("9.4", h.T4, os=OsRelease("rocky", "9.4")), cuda="11.8").stack.os == "rhel9"


def test_a_request_for_further_roles_alone_has_none_of_the_built_in_ones():
    resolution = ask(host("20.04", h.T4), roles="legacy_libs")
    assert (resolution.stack.os, resolution.stack.roles, resolution.findings) == ("ubuntu20.04", (), ())


@pytest.mark.parametrize(
    ("names", "target"),
    [
        (["rx580", "RX 580", "AMD Radeon RX 580 8GB", "gfx803", "1002:67DF"], "gfx803"),
        (["Radeon VII", "mi50"], "gfx906"),
        (["a100", "NVIDIA A100-SXM4-40GB", "sm_80", "SM80"], "sm_80"),
        (["3090", "GeForce RTX 3090", "a10g"], "sm_86"),
        (["Tesla K80"], "sm_37"),
    ],
)
def test_gpus_as_people_name_them(names, target):
    for name in names:
        assert [gpu.target for gpu in ask(stated_facts("focal", [name], CATALOG)).stack.gpus] == [target], (
            name
        )


@pytest.mark.parametrize(
    ("os", "gpu", "hint"), [("ubuntu20.04", "rx58", "RX 580"), ("ubunto20.04", "t4", "mean ubuntu20.04")]
)
def test_unknown_names_get_suggestions(os, gpu, hint):
    with pytest.raises(InputError, match=hint):
        stated_facts(os, [gpu], CATALOG)


@pytest.mark.parametrize(
    ("gpu", "framework", "versions"),
    [
        (h.RX580, "tensorflow==2.2", {"rocm": "3.5.1"}),
        (h.RX580, "tensorflow", {"rocm": "3.5.1", "tensorflow": "2.2.0"}),
        (h.MI210, "torch==2.4", {"rocm": "6.1"}),
        (h.T4, "tensorflow==2.3", {"cuda": "10.1", "cudnn": "7.6"}),
        (h.A100, "tensorflow==2.4", {"cuda": "11.0", "cudnn": "8.0"}),
        (h.A100, "swift==0.12", {"cuda": "11.0", "cudnn": "8.0"}),
        (h.T4, "tensorflow==2.13,torch==2.4", {"cuda": "11.8"}),
    ],
)
def test_a_framework_alone_chooses_the_stack(gpu, framework, versions):
    resolution = ask(host("20.04", gpu), framework=framework)
    assert codes(resolution, "blocker") == [] and versions.items() <= resolution.stack.versions.items()
    assert ("legacy_libs" in resolution.stack.roles) == framework.startswith("swift")


def test_a_conflict_between_card_and_framework_names_both_and_the_nearest_pair():
    finding = only(ask(host("20.04", h.RTX3090), framework="tensorflow==2.3"), "gpu-unsupported")
    assert "TensorFlow 2.3 needs CUDA 10.1; the RTX 3090 (sm_86) needs CUDA 11.1 or later" in finding.message
    assert "TensorFlow 2.5 with CUDA 11.2" in finding.remedy


@pytest.mark.parametrize(
    ("values", "blockers"),
    [
        ({"framework": "tensorflow==2.4", "cuda": "11.1"}, ["framework-mismatch"]),
        ({"framework": "tensorflow==2.3", "cudnn": "7.5"}, ["framework-mismatch"]),
        ({"framework": "mxnet==1.5", "cuda": "10.0", "cudnn": "7.3.1"}, []),
        ({"framework": "tensorflow==1.15", "venv": "/srv/env"}, ["python-unsupported"]),
    ],
)
def test_the_stack_must_suit_the_framework(values, blockers):
    assert codes(ask(host("20.04", h.T4), **values), "blocker") == blockers


@pytest.mark.parametrize(
    ("os", "gpu", "framework", "requirement", "place"),
    [
        ("9.4", h.MI210, "torch==2.4", "torch==2.4.0+rocm6.1", "https://download.pytorch.org/whl/rocm6.1"),
        (
            "9.4",
            h.MI210,
            "tensorflow==2.15",
            "tensorflow-rocm==2.15.0",
            "https://repo.radeon.com/rocm/manylinux/rocm-rel-6.1/",
        ),
        ("20.04", h.RX580, "tensorflow==2.2", "tensorflow-rocm==2.2.0", ""),
        (
            "20.04",
            h.A100,
            "torch==1.7",
            "torch==1.7.1+cu110",
            "https://download.pytorch.org/whl/torch_stable.html",
        ),
        ("18.04", h.T4, "torch==1.6", "torch===1.6.0", ""),
        ("18.04", h.T4, "tensorflow==1.15", "tensorflow-gpu==1.15.*", ""),
        ("18.04", h.T4, "mxnet==1.5", "mxnet-cu101==1.5.*", ""),
    ],
)
def test_wheels(os, gpu, framework, requirement, place):
    values = {"framework": framework, "venv": "/srv/env"} | ({"rocm": "6.1"} if gpu == h.MI210 else {})
    (wheels,) = ask(host(os, gpu), **values).stack.venv.wheels
    assert (wheels.requirements, wheels.index_url + wheels.find_links) == ((requirement,), place)
    (mirrored,) = ask(host(os, gpu), pip_mirror="http://pip.test/simple", **values).stack.venv.wheels
    assert (mirrored.index_url, mirrored.find_links) == ("http://pip.test/simple", "")


def test_the_venv_keeps_its_patch_release_and_loses_the_other_vendors_build():
    present = {"torch": "2.4.1+rocm6.1", "tensorflow": "2.15.0"}
    facts = host("22.04", h.MI210, venv_python="3.10", venv_packages=present)
    venv = ask(facts, framework="torch==2.4,tensorflow==2.15", venv="/srv/env").stack.venv
    assert venv.wheels[0].requirements == ("torch==2.4.1+rocm6.1",)
    assert [wheels.conflicts for wheels in venv.wheels] == [(), ("tensorflow",)]


def test_a_framework_that_suits_no_release_of_the_card_is_to_be_left_out():
    remedy = only(ask(host("20.04", h.RTX3090), framework="swift"), "gpu-unsupported").remedy
    assert remedy == "No Swift for TensorFlow suits; use CUDA 12.9 without it."
