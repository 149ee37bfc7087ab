"""Which targets the checks compile for, and which line of a compiler's output they report."""

import pytest

from gpuprov.catalog.load import load_catalog
from gpuprov.vendors.stack import Gpu
from gpuprov.vendors.targets import compile_targets, supported_targets
from gpuprov.verify.fixtures import Output
from gpuprov.verify.toolchain import first_error


@pytest.mark.parametrize(
    ("toolkit", "release", "cards", "targets"),
    [
        ("cuda", "11.8", [], []),
        ("cuda", "11.8", ["", "sm_90", "gfx90a", "sm_37", "sm_90"], ["sm_37", "sm_90"]),
        ("cuda", "13.0", ["sm_70", "sm_120"], ["sm_120"]),
        ("rocm", "6.1.0", ["gfx1031", "gfx1030", "sm_80"], ["gfx1030"]),
        ("rocm", "6.1.0", ["gfx90c", "gfx803", "gfx1201"], ["gfx900"]),
    ],
)
def test_targets(toolkit, release, cards, targets):
    catalog = load_catalog(())
    gpus = [Gpu(vendor="", name="", target=card, pci_id="") for card in cards]
    assert compile_targets(gpus, catalog.releases(toolkit)[release], catalog) == targets


def test_every_rocm_release_has_a_target_for_a_host_without_a_card():
    catalog = load_catalog(())
    assert all(supported_targets(release, catalog) for release in catalog.rocm.values())


@pytest.mark.parametrize(
    "log",
    [
        "nvcc warning : The 'compute_35' architecture is deprecated\n>gcc: No such file or directory\n"
        "nvcc fatal   : Failed to preprocess host compiler properties.",
        "In file included from /cuda/error.h:83,\n"
        ">host_config.h:132:2: error: #error -- unsupported GNU version!\n"
        "  132 | #error -- unsupported GNU version!",
        "a.h:1:1: warning: cannot find it\n   1 | error: quoted\n>/usr/bin/ld: cannot find -lstdc++\n"
        "collect2: error: ld returned 1 exit status",
        '>mathcalls.h(79): error: expected a ";"\n\n1 error detected in "kernel.cu".',
        ">/bin/sh: 1: nvcc: not found",
        ">Segmentation fault",
    ],
)
def test_the_first_error_is_the_marked_line(log):
    [marked] = [line[1:] for line in log.splitlines() if line.startswith(">")]
    assert first_error(Output(1, log.replace(">", ""), "")) == marked
