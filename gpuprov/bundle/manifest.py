"""A bundle's manifest.json. These classes are its format, so a new field needs a default."""

from dataclasses import dataclass, field

from pydantic import AwareDatetime

from gpuprov.bundle.order import Order

KIND = "gpuprov bundle"
MANIFEST = "manifest.json"
SUMS = "SHA256SUMS"


@dataclass(frozen=True)
class Entry:
    """Entries with the same content share a path."""

    path: str
    url: str
    size: int
    sha256: str
    checksum: str = ""
    """The index's checksum, as `sha256:HEX`, by which the file is looked up. If empty, the URL is used."""
    package: str = ""
    """`NAME VERSION`."""


@dataclass(frozen=True)
class Manifest:
    created: AwareDatetime
    gpuprov: str
    hosts: dict[str, Order]
    expires: dict[str, AwareDatetime] = field(default_factory=dict)
    """By URL, the indexes that have a Valid-Until and supply a package."""
    wheels: dict[str, tuple[str, ...]] = field(default_factory=dict)
    """The paths of the files for each `venv` task."""
    files: tuple[Entry, ...] = ()
