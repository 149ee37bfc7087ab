"""Decisions as the files that the runtime acts on. docs/architecture.md lists them."""

from collections.abc import Iterable, Mapping, Sequence

from gpuprov.facts.model import Facts, PinnedSet
from gpuprov.facts.records import dump_record
from gpuprov.packages.globs import any_of
from gpuprov.packages.kernels import KERNEL_RELEASE
from gpuprov.packages.managers import Query, branch_of
from gpuprov.packages.pick import Picks
from gpuprov.packages.rules import Rules
from gpuprov.packages.solution import Solution
from gpuprov.packages.unpacking import abandoned_trees


def for_index(rules: Rules, query: Query) -> dict[str, str]:
    return {
        "names": _lines(query.names),
        "pattern": _lines([any_of(query.globs)] if query.globs else []),
        "dependencies-of": _lines(query.dependencies_of),
        "purge": _lines(sorted(rules.purge)),
        "streams": _lines(f"{each.name} {each.stream}" for each in rules.pinning if each.stream),
    }


def for_solver(rules: Rules, picks: Picks, transitional: Sequence[tuple[str, str]]) -> dict[str, str]:
    return {
        "install": _lines(map(" ".join, picks.install.items())),
        "limit": _lines(map(" ".join, picks.limit.items())),
        "hidden": _lines(picks.hidden),
        "avoid": _lines(dict.fromkeys(f"{branch_of(name)} {version}" for name, version in transitional)),
        "sets": _lines(rules.by_name),
        "unpack": _lines(
            f"{owner} {' '.join(row)}" for owner, exact in picks.unpack.items() for row in exact.items()
        ),
    }


def for_change(
    rules: Rules, facts: Facts, picks: Picks, solution: Solution, records: Mapping[str, PinnedSet]
) -> dict[str, str]:
    members = {name for record in records.values() for name in record.packages}
    arriving, leaving = solution.arriving.keys(), solution.leaving
    kernel = _new_kernel(rules, facts, solution)
    lists = {
        # A failed change removes the new kernel, unless the old one has lost its precompiled modules.
        "kernel": set() if any(map(KERNEL_RELEASE.search, leaving)) else kernel,
        "unhold": facts.holds & solution.moving,
        "remove": {name for name, each in leaving.items() if not each.purged},
        "purge": {name for name, each in leaving.items() if each.purged},
        "new-members": arriving & members,
        # A new kernel is marked automatic, so that apt may remove it once it is neither running nor new.
        "automatic": (arriving - members - picks.install.keys() - facts.packages.keys())
        | (kernel & arriving),
        "discard": set(abandoned_trees(rules, facts)),
        "unpack": {f"{owner} {rules.by_name[owner].tree}" for owner in solution.unpacking},
        "handed-over": {
            name for name in facts.sets if (heir := rules.heir(name, facts)) and heir.name != name
        },
    }
    expected = (
        row
        for owner, record in records.items()
        if owner in rules.by_name
        for name, version in record.packages.items()
        for row in (f"installed {name} {version} 1", f"pinned {name} {version}", f"held {name}")
    )
    return {
        **{f"orders/{name}": _lines(sorted(names)) for name, names in lists.items()},
        "orders/expected": _lines(expected),
        **{f"stage/{owner}": dump_record(record) for owner, record in records.items()},
    }


def _new_kernel(rules: Rules, facts: Facts, solution: Solution) -> set[str]:
    """What arrives of a new kernel. dnf has several versions under one name, so it gets NAME-VERSION."""
    specs = ((each, spec) for each, spec in rules.requirements() if each.is_kernel)
    wanted = {spec.name for each, spec in specs if spec.name in each.named or spec.kind == "optional"}
    wanted -= facts.packages.keys()
    builds = {f"{name}-{each.version}" for name, each in solution.arriving.items()}
    return wanted & (solution.arriving.keys() | builds)


def _lines(lines: Iterable[str]) -> str:
    return "".join(f"{line}\n" for line in lines)
