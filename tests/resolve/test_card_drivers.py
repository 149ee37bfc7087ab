"""A card may need a later driver than its architecture does."""

import pytest

from gpuprov.catalog.load import load_catalog
from gpuprov.core.errors import InputError
from gpuprov.resolve.resolver import resolve
from gpuprov.resolve.stated import stated_facts
from gpuprov.status.diagnose import diagnose
from gpuprov.vendors.constraints import Constraints
from gpuprov.vendors.host_state import HostState
from gpuprov.vendors.nvidia.driver import judge_driver
from tests.catalog import hosts as h
from tests.catalog.hosts import CATALOG, ask, codes, host, only, with_nvidia
from tests.catalog.prepare import listed_cards

A800, H100_PCIE, H200, H200_NVL = "10de:20f5", "10de:2331", "10de:2335", "10de:233b"


def drives(branch, pci_id):
    machine = HostState(host("22.04", pci_id), CATALOG)
    demands = Constraints(host=machine, toolkit="cuda", version="", system=None, gpus=machine.gpus)
    return any(not judge_driver(demands, None, branch, is_open) for is_open in (False, True))


@pytest.mark.hosts
def test_every_card_that_nvidia_lists_is_known_and_gets_the_branches_that_list_it():
    lists = listed_cards()

    assert min(map(len, lists.values())) > 250
    assert set().union(*lists.values()) - set(CATALOG.cards_by_id) == set()
    assert [(branch, one) for branch, ids in lists.items() for one in ids if not drives(branch, one)] == []


@pytest.mark.hosts
def test_no_card_gets_a_branch_from_before_nvidia_first_listed_it():
    lists = listed_cards()
    first = {one: branch for branch in sorted(lists, reverse=True) for one in lists[branch]}
    too_old = [(b, one) for b in lists if b in CATALOG.branches for one in first if b < first[one]]

    assert len(too_old) > 500
    assert [pair for pair in too_old if drives(*pair)] == []


def test_a_first_driver_is_of_a_card_of_that_target_and_within_its_range():
    for target in CATALOG.targets.values():
        devices = " ".join(target.first_drivers.values()).split()
        assert len(devices) == len(set(devices))
        assert set(devices) <= {*target.ids, *target.cards}
        assert [branch for branch in target.first_drivers if branch not in target.drivers] == []


@pytest.mark.parametrize(
    ("gpu", "cuda", "too_old", "chosen"),
    [
        ("a800", "11.2", "470", "535"),
        ("h200", "12.2", "535", "550"),
        ("RTX 4070 SUPER", "11.8", "535", "550"),
        (H200_NVL, "12.2", "550", "570"),
    ],
)
def test_a_late_card_is_refused_an_earlier_branch_and_auto_passes_over_it(gpu, cuda, too_old, chosen):
    facts = stated_facts("20.04", [gpu], CATALOG)

    refusal = only(ask(facts, cuda=cuda, nvidia_driver=too_old), "driver-unsuitable")
    automatic = ask(facts, cuda=cuda)

    assert refusal.blocks
    assert f"Driver {too_old} does not drive" in refusal.message
    assert (codes(automatic, "blocker"), automatic.stack.versions["nvidia_driver"]) == ([], chosen)


@pytest.mark.parametrize(("gpu", "driver"), [("a100", "450"), ("sm_80", "450"), ("h100", "520")])
def test_a_name_stands_for_its_oldest_card(gpu, driver):
    assert codes(ask(stated_facts("20.04", [gpu], CATALOG), nvidia_driver=driver), "blocker") == []


@pytest.mark.parametrize("cards", [(h.A100, A800), (A800, h.A100)])
def test_the_latest_card_of_a_target_decides_for_the_host(cards):
    old = with_nvidia(host("20.04", *cards), "470.82.01")

    assert ask(old, cuda="11.2").stack.versions["nvidia_driver"] == "535"
    assert "A800" in only(diagnose(h.settings(), old, CATALOG), "driver-unsuitable").message


@pytest.mark.parametrize(
    ("driver", "accepted"),
    [("535", {H100_PCIE}), ("550", {H100_PCIE, H200}), ("570", {H100_PCIE, H200, H200_NVL})],
)
def test_an_export_is_for_the_cards_that_its_driver_drives(driver, accepted):
    (gpu,) = ask(stated_facts("22.04", ["h100"], CATALOG), cuda="12.2", nvidia_driver=driver).stack.gpus

    assert set(gpu.alike) & {H100_PCIE, H200, H200_NVL, A800} == accepted


@pytest.mark.parametrize(
    ("container", "request_"),
    [(True, {}), (False, {"nvidia_driver": "keep"}), (False, {"nvidia_driver": "535"})],
)
def test_an_export_always_accepts_the_card_that_it_names(container, request_):
    facts = stated_facts("22.04", [H200_NVL], CATALOG, container=container)

    assert H200_NVL in ask(facts, cuda="12.2", **request_).stack.gpus[0].alike


def test_a_users_file_changes_the_first_drivers_only_if_it_names_them(tmp_path):
    def blockers(name, row):
        (tmp_path / name).write_text(f"targets:\n  sm_90: {row}\n")
        request = h.settings(nvidia_driver="535")
        return codes(resolve(request, host("22.04", H200), load_catalog(str(tmp_path / name))), "blocker")

    assert blockers("card.yml", "{cards: {2fff: Prototype}}") == ["driver-unsuitable"]
    assert blockers("floor.yml", "{first_drivers: {535: 2335}}") == []
    assert blockers("range.yml", "{drivers: 550.., first_drivers: {535: 2335}}") == ["driver-unsuitable"]
    with pytest.raises(InputError, match="'h200' is not a device id"):
        blockers("name.yml", "{first_drivers: {535: h200}}")
    with pytest.raises(InputError, match="'new' is not a driver branch"):
        blockers("branch.yml", "{first_drivers: {new: 2335}}")
