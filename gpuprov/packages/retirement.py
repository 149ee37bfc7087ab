"""Which packages of an old release must stay, because another package needs them."""

from collections.abc import Collection, Iterable


def still_needed(
    retiring: Collection[str], purged: Collection[str], relations: Iterable[str]
) -> dict[str, str]:
    """The retiring packages that stay, each with a package that needs it, directly or not.

    `relations` has the lines `provides PACKAGE CAPABILITY` and `requires PACKAGE CAPABILITY`.
    """
    providers: dict[str, set[str]] = {}
    needs: dict[str, set[str]] = {}
    for kind, package, capability in (row for line in relations if len(row := line.split()) == 3):
        if kind == "provides":
            providers.setdefault(capability, set()).add(package)
        else:
            needs.setdefault(package, set()).add(capability)
    leaving = {*retiring, *purged}
    kept: dict[str, str] = {}
    staying = [(package, package) for package in sorted(needs) if package not in leaving]
    for package, cause in staying:
        for capability in needs.get(package, ()):
            sources = providers.get(capability, set())
            for name in sorted(sources.intersection(retiring)) if sources <= leaving else ():
                leaving.remove(name)
                kept[name] = cause
                staying.append((name, cause))
    return kept
