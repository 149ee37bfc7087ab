"""What leaves a host when it goes to a smaller profile."""

from collections.abc import Collection, Iterable

from gpuprov.facts.model import Facts


def surplus(facts: Facts, name: str, wanted: Iterable[str], larger: Collection[str]) -> tuple[str, ...]:
    """The set's packages that gpuprov installed and `wanted` does not name. Any still needed will stay.

    `larger` has the names that larger profiles ask for. There is a surplus only while gpuprov's own packages
    include one of those, so that a host which has the profile is converged.
    """
    record = facts.sets.get(name)
    own = record.own & facts.packages.keys() if record else set()
    others = own - {spec.partition("=")[0] for spec in wanted}
    return () if others.isdisjoint(larger) else tuple(sorted(others))
