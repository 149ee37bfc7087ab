"""Lists of things, put into words."""


def listed(words: list[str], last: str = "and") -> str:
    return f"{', '.join(words[:-1])} {last} {words[-1]}" if len(words) > 1 else "".join(words)


def runs(names: list[str], among: list[str]) -> str:
    """`names` in short: three or more neighbours in `among` become `first to last`."""
    groups: list[list[str]] = []
    for name in names:
        if groups and among.index(name) == among.index(groups[-1][-1]) + 1:
            groups[-1].append(name)
        else:
            groups.append([name])
    return ", ".join(f"{group[0]} to {group[-1]}" if len(group) > 2 else ", ".join(group) for group in groups)


def first_few(parts: list[str], shown: int, separator: str = "; ") -> str:
    more = [f"and {len(parts) - shown} more"] if len(parts) > shown else []
    return separator.join([*parts[:shown], *more])
