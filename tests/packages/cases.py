"""Short ways to write rules, hosts and solutions in a table."""

import pytest

from gpuprov.facts.model import Facts, OsRelease
from gpuprov.facts.parse import with_package_state
from gpuprov.packages.rules import ABSENT, Rules, SetRules, Spec
from gpuprov.packages.solution import Arrival, Removal, Solution


def table(names, cases):
    """Parametrizes a test with {description: arguments}."""
    return pytest.mark.parametrize(names, cases.values(), ids=list(cases))


def task(name="", *, pin="gpu", needs="", optional="", limits="", absent=False, release="", **more):
    """A `packages` task. Its lists are words in a text."""
    texts = {"pinned": name, "needed": needs, "optional": optional}
    lists = {key: tuple(more.pop(key, "").split()) for key in ("members", "apart", "repositories")}
    return SetRules(
        pin,
        release=ABSENT if absent else release,
        absent=absent,
        named=tuple(Spec.parse(word).name for word in name.split()),
        requirements=() if absent else tuple(Spec.parse(w, k) for k in texts for w in texts[k].split()),
        limits=tuple(map(Spec.parse, limits.split())),
        **lists,
        **more,
    )


def rules(*tasks, purge="", **more):
    return Rules(tasks, purge=dict.fromkeys(purge.split(), tasks[0].name if tasks else ""), **more)


def pairs(text):
    return dict(word.split("=") for word in text.split())


def host(installed="", *state, manager="apt"):
    """`installed` has NAME=VERSION; `state` has further rows as gp_state prints them."""
    rows = [f"installed {word.replace('=', ' ')} 1" for word in ("base=1-1", *installed.split())]
    facts = Facts(OsRelease("", ""), manager=manager, boot_id="now", kernel="5.14.0-427.el9.x86_64")
    return with_package_state(facts, [*rows, *"\n".join(state).splitlines()])


def recorded(packages, *, pin="gpu", release="-", origin="own", enforced=True, more=()):
    """The rows of a set that gpuprov has pinned."""
    rows = [f"record {pin} {line}" for line in ("format 1", f"release {release}", *more)]
    for name, version in pairs(packages).items():
        rows += [f"record {pin} package {name} {version} {origin}"]
        rows += [f"held {name}", f"pinned {name} {version}"] if enforced else []
    return "\n".join(rows)


def solution(arriving="", *, purged="", lost=""):
    """`arriving` has NAME=VERSION, or NAME=VERSION@REPOSITORY."""
    return Solution(
        {name: Arrival(*build.split("@")) for name, build in pairs(arriving).items()},
        dict.fromkeys(purged.split(), Removal()) | dict.fromkeys(lost.split(), Removal(purged=False)),
    )
