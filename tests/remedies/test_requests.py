"""Remedies that change the request. The flags are taken from the finding's own words."""

import re
from dataclasses import replace

import pytest

from gpuprov.catalog.load import load_catalog
from gpuprov.facts.model import OsRelease
from gpuprov.resolve.resolver import resolve
from tests.catalog import hosts as h
from tests.catalog.hosts import ask, codes, host, install, only

remedy = pytest.mark.remedy

T4 = host("22.04", h.T4)
OLD_DRIVER = h.with_nvidia(host("20.04", h.T4), "470.256.02")
RUNFILE = host("22.04", h.T4, owners={"/usr/bin/nvidia-uninstall": ()}, modules={"nvidia": "535.161.08"})
OLD_AMDGPU = h.loaded(
    install(host("20.04", h.MI100, kernel="5.4.0-42-generic"), h.ROCK_3_8), "amdgpu", "5.6.19"
)
FLAG = re.compile(r"--(rocm|cuda|cudnn|nvidia-driver|amd-driver|framework) ((?!VERSION)[\w.=]*\w)")


def case(mark, facts, **request):
    return pytest.param(mark.args[0], facts, request, marks=mark, id=mark.args[0])


@pytest.mark.parametrize(
    ("code", "facts", "request_"),
    [
        case(remedy("cudnn-missing"), host("20.04", h.T4), framework="tensorflow==2.4", cudnn="none"),
        case(remedy("cudnn-unavailable"), T4, cuda="11.8", cudnn="8.0.2"),
        case(remedy("driver-missing"), T4, cuda="12.2", nvidia_driver="keep"),
        case(remedy("driver-too-old"), OLD_DRIVER, cuda="12.2", nvidia_driver="keep"),
        case(remedy("driver-runfile"), RUNFILE, cuda="12.2", nvidia_driver="570"),
        case(remedy("driver-unproven"), OLD_AMDGPU, rocm="6.1", amd_driver="keep"),
        case(remedy("driver-unsuitable"), host("20.04", h.K80), cuda="11.2", nvidia_driver="535"),
        case(remedy("gpu-unsupported"), host("20.04", h.RX580), rocm="6.1"),
        case(
            remedy("kernel-too-old"),
            host("20.04", h.MI210, kernel="5.4.0-150-generic"),
            rocm="6.1",
            amd_driver="kernel",
        ),
        case(remedy("not-published"), T4, cuda="11.4"),
        case(
            remedy("python-unsupported"), host("20.04", h.T4), framework="tensorflow==1.15", venv="/srv/env"
        ),
        case(remedy("toolkit-missing"), T4, roles="nccl"),
    ],
)
def test_the_flags_that_it_names_are_accepted(code, facts, request_):
    advice = only(ask(facts, **request_), code).remedy
    flags = {name.replace("-", "_"): value for name, value in FLAG.findall(advice)}
    assert flags, advice

    followed = ask(facts, **request_ | flags)

    assert code not in codes(followed) and codes(followed, "blocker") == [], advice


@pytest.mark.parametrize(
    ("code", "facts", "request_", "words", "change"),
    [
        ("compiler-too-new", host("9.4"), {"cuda": "11.2"}, "newer toolkit", {"cuda": "11.8"}),
        ("dependency-unlikely", host("9.4", container=True), {"rocm": "6.0"}, "6.1", {"rocm": "6.1"}),
        (
            "driver-minor-compatibility",
            OLD_DRIVER,
            {"cuda": "11.8"},
            "newer branch",
            {"nvidia_driver": "535"},
        ),
        (
            "framework-unproven",
            host("20.04", "10de:1eb8"),
            {"framework": "tensorflow==2.11", "cuda": "11.8"},
            "Leave",
            {"cuda": "auto"},
        ),
        ("patch-inexact", T4, {"cuda": "12.2.0"}, "Ask for 12.2,", {"cuda": "12.2"}),
    ],
)
@remedy(
    "compiler-too-new",
    "dependency-unlikely",
    "driver-minor-compatibility",
    "framework-unproven",
    "patch-inexact",
)
def test_a_warning_goes_with_the_request_that_it_describes(code, facts, request_, words, change):
    assert words in only(ask(facts, **request_), code).remedy

    followed = ask(facts, **request_ | change)

    assert code not in codes(followed) and codes(followed, "blocker") == []


@remedy("gpu-unknown", "os-unsupported", "release-unknown")
@pytest.mark.parametrize(
    ("code", "facts", "request_", "entry"),
    [
        (
            "gpu-unknown",
            host("22.04", "10de:2fff"),
            {"cuda": "12.8"},
            "targets: {sm_120: {cards: {2fff: New}}}",
        ),
        (
            "os-unsupported",
            replace(T4, os=OsRelease("zorin", "17")),
            {"cuda": "12.2"},
            "systems: {ubuntu22.04: {releases: ubuntu-22.04 zorin-17}}",
        ),
        ("release-unknown", host("24.04", h.MI210), {"rocm": "10.9"}, "rocm: {10.9.0: {like: 10.1.0}}"),
    ],
)
def test_a_catalog_file_supplies_what_is_unknown(tmp_path, code, facts, request_, entry):
    assert "--catalog file" in only(ask(facts, **request_), code).remedy
    (tmp_path / "mine.yml").write_text(entry)

    followed = resolve(h.settings(**request_), facts, load_catalog(str(tmp_path / "mine.yml")))

    assert code not in codes(followed) and codes(followed, "blocker") == [] and followed.stack.roles
