"""Reads data/*.yml and, on top of it, the user's own catalog."""

import re
from collections.abc import Collection, Iterable
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from gpuprov.catalog import model
from gpuprov.catalog.model import Catalog
from gpuprov.catalog.rows import Fields, build_row, located
from gpuprov.catalog.span import numbers
from gpuprov.core.errors import InputError, suggest
from gpuprov.core.yamlfile import Map, load_yaml
from gpuprov.facts.model import Watch

_DATA = Path(__file__).parent / "data"
_NAME = (r"[a-z0-9][a-z0-9_.-]*", "a lower-case name")

# Each table's kind of row, the form of its keys, and an example of one.
_TABLES: dict[str, tuple[type[model.Row], str, str]] = {
    "vendors": (model.Vendor, "amd|nvidia", "amd or nvidia"),
    "keys": (model.SigningKey, *_NAME),
    "names": (model.Names, *_NAME),
    "systems": (model.System, *_NAME),
    "targets": (model.Target, r"gfx[0-9a-f]+|sm_[0-9]+", "gfx803 or sm_86"),
    "rocm": (model.RocmRelease, r"\d+\.\d+\.\d+", "6.1.0"),
    "cuda": (model.CudaRelease, r"\d+\.\d+", "11.8"),
    "cudnn": (model.CudnnBuild, r"\d+(\.\d+)+\+\d+(\.\d+)?", "8.0.2.39+11.0"),
    "branches": (model.Branch, r"\d+", "470"),
    "archive_drivers": (model.ArchiveDriver, r"\d+@[a-z0-9.]+", "535@debian12"),
    "frameworks": (model.Framework, *_NAME),
    "builds": (model.Build, r"[a-z][a-z0-9-]*==\d+(\.\d+)*", "torch==2.4"),
}
_BY_VERSION = ("rocm", "cuda", "cudnn", "branches")


@cache
def load_catalog(extra: str = "") -> Catalog:
    """The built-in catalog, extended by the YAML file `extra` if one is named."""
    draft = _Draft()
    for path in [*sorted(_DATA.glob("*.yml")), *([Path(extra).expanduser()] if extra else [])]:
        draft.add_file(path)
    return draft.finish()


class _Draft:
    def __init__(self) -> None:
        self._rows: dict[str, dict[str, Fields]] = {table: {} for table in _TABLES}
        self._places: dict[tuple[str, str], str] = {}
        self._watch: Fields = {}
        self._displaced: set[str] = set()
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
                # The user's own description of a system holds, also once the catalog has learnt it.
                self._displaced |= {str(base["platform"][0])} if "platform" in base else set()
                base = {}
            own = ("avoid", "build", "cards", "ids", "patch", "update")
            base = {name: value for name, value in rows[str(like)].items() if name not in own} | base
        if "cards" in base and isinstance(values.get("cards", [None])[0], Map):
            cards = Map()
            cards.update(base["cards"][0] | values["cards"][0])
            values["cards"] = (cards, values["cards"][1])
        # A row that was written again goes last, where it wins over the others.
        rows.pop(key, None)
        rows[key] = {"evidence": (file, where)} | base | values
        self._places[table, key] = where

    def finish(self) -> Catalog:
        tables: dict[str, Any] = {}
        for table, (kind, _, _) in _TABLES.items():
            rows = self._rows[table]
            keys = sorted(rows, key=numbers) if table in _BY_VERSION else list(rows)
            tables[table] = {k: build_row(kind, rows[k], self._places[table, k], key=k) for k in keys}
        catalog = Catalog(**tables, watch=build_row(Watch, self._watch, "watch"))
        self._check_references(catalog)
        renamed = sorted(catalog.module_files("nvidia").difference(catalog.watch.modules))
        return replace(catalog, watch=replace(catalog.watch, modules=(*catalog.watch.modules, *renamed)))

    def _check_references(self, catalog: Catalog) -> None:
        platforms = {system.platform for system in catalog.systems.values()} | self._displaced
        for key, signer in catalog.keys.items():
            if not re.fullmatch("[0-9A-F]{40}", signer.fingerprint):
                raise InputError(
                    "a fingerprint has 40 hexadecimal digits, in capitals", self._places["keys", key]
                )
        for key, system in catalog.systems.items():
            self._expect("systems", key, [system.manager], ("apt", "dnf"))
            if not system.pythons:
                raise InputError("pythons: name at least the default one", self._places["systems", key])
        for key, target in catalog.targets.items():
            self._expect("targets", key, [target.vendor], catalog.vendors)
            self._expect("targets", key, filter(None, [target.flavour]), ("open", "proprietary"))
            for branch in target.first_drivers:
                if not re.fullmatch("[0-9]+", branch):
                    message = f"first_drivers: {branch!r} is not a driver branch such as 535"
                    raise InputError(message, self._places["targets", key])
            for device in (*target.ids, *target.cards, *target.first_driver_of):
                if not re.fullmatch("[0-9a-fA-F]{4}", device):
                    raise InputError(
                        f"{device!r} is not a device id such as 67df", self._places["targets", key]
                    )
        for key, release in catalog.rocm.items():
            self._expect("rocm", key, (*release.supported, *release.works, *release.unproven), platforms)
        for key in catalog.archive_drivers:
            branch, platform = key.split("@")
            self._expect("archive_drivers", key, [branch], catalog.branches)
            self._expect("archive_drivers", key, [platform], platforms)
        for key, framework in catalog.frameworks.items():
            self._expect("frameworks", key, filter(None, [framework.on_amd]), catalog.frameworks)
        for key, build in catalog.builds.items():
            self._expect("builds", key, [build.framework], catalog.frameworks)
            self._expect("builds", key, build.cuda, catalog.cuda)
            self._expect("builds", key, build.rocm, {release.name for release in catalog.rocm.values()})

    def _expect(self, table: str, key: str, names: Iterable[str], known: Collection[str]) -> None:
        for name in names:
            if name not in known:
                message = f"{key} names {name!r}, which the catalog lacks.{suggest(name, known)}"
                raise InputError(message, self._places[table, key])
