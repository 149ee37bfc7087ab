from gpuprov.core.versions import deb_key
from gpuprov.packages.pick import Offer, pick
from tests.packages.cases import host, pairs, recorded, rules, table, task


def picked(request, facts, offers):
    """`offers` has NAME=VERSION,VERSION, with @REPOSITORY unless that is `vendor`."""
    listed = [
        Offer(name, version, repository or "vendor")
        for name, builds in (word.split("=") for word in offers.split())
        for versions, _, repository in [builds.partition("@")]
        for version in versions.split(",")
    ]
    return pick(request, facts, listed, deb_key)


def vendor(name="", **arguments):
    return task(name, repositories="vendor", **arguments)


PINNED_AT_1 = host("a=1-1", recorded("a=1-1"))
DRIVER = vendor("a b", lockstep=True, members="lib*")

CASES = {
    "the newest": (rules(vendor("a")), host(), "a=3.10-1,3.9-1,3.10~rc1-1", "a=3.10-1", ""),
    "an epoch outranks a number": (rules(vendor("a")), host(), "a=1:1-1,2-1", "a=1:1-1", ""),
    "the newest that matches": (rules(vendor("a=1.*")), host(), "a=1.1-1,1.2-1,2.0-1", "a=1.2-1", ""),
    "the first glob before the newest": (rules(vendor("a=1-*|2-*")), host(), "a=1-1,2-1", "a=1-1", ""),
    "the second glob for want of the first": (rules(vendor("a=1-*|2-*")), host(), "a=2-1", "a=2-1", ""),
    "the set's repository before the newest": (rules(vendor("a")), host(), "a=1-1 a=2-1@-", "a=1-1", ""),
    "the first glob before the set's repository": (
        rules(vendor("a=1-*|2-*")), host(), "a=1-1@- a=2-1", "a=1-1", "",
    ),
    "what is installed stays": (rules(vendor("a")), host("a=1-1"), "a=2-1", "", "a=1-1"),
    "even at the second glob": (rules(vendor("a=2-*|1-*")), host("a=1-1"), "a=2-1", "", "a=1-1"),
    "unless it does not match": (rules(vendor("a=1-*")), host("a=2-1"), "a=1-1", "a=1-1", ""),
    "or is purged": (rules(vendor("a"), purge="a"), PINNED_AT_1, "a=1-1,2-1", "a=2-1", ""),
    "a pin brings back what was upgraded": (
        rules(vendor("a")), host("a=2-1", recorded("a=1-1")), "a=1-1,2-1,3-1", "a=1-1", "",
    ),
    "a pin ends with its release": (
        rules(vendor("a", release="new")), host("", recorded("a=1-1")), "a=1-1,2-1", "a=2-1", "",
    ),
    "a pin that is no longer offered yields": (
        rules(vendor("a")), host("a=2-1", recorded("a=1-1")), "a=3-1", "", "a=2-1",
    ),
    "a pinned dependency comes back too": (
        rules(vendor()), host("a=2-1", recorded("a=1-1")), "a=1-1", "a=1-1", "",
    ),
    "an update takes the newest": (rules(vendor("a"), update=True), PINNED_AT_1, "a=1-1,2-1", "a=2-1", ""),
    "an update moves pinned dependencies": (rules(vendor(), update=True), PINNED_AT_1, "a=2-1", "a=2-1", ""),
    "an update does not turn to the system": (
        rules(vendor("a"), update=True), PINNED_AT_1, "a=2-1@-", "", "a=1-1",
    ),
    "unless the set has no repository": (rules(task("a"), update=True), PINNED_AT_1, "a=2-1@-", "a=2-1", ""),
    "an update leaves other sets alone": (
        rules(vendor(pin="other"), update=True), PINNED_AT_1, "a=2-1", "", "",
    ),
    "a needed package is the manager's choice": (rules(vendor(needs="a")), host(), "a=1-1@-", "a=*", ""),
    "or stays as it is": (rules(vendor(needs="a")), host("a=1-1"), "a=2-1@-", "", ""),
    "unless it has a version": (rules(vendor(needs="a=2-*")), host("a=1-1"), "a=2-1@-", "a=2-1", ""),
    "the first task decides": (
        rules(vendor("a=1-*"), vendor("a=2-*", pin="other")), host(), "a=1-1,2-1", "a=1-1", "",
    ),
    "a limit installs nothing": (rules(vendor(limits="lib*=1-*")), host(), "liba=1-1,2-1", "", "liba=1-1"),
    "a limit moves what is there": (
        rules(vendor(limits="lib*=1-*")), host("liba=2-1"), "liba=1-1,2-1", "liba=1-1", "",
    ),
    "lockstep takes the newest that all have": (
        rules(DRIVER), host(), "a=1-1,2-1,3-1 b=1-1,1:2-5", "a=2-1 b=1:2-5", "",
    ),
    "lockstep follows the first package where it is installed": (
        rules(DRIVER), host("a=1-1"), "a=2-1 b=1-1,2-1", "b=1-1", "a=1-1",
    ),
    "lockstep holds the members": (
        rules(DRIVER), host("libb=2-1"), "a=1-1 b=1-1 liba=1-1,2-1 libb=1-1 libc=2-1",
        "a=1-1 b=1-1 libb=1-1", "liba=1-1",
    ),
    "a package apart has its own version": (
        rules(vendor("a b", lockstep=True, apart="b")), host(), "a=1-1 b=7-1", "a=1-1 b=7-1", "",
    ),
    "a preferred repository outranks the system": (
        rules(vendor(), preferred=frozenset({"vendor"})), host("b=9-1"), "a=1-1,2-1 a=9-1@- b=1-1",
        "", "a=2-1 b=1-1",
    ),
}  # fmt: skip


