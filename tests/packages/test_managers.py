"""What apt and dnf are asked, and the lists that they are given."""

import pytest

from gpuprov.packages import lists
from gpuprov.packages.convergence import divergence
from gpuprov.packages.managers import MANAGERS, Dependencies, Query, transitional, without_transitional
from gpuprov.packages.ownership import records_after
from gpuprov.packages.pick import Offer, Picks
from tests.packages.cases import host, recorded, rules, solution, table, task

RUNNING, NEXT = "5.14.0-427.el9", "5.14.0-503.el9"
HEADERS = task(needs="kernel-devel-@KERNEL@", optional=f"kernel-devel-{NEXT}")

UNMET = {
    "on apt the kernel is in the name": ("apt", task(needs="headers-@KERNEL@"), "", (), f"headers-{RUNNING}"),
    "on dnf it is the version": ("dnf", HEADERS, f"kernel-devel={NEXT}", (), "kernel-devel"),
    "and a second kernel's is in the name": (
        "dnf", HEADERS, f"kernel-devel={RUNNING}", (), f"kernel-devel-{NEXT}",
    ),
    "both are there": ("dnf", HEADERS, f"kernel-devel={RUNNING} kernel-devel={NEXT}", (), ""),
    "pins need versionlock": ("dnf", task("a"), "a=1-1", ("cannot-pin",), "python3-dnf-plugin-versionlock"),
    "other packages do not": ("dnf", task(needs="a"), "a=1-1", ("cannot-pin",), ""),
}  # fmt: skip


@table(("manager", "owner", "installed", "state", "unmet"), UNMET)
def test_rules_in_the_managers_terms(manager, owner, installed, state, unmet):
    adapted = MANAGERS[manager].adapt(rules(owner), host(installed, *state, manager=manager))

    assert list(divergence(*adapted).unmet) == unmet.split()


ARGUMENTS = {"needs": "gcc", "members": "lib* x:i386", "limits": "z?=1", "lockstep": True}
QUERIES = {
    "apt": (
        "apt", task("d-470 e", repositories="v", **ARGUMENTS), Query(("d-470", "e", "gcc"), (), ("d-470",)),
    ),
    "apt, for a set from the system": ("apt", task("e", **ARGUMENTS), Query(("e", "gcc"), ("lib*", "x"))),
    "dnf": ("dnf", task("e", **ARGUMENTS), Query(("e", "gcc", "x", "old"), ("lib*", "z?"))),
}  # fmt: skip


@table(("manager", "owner", "expected"), QUERIES)
def test_query(manager, owner, expected):
    assert MANAGERS[manager].query(rules(owner), host("old=1-1", recorded("old=1-1"))) == expected


@pytest.mark.parametrize(
    ("name", "depends", "expected"),
    [
        ("nvidia-driver-470", "nvidia-driver-535", True),
        ("nvidia-driver-470-server", "nvidia-driver-535-server", True),
        ("nvidia-driver-470", "nvidia-driver-535, libc6", False),
        ("cuda-drivers-470", "nvidia-driver-470", False),
        ("nvidia-driver", "nvidia-driver", False),
    ],
)
def test_a_transitional_package_is_not_offered(name, depends, expected):
    builds = transitional([Dependencies(name, "2", depends)])
    offers = [Offer(name, "1", "-"), Offer(name, "2", "-")]

    assert without_transitional(offers, builds) == (offers[:1] if expected else offers)
    assert lists.for_solver(rules(), Picks(), builds)["avoid"] == ("-470 2\n" if expected else "")


def test_a_change_gets_exact_lists():
    request = rules(task("a", needs="gcc"), purge="old")
    facts = host("a=1-1 old=1-1 app=1-1 libc=1-1", recorded("a=1-1 old=1-1"), "held base")
    answer = solution("a=2-1 gcc=1-1 dep=1-1 libc=2-1", purged="old", lost="app")
    records = records_after(request, facts, answer, ())

    assert lists.for_change(request, facts, Picks({"a": "2-1", "gcc": "*"}), answer, records) == {
        "orders/kernel": "",
        "orders/unhold": "a\nold\n",
        "orders/remove": "app\n",
        "orders/purge": "old\n",
        "orders/new-members": "a\n",
        "orders/automatic": "dep\n",
        "orders/discard": "",
        "orders/unpack": "",
        "orders/handed-over": "",
        "orders/expected": "installed a 2-1 1\npinned a 2-1\nheld a\n",
        "stage/gpu": "boot now\nformat 1\npackage a 2-1 own\nrelease -\n",
    }
