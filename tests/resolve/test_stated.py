"""A card is known by the names that the usual tools print."""

import pytest

from gpuprov.resolve.stated import stated_facts
from gpuprov.vendors.hardware import find_gpus
from tests.catalog.hosts import CATALOG


@pytest.mark.parametrize(
    ("name", "target"),
    [
        ("GA102 [GeForce RTX 3090]", "sm_86"),
        ("Advanced Micro Devices [AMD/ATI] Ellesmere [Radeon RX 470/480/570/580]", "gfx803"),
        ("NVIDIA GeForce RTX 3060 Laptop GPU", "sm_86"),
        ("gfx90a:sramecc+:xnack-", "gfx90a"),
    ],
)
def test_a_card_as_a_tool_prints_it(name, target):
    assert [gpu.target for gpu in find_gpus(stated_facts("", [name], CATALOG), CATALOG)] == [target]
