from gpuprov.packages.convergence import divergence
from tests.packages.cases import host, recorded, rules, table, task


def pinned(packages, *state, **record):
    return host(packages, recorded(packages, **record), *state)


CASES = {
    "installed, pinned, held and recorded": (rules(task("a=1-*")), pinned("a=1-1"), "", ""),
    "not installed": (rules(task("a")), host(), "a", ""),
    "another version": (rules(task("a=2-*")), pinned("a=1-1"), "a", ""),
    "half installed": (rules(task(needs="a")), host("", "installed a 1-1 0"), "a", ""),
    "one of several installed versions will do": (
        rules(task(needs="k=1-1")), host("k=1-1 k=2-1", manager="dnf"), "", "",
    ),
    "an optional package is looked for": (rules(task(optional="a")), host(), "a", ""),
    "but only once": (rules(task(optional="a")), pinned("", more=["unavailable a"]), "", ""),
    "and is noticed when it is there": (
        rules(task(optional="a")), host("a=1-1", recorded("", more=["unavailable a"])), "", "gpu",
    ),
    "still to be purged": (rules(task(), purge="a"), host("a=1-1"), "a", ""),
    "in lockstep": (rules(task("a b", lockstep=True)), pinned("a=1-1 b=3:1-9"), "", ""),
    "out of lockstep": (rules(task("a b", lockstep=True)), pinned("a=1-1 b=2-1"), "b", ""),
    "3.1 is not 3.10": (rules(task("a b", lockstep=True)), pinned("a=3.1-1 b=3.10-1"), "b", ""),
    "apart": (rules(task("a b", lockstep=True, apart="b")), pinned("a=1-1 b=2-1"), "", ""),
    "within a limit": (rules(task(limits="lib*=1-*")), host("liba=1-1"), "", ""),
    "beyond it": (rules(task(limits="lib*=1-*")), host("liba=2-1"), "liba", ""),
    "a pinned dependency was upgraded": (rules(task()), host("a=2-1", recorded("a=1-1")), "a", "gpu"),
    "or removed": (rules(task()), host("", recorded("a=1-1")), "a", "gpu"),
    "installed by hand": (rules(task("a")), host("a=1-1"), "", "gpu"),
    "the hold is gone": (rules(task("a")), pinned("a=1-1", "pinned a 1-1", enforced=False), "", "gpu"),
    "the pin is gone": (rules(task("a")), pinned("a=1-1", "held a", enforced=False), "", "gpu"),
    "the pin was edited": (rules(task("a")), pinned("a=1-1", "pinned a 2-1"), "", "gpu"),
    "a new member": (rules(task("a", members="lib*")), pinned("a=1-1", "installed liba 1-1 1"), "", "gpu"),
    "a new release of the same packages": (rules(task("a", release="2")), pinned("a=1-1"), "", "gpu"),
    "a repository is no longer used": (rules(task("a")), pinned("a=1-1", more=["repository x"]), "", "gpu"),
    "a removed set": (rules(task("a", absent=True)), pinned("", release="absent"), "", ""),
    "a set outside the request": (rules(), host("a=2-1", recorded("a=1-1", enforced=False)), "", ""),
    "that is to lose a package": (rules(unpin={"gpu": ("a",)}), host("", recorded("a=1-1 b=1-1")), "", "gpu"),
}  # fmt: skip


@table(("request_", "facts", "unmet", "drifted"), CASES)
def test_divergence(request_, facts, unmet, drifted):
    found = divergence(request_, facts)

    assert (list(found.unmet), list(found.drifted)) == (unmet.split(), drifted.split())
    assert (bool(found), found.needs_solver) == (bool(unmet or drifted), bool(unmet))


def test_an_update_and_a_purge_need_the_solver_once():
    facts = pinned("a=1-1")

    for request in (rules(task("a"), update=True), rules(task("a"), purge="a")):
        assert divergence(request, facts).needs_solver
        assert not divergence(request.after_change(), facts)
    assert not divergence(rules(update=True), facts)
