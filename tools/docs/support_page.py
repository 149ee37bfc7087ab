"""The catalog as the tables of docs/support.md."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import groupby

from gpuprov.catalog.model import Catalog
from gpuprov.catalog.patterns import fill
from gpuprov.catalog.rows import Branch, Level, Release, RocmRelease, Row, Support, System, Target
from gpuprov.catalog.span import leading
from gpuprov.core.wording import runs
from gpuprov.vendors.support import os_level

_INTRODUCTION = """\
# What goes with what

```console
$ gpuprov explain --gpu rx580 --os ubuntu20.04
```

That answers for one host. These tables hold the whole [catalog](catalog.md), and
`scripts/update-docs` writes them from it. They rest on the vendors' documents and on users'
reports, not on runs of gpuprov.

| Word | Meaning | gpuprov |
|---|---|---|
| supported | the vendor lists it | goes ahead |
| known to work | users report success | warns |
| unproven | no report was found, or the packages were not seen | warns |
| (unconfirmed) | the value was inferred | warns, or leaves it to the rehearsal |
| known broken, or `-` | it fails, or does not exist | refuses |
"""


def support_page(catalog: Catalog) -> str:
    sections = {
        "What a fresh system is taken to have": _systems(catalog),
        "ROCm by system": _by_system(catalog, list(catalog.rocm.values())),
        "ROCm's repositories and packages": _rocm_layouts(catalog),
        "Kernels for AMD's DKMS module": _dkms_kernels(catalog),
        "AMD GPUs": _gpus(catalog, "amd", "ROCm"),
        "CUDA by system": _by_system(catalog, list(catalog.cuda.values())),
        "CUDA's driver, compiler and cuDNN": _toolkits(catalog),
        "NVIDIA's driver by system": _branches(catalog),
        "NVIDIA GPUs": _gpus(catalog, "nvidia", "CUDA"),
        "Frameworks": _frameworks(catalog),
    }
    return "\n".join([_INTRODUCTION, *(f"## {title}\n\n{table}" for title, table in sections.items())])


def _table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [f"| {' | '.join(cell or '-' for cell in row)} |\n" for row in (header, *rows)]
    return "".join([lines[0], "|---" * len(header) + "|\n", *lines[1:]])


def _joined(rows: Mapping[str, list[str]]) -> list[list[str]]:
    """Neighbours with the same cells share a row."""
    return [[runs(list(names), list(rows)), *cells] for cells, names in groupby(rows, rows.__getitem__)]


def _systems(catalog: Catalog) -> str:
    rows = [
        [
            system.title,
            _marked(system, "kernel") if system.drivers else "",
            ", ".join(system.compilers or [system.gcc]) + _mark(system, "compilers"),
            ", ".join(system.pythons) + _mark(system, "pythons"),
        ]
        for system in catalog.systems.values()
    ]
    return _table(["System", "Linux, at least", "gcc on offer", "Pythons on offer"], rows)


def _by_system(catalog: Catalog, releases: Sequence[Release]) -> str:
    systems = catalog.systems.values()
    levels = {release.name: [os_level(system, release) for system in systems] for release in releases}
    rows = {name: ["" if n is Level.BROKEN else str(n) for n in row] for name, row in levels.items()}
    return _table(["Release", *(system.title for system in systems)], _joined(rows))


def _gpus(catalog: Catalog, vendor: str, toolkit: str) -> str:
    targets = [target for target in catalog.targets.values() if target.vendor == vendor]
    header = [
        "Target",
        "Family",
        "Cards such as",
        toolkit,
        "Drivers" if vendor == "nvidia" else "Linux, without DKMS",
    ]
    rows = [
        [
            target.key,
            target.family,
            _examples(target),
            "; ".join(map(_support, target.support)),
            _drivers(target) if vendor == "nvidia" else _marked(target, "kernel"),
        ]
        for target in targets
    ]
    return _table(header, rows)


def _drivers(target: Target) -> str:
    text = _marked(target, "drivers") + (f", {target.flavour}" if target.flavour else "")
    latest = max(target.first_drivers, key=int, default="")
    text += f"; its newest cards start at {latest}" if latest else ""
    return f"{text}; cuDNN {target.cudnn}" if target.cudnn.first or target.cudnn.last else text


def _marked(row: Row, field: str) -> str:
    return f"{getattr(row, field)}{_mark(row, field)}"


def _mark(row: Row, field: str) -> str:
    return " (unconfirmed)" if field in row.unconfirmed else ""


def _rocm_layouts(catalog: Catalog) -> str:
    def cells(release: RocmRelease) -> list[str]:
        row = catalog.amd_repository(release.repository, None)
        site = (row.site or catalog.vendors["amd"].site).partition("://")[2]
        names = [
            each.partition("=")[0].replace("{name}", name)
            for each in row.packages
            for name in release.packages
        ]
        return [
            f"`{fill(row.url, site=site)}`",
            f"`{' '.join(names)}`{_mark(release, 'packages')}",
            f"`{row.home}`",
        ]

    rows = {
        release.name: cells(release) if release.supported else ["", "", ""]
        for release in catalog.rocm.values()
    }
    return _table(["ROCm", "Repository for apt", "Packages", "Home"], _joined(rows))


def _dkms_kernels(catalog: Catalog) -> str:
    def cells(release: RocmRelease) -> list[str]:
        return [
            _marked(release, "newest_kernel"),
            ", ".join(map(str, release.fails_on)),
            _marked(release, "in_tree"),
        ]

    rows = _joined({release.name: cells(release) for release in catalog.rocm.values() if release.supported})
    return _table(["ROCm", "Newest Linux", "Fails on", "Not needed from Linux"], rows)


def _branches(catalog: Catalog) -> str:
    systems = [system for system in catalog.systems.values() if system.drivers]
    rows = {
        key: [
            *(_branch_on(branch, system, catalog) for system in systems),
            "" if branch.proprietary else "yes",
            ", ".join(map(str, branch.fails_on)) + _mark(branch, "fails_on"),
        ]
        for key, branch in catalog.branches.items()
    }
    return _table(
        ["Branch", *(system.title for system in systems), "Only open modules", "Fails on Linux"],
        _joined(rows),
    )


def _branch_on(branch: Branch, system: System, catalog: Catalog) -> str:
    if archive := catalog.archive_drivers_of(system):
        return "Debian's own" if branch.key in archive else ""
    if system.nvidia_repo in branch.unproven:
        return str(Level.UNPROVEN)
    is_there = system.nvidia_repo in branch.repos or system.platform in branch.archives
    return str(Level.SUPPORTED) if is_there else ""


def _examples(target: Target) -> str:
    names = dict.fromkeys(name for card in target.cards.values() for name in card.split(", "))
    return ", ".join(list(names)[:5])


def _support(entry: Support) -> str:
    return f"{entry.releases}: {entry.level}" + (
        f" with the override {entry.override}" if entry.override else ""
    )


def _toolkits(catalog: Catalog) -> str:
    rows = []
    for row in catalog.cuda.values():
        builds = [build for build in catalog.cudnn.values() if build.tag in (row.key, row.major)]
        seen = ", ".join(dict.fromkeys(leading(build.version, 3) + _mark(build, "repos") for build in builds))
        rows.append([row.key, row.driver, row.floor, row.gcc, seen])
    return _table(["CUDA", "Its own driver", "Oldest driver", "Newest gcc", "cuDNN builds seen"], rows)


def _frameworks(catalog: Catalog) -> str:
    rows = [
        [
            f"`{build.key}`",
            ", ".join(build.rocm),
            ", ".join(build.cuda),
            ", ".join(build.cudnn),
            _marked(build, "python"),
        ]
        for builds in catalog.builds_of.values()
        for build in reversed(builds)
    ]
    return _table(["Framework", "ROCm", "CUDA", "cuDNN, at least", "Python"], rows)
