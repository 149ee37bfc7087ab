from collections import Counter

from gpuprov.facts.model import PinnedSet
from gpuprov.packages.judge import judge_missing, judge_solution
from gpuprov.packages.pick import Missing
from gpuprov.packages.rules import Spec
from gpuprov.packages.solution import parse_solution
from gpuprov.packages.space import CACHE, Disk, judge_space, package_needs
from tests.packages.cases import host, recorded, rules, solution, table, task

OURS = host("a=1-1", recorded("a=1-1"))
REMOVING_A = task("a", pin="mine.0", absent=True, pinned=False)
FOREIGN = "foreign-removal: the change would also remove a"
HELD = "package-held: a is held, not by gpuprov"

SOLUTIONS = {
    "someone else's package is lost": (rules(task()), host("a=1-1"), solution(lost="a"), FOREIGN),
    "one that was asked to go": (rules(task()), host("a=1-1"), solution(purged="a"), ""),
    "one of the set's record": (rules(task()), OURS, solution(lost="a"), ""),
    "a member that was never recorded": (rules(task(members="a*")), host("a=1-1"), solution(lost="a"), ""),
    "gpuprov's own hold": (rules(task("a")), OURS, solution("a=2-1"), ""),
    "the user's hold": (rules(task("a")), host("a=1-1", "held a"), solution("a=2-1"), HELD),
    "the user's hold on a package that stays": (
        rules(task("b")), host("a=1-1", "held a"), solution("b=1-1"), "",
    ),
    "the user's hold under gpuprov's": (
        rules(task("a")), host("a=1-1", recorded("a=1-1", origin="held")), solution("a=2-1"), HELD,
    ),
    "the hold of a set outside the request": (
        rules(task(pin="other")), OURS, solution("a=2-1"),
        "package-held: a must change, and gpuprov pins that for gpu",
    ),
    "a task takes a package out of a user's set": (
        rules(REMOVING_A, unpin={"gpu": ("a",)}), OURS, solution(purged="a"), "",
    ),
    "but not out of a built-in one": (
        rules(REMOVING_A, unpin={"rocm": ("a",)}), host("a=1-1", recorded("a=1-1", pin="rocm")),
        solution(purged="a"), "package-held: a must change, and gpuprov pins that for rocm",
    ),
    "what must be absent comes back": (
        rules(REMOVING_A), host("a=1-1"), solution("a=1-1", purged="a"),
        "solver-failed: a must be absent, and a package that stays or arrives needs that",
    ),
    "a disabled repository": (
        rules(task()), host(), solution("a=1-1@+crb b=1-1@+crb c=1-1"),
        "repository-disabled: the repository crb is disabled, and only it has a, b",
    ),
}  # fmt: skip


def said(findings):
    return "\n".join(f"{each.code}: {each.message}" for each in findings)


@table(("request_", "facts", "answer", "expected"), SOLUTIONS)
def test_a_solution(request_, facts, answer, expected):
    findings = list(judge_solution(request_, facts, answer))

    assert said(findings) == expected
    assert all(each.blocks for each in findings)


MANY = tuple(map(str, range(1, 15)))
MISSING = {
    "a version": ("apt", task("a"), "a=3*|4*", "pinned", ("1", "2"), "no a 3* or 4*; they have 1, 2", ""),
    "among many": ("apt", task("a"), "a=0", "pinned", MANY, "they have ..., 3, 4,", ""),
    "a name": ("apt", task("a", role="r", where="f:3"), "a", "pinned", (), "has a, for the role r", "at f:3"),
    "with the role's remedy": ("apt", task("a", remedy="Do."), "a=3*|4*", "pinned", (), "has a 3*", "Do."),
    "headers": ("apt", task(), "linux-headers-5", "needed", (), "running kernel's linux-headers-5", "reboot"),
    "a dependency on dnf": ("dnf", task(), "dkms", "needed", (), "no repository has dkms", "EPEL"),
    "an optional package": (
        "dnf", task(), "a", "optional", (), "package-unavailable: no repository has a", "",
    ),
}  # fmt: skip


@table(("manager", "owner", "spec", "kind", "available", "message", "remedy"), MISSING)
def test_a_missing_package(manager, owner, spec, kind, available, message, remedy):
    (finding,) = judge_missing(rules(owner), manager, [Missing(Spec.parse(spec, kind), available)])

    assert message in said([finding])
    assert remedy in finding.remedy
    assert finding.blocks == (kind != "optional")


def test_a_sets_packages_need_room_at_its_location():
    answer = parse_solution(["install a 1 - 10 100", "install dep 1 - 1 7", "remove old 1 purge 0 30"])

    needs = package_needs(
        rules(task(location="/opt"), purge="old"), answer, {"gpu": PinnedSet("", {"a": "1"})}
    )

    assert needs == {CACHE: 11, "/opt": 70, "/usr": 7}


def test_a_package_that_declares_no_size_is_judged_by_its_download():
    assert package_needs(rules(), parse_solution(["install llvm 1 - 10 0"]), {}) == {CACHE: 10, "/usr": 50}


SPACE = {
    "just enough": ({CACHE: 40, "/opt": 60}, True),
    "the download and the packages add up": ({CACHE: 41, "/opt": 60}, False),
    "what leaves makes room for what arrives": ({"/usr": 150, "/opt": -50}, True),
    "but not for the download": ({CACHE: 101, "/opt": -50}, False),
    "a larger download in the cache makes no room": ({CACHE: -50, "/opt": 101}, False),
    "another disk's need": ({"/boot": 500}, True),
}


@table(("needs", "fits"), SPACE)
def test_space(needs, fits):
    findings = judge_space(Counter(needs), [Disk("/", 100, ("/opt", "/usr", CACHE))])

    assert [each.code for each in findings] == ([] if fits else ["disk-space"])
