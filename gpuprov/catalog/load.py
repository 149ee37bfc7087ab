"""Reads data/*.yml and, on top of it, the user's own catalog."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

from gpuprov.catalog import rows as kinds
from gpuprov.catalog.model import Catalog
from gpuprov.catalog.parse import Fields, build_row, located
from gpuprov.catalog.references import mistakes
from gpuprov.catalog.repositories import AmdRepository, NvidiaRepository
from gpuprov.catalog.span import numbers
from gpuprov.core.errors import InputError, suggest
from gpuprov.core.once import once
from gpuprov.core.yamlfile import Map, load_yaml
from gpuprov.facts.model import Watch

_DATA = Path(__file__).parent / "data"
_NAME = (r"[a-z0-9][a-z0-9_.-]*", "a lower-case name")

# Each table's kind of row, the form of its keys, and an example of one.
_TABLES: dict[str, tuple[type[kinds.Row], str, str]] = {
    "vendors": (kinds.Vendor, "amd|nvidia", "amd or nvidia"),
    "keys": (kinds.SigningKey, *_NAME),
    "names": (kinds.Names, *_NAME),
    "systems": (kinds.System, *_NAME),
    "amd_repositories": (AmdRepository, f"{_NAME[0]}@{_NAME[0]}", "rocm@apt or rocm@ubuntu24.04"),
    "nvidia_repositories": (NvidiaRepository, f"(cuda|nvidia-ml)@{_NAME[0]}", "cuda@apt or cuda@ubuntu2404"),
    "module_systems": (kinds.ModuleSystem, *_NAME),
    "targets": (kinds.Target, r"gfx[0-9a-f]+|sm_[0-9]+", "gfx803 or sm_86"),
    "rocm": (kinds.RocmRelease, r"\d+\.\d+\.\d+", "6.1.0"),
    "cuda": (kinds.CudaRelease, r"\d+\.\d+", "11.8"),
    "cudnn": (kinds.CudnnBuild, r"\d+(\.\d+)+\+\d+(\.\d+)?", "8.0.2.39+11.0"),
    "branches": (kinds.Branch, r"\d+", "470"),
    "archive_drivers": (kinds.ArchiveDriver, r"\d+@[a-z0-9.]+", "535@debian12"),
    "frameworks": (kinds.Framework, *_NAME),
    "builds": (kinds.Build, r"[a-z][a-z0-9-]*==\d+(\.\d+)*", "torch==2.4"),
}
_BY_VERSION = ("rocm", "cuda", "cudnn", "branches")


@once
def load_catalog(extra: str = "") -> Catalog:
    """The built-in catalog, extended by the YAML file `extra` if one is named."""
    builder = _Builder()
    for path in [*sorted(_DATA.glob("*.yml")), *([Path(extra).expanduser()] if extra else [])]:
        builder.add_file(path)
    return builder.finish()


class _Builder:
    def __init__(self) -> None:
        self._rows: dict[str, dict[str, Fields]] = {table: {} for table in _TABLES}
        self._places: dict[tuple[str, str], str] = {}
        self._watch: Fields = {}
        self._replaced_platforms: set[str] = set()
        """The platforms of systems that a later row has replaced. Releases may still name them."""

    def add_file(self, path: Path) -> None:
        document = load_yaml(path)
        if document is None:
            return
        if not isinstance(document, Map):
            raise InputError(f"expected a map of tables: {', '.join(_TABLES)}", f"{path}:1")
        for table, rows in document.items():
            where = document.where(table)
            if table == "watch":
                self._watch |= located(rows, where)
            elif table not in _TABLES:
                raise InputError(f"there is no table {table!r}.{suggest(table, _TABLES)}", where)
            else:
                for key, (row, place) in located(rows, where).items():
                    self._add_row(table, key, located(row, place), place, path.name)

    def _add_row(self, table: str, key: str, values: Fields, where: str, file: str) -> None:
        _, form, example = _TABLES[table]
        if not re.fullmatch(form, key):
            raise InputError(f"{key!r} cannot name a row of {table}; expected the like of {example}", where)
        rows = self._rows[table]
        base = rows.get(key, {})
        if "like" in values:
            like, place = values.pop("like")
            if str(like) not in rows:
                raise InputError(f"like: no earlier row is named {like}.{suggest(str(like), rows)}", place)
            if table == "systems":
                # A user's row for a system replaces the built-in one, which a later gpuprov may add.
                self._replaced_platforms |= {str(base["platform"][0])} if "platform" in base else set()
                base = {}
            own = ("avoid", "build", "cards", "ids", "patch", "update")
            base = {name: value for name, value in rows[str(like)].items() if name not in own} | base
        if "toolkit" in values:
            # A row that names its own toolkit does not take NVIDIA's names for a part of it.
            base = {name: value for name, value in base.items() if not name.startswith("headless_")}
        if "packages" in values:
            base = {name: value for name, value in base.items() if name != "versioned"}
        if "cards" in base and isinstance(values.get("cards", [None])[0], Map):
            cards = Map()
            cards.update(base["cards"][0] | values["cards"][0])
            values["cards"] = (cards, values["cards"][1])
        # A rewritten row moves to the end, since look-ups prefer later rows.
        rows.pop(key, None)
        rows[key] = {"evidence": (file, where)} | base | values
        self._places[table, key] = where

    def finish(self) -> Catalog:
        tables: dict[str, Any] = {}
        for table, (kind, _, _) in _TABLES.items():
            rows = self._rows[table]
            keys = sorted(rows, key=numbers) if table in _BY_VERSION else list(rows)
            tables[table] = {k: build_row(kind, rows[k], self._places[table, k], key=k) for k in keys}
        tables["names"] = {
            k: replace(row, globs=(*row.globs, *row.also)) for k, row in tables["names"].items()
        }
        catalog = Catalog(**tables, watch=build_row(Watch, self._watch, "watch"))
        for table, key, message in mistakes(catalog, self._replaced_platforms):
            raise InputError(message, self._places[table, key])
        return replace(catalog, watch=_full_watch(catalog))


def _full_watch(catalog: Catalog) -> Watch:
    """The `watch` table, with the repositories' links and homes and the other names of NVIDIA's module."""
    watch = catalog.watch
    rocm = [row for row in catalog.amd_repositories.values() if row.home]
    paths = [path for row in rocm for path in (row.link, row.homes)]
    for nvidia in catalog.nvidia_repositories.values():
        home = nvidia.home_of("[0-9]*.[0-9]*")
        paths += [nvidia.link, *(f"{home}/{path}/nvcc" for path in nvidia.bin_dirs)]
        paths += [f"{home}/{path}/libcudnn.so.[0-9]" for path in nvidia.library_dirs]
    for row in catalog.module_systems.values():
        paths += [f"{row.directory}/{name}/{files}" for name in ("cuda", "rocm") for files in ("*", ".[mv]*")]
    return replace(
        watch,
        paths=tuple(dict.fromkeys([*paths, *watch.paths])),
        trees=tuple(dict.fromkeys([*(row.home_prefix for row in rocm), *watch.trees])),
        modules=tuple(dict.fromkeys([*watch.modules, *sorted(catalog.module_files("nvidia"))])),
    )