@table(("request_", "facts", "offers", "install", "limit"), CASES)
def test_pick(request_, facts, offers, install, limit):
    picks = picked(request_, facts, offers)

    assert (picks.install, picks.limit, picks.missing) == (pairs(install), pairs(limit), ())


MISSING = {
    "an unknown name": (rules(vendor("a")), host(), "", {"a": ()}, False),
    "an unknown version": (
        rules(vendor("a=9-*")), host("a=3-1"), "a=1:1-1,2-1 a=2-1@-", {"a": ("2-1", "3-1", "1:1-1")}, False,
    ),
    "what is purged must be on offer": (rules(vendor("a"), purge="a"), host("a=1-1"), "", {"a": ()}, False),
    "no version in common": (rules(DRIVER), host(), "a=1-1 b=2-1", {"a": ("1-1",), "b": ("2-1",)}, False),
    "a needed package": (rules(vendor(needs="a")), host(), "", {"a": ()}, False),
    "an optional package": (rules(vendor(optional="a")), host(), "", {"a": ()}, True),
}  # fmt: skip


@table(("request_", "facts", "offers", "missing", "complete"), MISSING)
def test_missing(request_, facts, offers, missing, complete):
    picks = picked(request_, facts, offers)

    assert {each.spec.name: each.available for each in picks.missing} == missing
    assert (picks.install, picks.complete) == ({}, complete)


def test_a_module_hides_the_members_of_its_other_versions_and_no_others():
    offers = "a=1-1,2-1 libold=1-1 libnew=2-1 libboth=1-1,2-1 libpolicy=0.1-1 other=2-1"
    driver = {"lockstep": True, "members": "lib*"}

    assert picked(rules(vendor("a=1-*", stream="m:1", **driver)), host(), offers).hidden == ("libnew",)
    assert picked(rules(vendor("a=1-*", stream="m:1", **driver)), host("libnew=2-1"), offers).hidden == ()
    assert picked(rules(vendor("a=1-*", **driver)), host(), offers).hidden == ()


def test_members_may_follow_a_package_that_is_asked_for_in_another_version():
    facts, offers = host("a=1-1 part=1-1", recorded("a=1-1 part=1-1")), "a=1-1,2-1 part=1-1,2-1"

    assert picked(rules(vendor("a=1-*")), facts, offers).limit["part"] == "1-1"
    assert "part" not in picked(rules(vendor("a=2-*")), facts, offers).limit
