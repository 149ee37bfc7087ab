"""Sets that are unpacked in a directory, since their packages cannot be installed beside another build."""

from collections.abc import Iterator, Mapping

from gpuprov.facts.model import Facts
from gpuprov.packages.rules import Rules, SetRules
from gpuprov.packages.solution import Solution
from gpuprov.packages.versions import rank


def unpacked_now(each: SetRules, facts: Facts) -> Mapping[str, str]:
    record = facts.sets.get(each.name)
    return record.unpacked if record and record.tree == each.tree else {}


def unpacked_after(each: SetRules, facts: Facts, solution: Solution) -> Mapping[str, str]:
    arriving = solution.unpacking.get(each.name, {})
    return {name: one.version for name, one in arriving.items()} or unpacked_now(each, facts)


def is_unpacked(each: SetRules, facts: Facts) -> bool:
    """Whether the tree has what the set asks for, and nothing else."""
    present = unpacked_now(each, facts)
    return present.keys() <= {spec.name for spec in each.unpacked} and all(
        rank(present[spec.name], spec.versions) if spec.name in present else spec.kind == "optional"
        for spec in each.unpacked
    )


def abandoned_trees(rules: Rules, facts: Facts) -> Iterator[str]:
    for each in rules.sets:
        if (record := facts.sets.get(each.name)) and record.tree not in ("", each.tree):
            yield record.tree
