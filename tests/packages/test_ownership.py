from gpuprov.facts.records import dump_record, parse_record
from gpuprov.packages.ownership import owners, records_after
from gpuprov.packages.retirement import still_needed
from tests.packages.cases import host, pairs, recorded, rules, solution, table, task

A = host("a=1-1")
RECORDED_A = host("a=1-1", recorded("a=1-1"))
DRIVER = task(pin="driver", repositories="vendor", lockstep=True)
TOOLKIT = task(pin="toolkit", repositories="vendor")

OWNERS = {
    "the set that names it": (rules(task(pin="other", members="a"), task("a")), A, solution(), "a=gpu"),
    "nobody, if it is only needed": (rules(task(needs="a", members="a")), A, solution(), ""),
    "or optional": (rules(task(optional="a", members="a")), A, solution(), ""),
    "a member by name before one by glob": (
        rules(task(pin="other", members="a*"), task(members="a")), A, solution(), "a=gpu",
    ),
    "the first glob": (rules(task(members="a*"), task(pin="other", members="[ac]")), A, solution(), "a=gpu"),
    "another architecture of a member": (
        rules(task(members="a")), host("a:i386=1-1"), solution(), "a:i386=gpu",
    ),
    "an absent set owns nothing": (rules(task(members="a", absent=True)), RECORDED_A, solution(), ""),
    "a set outside the request keeps its own": (
        rules(task(pin="other", members="a")), RECORDED_A, solution(), "",
    ),
    "the record stands": (rules(task()), RECORDED_A, solution(), "a=gpu"),
    "until the release changes": (rules(task(release="new")), RECORDED_A, solution(), ""),
    "or the package leaves": (rules(task()), RECORDED_A, solution(lost="a"), ""),
    "or comes back from the system": (rules(task()), RECORDED_A, solution("a=2-1", purged="a"), ""),
    "what arrives from the set's repository": (
        rules(TOOLKIT), host(), solution("a=1-1@vendor b=1-1"), "a=toolkit",
    ),
    "a set in lockstep yields a shared repository": (
        rules(DRIVER, TOOLKIT), host(), solution("a=1-1@vendor"), "a=toolkit",
    ),
    "and keeps one that is its alone": (rules(DRIVER), host(), solution("a=1-1@vendor"), "a=driver"),
}  # fmt: skip


@table(("request_", "facts", "answer", "expected"), OWNERS)
def test_owners(request_, facts, answer, expected):
    assert owners(request_, facts, answer) == pairs(expected)


RECORDS = {
    "what gpuprov installs is its own": (
        rules(task("b a", release="6.1", staying_repositories=("vendor",))), host(),
        solution("a=1-1 b=1:2-1"),
        "boot now|format 1|package a 1-1 own|package b 1:2-1 own|release 6.1|repository vendor",
    ),
    "what was there is adopted": (
        rules(task("a")), A, solution(), "format 1|package a 1-1 adopted|release -",
    ),
    "a user's hold is remembered": (
        rules(task("a")), host("a=1-1", "held a"), solution(), "format 1|package a 1-1 held|release -",
    ),
    "gpuprov's hold is not the user's": (
        rules(task("a")), host("a=1-1", "held a", "pinned a 1-1"), solution(),
        "format 1|package a 1-1 adopted|release -",
    ),
    "the origin and the boot last": (
        rules(task("a")), host("a=1-1", recorded("a=1-1", origin="held", more=["boot then"])), solution(),
        "boot then|format 1|package a 1-1 held|release -",
    ),
    "a rollback gives an adopted package back": (
        rules(task("a"), adopted=frozenset("a")), host(), solution("a=1-1"),
        "boot now|format 1|package a 1-1 adopted|release -",
    ),
    "a removed set keeps the boot of its removal": (
        rules(task("a", absent=True), purge="a"), A, solution(purged="a"), "boot now|format 1|release absent",
    ),
    "an optional package that nobody has": (
        rules(task(optional="rare")), host(), solution(), "format 1|release -|unavailable rare",
    ),
    "one that is installed all the same": (rules(task(optional="rare")), host("rare=1-1"), solution(), None),
    "a set with nothing has no record": (rules(task(needs="a")), host(), solution("a=1-1"), None),
    "but a driver notes the boot in which its firmware came": (
        rules(task(needs="a", is_driver=True)), host(), solution("a=1-1"), "boot now|format 1|release -",
    ),
    "a set outside the request is not written": (rules(), RECORDED_A, solution(), None),
    "but for a package taken out of it": (
        rules(unpin={"gpu": ("a",)}), host("a=1-1 b=1-1", recorded("a=1-1 b=1-1", origin="held")), solution(),
        "format 1|package b 1-1 held|release -",
    ),
}  # fmt: skip


@table(("request_", "facts", "answer", "expected"), RECORDS)
def test_records(request_, facts, answer, expected):
    records = records_after(request_, facts, answer, ["rare"])

    if expected is None:
        assert records == {}
    else:
        assert dump_record(records["gpu"]) == expected.replace("|", "\n") + "\n"
        assert parse_record("gpu", [line.split() for line in expected.split("|")]) == records["gpu"]


RETIREMENT = {
    "nothing needs it": ("", "provides a a", ""),
    "another package does": ("", "provides a a|requires app a", "a=app"),
    "through a further one": (
        "",
        "provides a a|provides b libb|requires a libb|requires app a",
        "a=app b=app",
    ),
    "only a retiring package does": ("", "provides a a|requires b a", ""),
    "only a purged package does": ("app", "provides a a|requires app a", ""),
    "a package that stays provides the same": ("", "provides a x|provides c x|requires app x", ""),
}


@table(("purged", "relations", "kept"), RETIREMENT)
def test_retirement(purged, relations, kept):
    assert still_needed(["a", "b"], purged.split(), relations.split("|")) == pairs(kept)
