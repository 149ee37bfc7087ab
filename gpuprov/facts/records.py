"""The records of pinned sets, in /var/lib/gpuprov/sets. Exports and earlier releases write them too."""

from collections.abc import Sequence

from gpuprov.core.errors import HostError
from gpuprov.core.versions import version_key
from gpuprov.facts.model import Facts, PinnedSet

FORMAT = "1"


def parse_record(name: str, rows: Sequence[Sequence[str]]) -> PinnedSet:
    """Each row has the words of one line."""
    fields = {row[0]: row[1] for row in rows}
    if fields.get("format") != FORMAT:
        raise HostError(
            "record-format",
            f"/var/lib/gpuprov/sets/{name} has format {fields.get('format', 'unknown')}, "
            f"and this gpuprov reads format {FORMAT}",
        )
    packages = [row[1:] for row in rows if row[0] == "package" and len(row) == 4]
    return PinnedSet(
        release=fields.get("release", "-").removeprefix("-"),
        packages={name: version for name, version, _ in packages},
        adopted=frozenset(name for name, _, origin in packages if origin != "own"),
        held_by_others=frozenset(name for name, _, origin in packages if origin == "held"),
        repositories=tuple(sorted(row[1] for row in rows if row[0] == "repository")),
        relayed=tuple(sorted(row[1] for row in rows if row[0] == "relayed")),
        changed_in_boot=fields.get("boot", ""),
        unavailable=frozenset(row[1] for row in rows if row[0] == "unavailable"),
        tree=fields.get("tree", ""),
        unpacked={row[1]: row[2] for row in rows if row[0] == "unpacked" and len(row) == 3},
    )


def dump_record(record: PinnedSet) -> str:
    lines = [f"format {FORMAT}", f"release {record.release or '-'}"]
    lines += [f"boot {record.changed_in_boot}"] if record.changed_in_boot else []
    lines += [f"package {name} {version} {record.origin(name)}" for name, version in record.packages.items()]
    lines += [f"repository {name}" for name in record.repositories]
    lines += [f"relayed {name}" for name in record.relayed]
    lines += [f"unavailable {name}" for name in record.unavailable]
    lines += [f"tree {record.tree}"] if record.tree else []
    return "".join(f"{line}\n" for line in sorted(lines))


def records_of(facts: Facts, name: str) -> dict[str, PinnedSet]:
    """The set of that name, and then each NAME-RELEASE, newest first. Empty ones are left out."""
    live = {each: record for each, record in facts.sets.items() if record.packages or record.tree}
    beside = [each for each, record in live.items() if each == f"{name}-{record.release}"]
    return {
        each: live[each] for each in (name, *sorted(beside, key=version_key, reverse=True)) if each in live
    }
