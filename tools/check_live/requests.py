"""Reads the requests, and selects among them."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from gpuprov.catalog.model import Catalog
from gpuprov.core.codes import check_codes
from gpuprov.core.errors import InputError, suggest
from gpuprov.core.resources import TEMPLATES
from gpuprov.core.settings import Settings, parse_setting
from gpuprov.core.yamlfile import Map, load_yaml
from gpuprov.resolve.validate import check_settings

BUILT_IN = Path(__file__).with_name("requests.yml")
_SETTINGS = ("rocm", "cuda", "cudnn", "framework", "venv", "roles", "allow")


@dataclass(frozen=True)
class Request:
    name: str
    os: str
    settings: Mapping[str, Any]
    before: Mapping[str, Any] | None = None
    """The settings that the container gets first, so that the request is a change of release."""
    may_lack: str = ""
    """A package for whose lack the request is expected to be refused."""


def load_requests(path: Path, catalog: Catalog) -> list[Request]:
    document = load_yaml(path)
    if not isinstance(document, Map) or not document:
        raise InputError("expected a map of names to requests", str(path))
    return [_request(name, document, catalog) for name in document]


def _request(name: str, document: Map, catalog: Catalog) -> Request:
    # The name is also the host's name for gpuprov, and a part of file names.
    if not re.fullmatch(r"[a-z0-9][a-z0-9_.-]{0,99}", name):
        message = f"{name!r} is not a name of small letters, digits, dots, dashes and underscores"
        raise InputError(message, document.where(name))
    row = _map(document, name, ("os", "before", "may_lack", *_SETTINGS))
    system, may_lack = str(row.get("os", "")), row.get("may_lack", "")
    _check_system(system, catalog, row.where("os"))
    if not isinstance(may_lack, str):
        raise InputError("may_lack is the name of one package", row.where("may_lack"))
    before = _settings(_map(row, "before", _SETTINGS), catalog) if "before" in row else None
    return Request(name, system, _settings(row, catalog), before, may_lack)


def _map(parent: Map, key: str, known: Sequence[str]) -> Map:
    value = parent[key]
    if not isinstance(value, Map):
        raise InputError(f"{key} must be a map with keys among {', '.join(known)}", parent.where(key))
    value.refuse_unknown(known)
    return value


def _settings(row: Map, catalog: Catalog) -> dict[str, Any]:
    where = {name: row.where(name) for name in _SETTINGS if name in row}
    values = {name: parse_setting(name, row[name], place) for name, place in where.items()}
    settings = Settings().overlaid(values)
    if not (settings.rocm or settings.cuda):
        raise InputError("name a release with rocm or cuda", row.where())
    check_settings(settings, catalog, where)
    check_codes(settings.allow, row.where("allow"))
    return values


def _check_system(name: str, catalog: Catalog, where: str) -> None:
    if name not in catalog.systems:
        raise InputError(f"the os {name!r} is not one of {', '.join(catalog.systems)}", where)


def select(requests: Sequence[Request], globs: Sequence[str], systems: Sequence[str]) -> list[Request]:
    """A glob or a system that selects nothing is an error, since a typo must not look like a pass."""
    for glob in globs:
        if not any(fnmatchcase(each.name, glob) for each in requests):
            hint = suggest(glob, (each.name for each in requests)) or " --list shows them."
            raise InputError(f"no request is named {glob!r}.{hint}")
    named = [each for each in requests if any(fnmatchcase(each.name, glob) for glob in globs or "*")]
    known = sorted({each.os for each in named})
    for system in systems:
        if system not in known:
            raise InputError(f"the requests are for {', '.join(known)}, and none for {system!r}", "--os")
    return [each for each in named if not systems or each.os in systems]


def images_for(requests: Sequence[Request], given: Sequence[str], catalog: Catalog) -> dict[str, str]:
    """By system: the image in a `SYSTEM=IMAGE` of `given`, or else the Dockerfile export's."""
    images = dict(load_yaml(TEMPLATES / "export/images.yml"))
    for pair in given:
        system, _, image = pair.partition("=")
        if not re.fullmatch(r"\w[\w.:/@+-]*", image, re.A):
            raise InputError(f"expected SYSTEM=IMAGE, not {pair!r}", "--image")
        _check_system(system, catalog, "--image")
        images[system] = image
    for request in requests:
        if request.os not in images:
            raise InputError(f"no official image is known for {request.os}; name one", "--image")
    return images
