"""The files that a package index has for one Python and glibc, and what each of them requires."""

import tarfile
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from importlib.metadata import Distribution
from os import PathLike
from typing import IO, NoReturn

import tomli
from packaging import tags
from packaging.requirements import Requirement
from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.utils import parse_sdist_filename, parse_wheel_filename
from packaging.version import Version
from pypi_simple import RepositoryPage

from gpuprov.downloads.store import Blob, Document, RemoteFile, UnavailableError, checksum_of

_OLD_PLATFORMS = {17: "manylinux2014", 12: "manylinux2010", 5: "manylinux1"}
# What pip installs to build an sdist that declares no build requirements.
_USUAL_BUILD_REQUIREMENTS = ("setuptools>=40.8.0", "wheel")
_SDIST_METADATA_FILES = ("PKG-INFO", "pyproject.toml", "requires.txt")
_MAX_METADATA_BYTES = 16 * 1024 * 1024


@dataclass(frozen=True)
class Interpreter:
    """The tags and markers of a host's CPython. `packaging` would give the controller's by default."""

    python: str
    glibc: str

    @cached_property
    def ranks(self) -> Mapping[tags.Tag, int]:
        """The tags of the wheels that it takes. The best has the highest rank."""
        version = Version(self.python).release[:2]
        platforms = [
            f"{name}_x86_64"
            for minor in range(Version(self.glibc).minor, 4, -1)
            for name in (f"manylinux_2_{minor}", _OLD_PLATFORMS.get(minor))
            if name
        ] + ["linux_x86_64"]
        name = f"cp{version[0]}{version[1]}"
        abi = f"{name}m" if version < (3, 8) else name
        accepted = [
            *tags.cpython_tags(version, [abi], platforms),
            *tags.compatible_tags(version, name, platforms),
        ]
        return {tag: rank for rank, tag in enumerate(reversed(accepted), 1)}

    @property
    def full_version(self) -> str:
        """The patch release is unknown. A late one is assumed, as distributions ship those."""
        return f"{self.python}.99"

    def needs(self, requirement: Requirement, extras: Sequence[str]) -> bool:
        environment = {
            "implementation_name": "cpython",
            "implementation_version": self.full_version,
            "os_name": "posix",
            "platform_machine": "x86_64",
            "platform_python_implementation": "CPython",
            "platform_system": "Linux",
            "python_full_version": self.full_version,
            "python_version": self.python,
            "sys_platform": "linux",
        }
        marker = requirement.marker
        return not marker or any(marker.evaluate(environment | {"extra": extra}) for extra in ("", *extras))


@dataclass(frozen=True)
class Release:
    """One file of one version of a project."""

    name: str
    version: Version
    file: RemoteFile
    rank: int
    """0 for a source package."""
    is_yanked: bool = False
    metadata: RemoteFile | None = None
    """A wheel's METADATA, where the index serves that by itself."""


def releases_on(page: Document, interpreter: Interpreter) -> Iterator[Release]:
    for link in RepositoryPage.from_html(page.text, page.location).links:
        url, _, fragment = link.url.partition("#")
        algorithm, _, digest = fragment.partition("=")
        file = RemoteFile(url, checksum_of(algorithm, digest))
        with suppress(InvalidSpecifier):
            if interpreter.full_version not in SpecifierSet(str(link.attrs.get("data-requires-python", ""))):
                continue
        is_yanked = "data-yanked" in link.attrs
        # A page also links to eggs, installers and other pages.
        with suppress(ValueError):
            if not file.name.endswith(".whl"):
                yield Release(*parse_sdist_filename(file.name), file, 0, is_yanked)
                continue
            name, version, _, its_tags = parse_wheel_filename(file.name)
            if rank := max(interpreter.ranks.get(tag, 0) for tag in its_tags):
                has_metadata = link.attrs.keys() & {"data-core-metadata", "data-dist-info-metadata"}
                metadata = RemoteFile(f"{url}.metadata") if has_metadata and "?" not in url else None
                yield Release(name, version, file, rank, is_yanked, metadata)


class Metadata(Distribution):
    """The metadata of a wheel or an sdist, read without running any of its code."""

    def __init__(self, blob: Blob) -> None:
        name = blob.file.name
        self._is_wheel = name.endswith((".whl", ".metadata"))
        read = _zip_texts if name.endswith((".whl", ".zip")) else _tar_texts
        try:
            with blob.open() as content:
                found = (
                    [("METADATA", content.read(_MAX_METADATA_BYTES))]
                    if name.endswith(".metadata")
                    else read(content)
                )
                # The shallowest file comes last and wins, since a package may vendor others.
                texts = sorted(found, key=lambda item: -item[0].count("/"))
        except (zipfile.BadZipFile, tarfile.TarError, EOFError) as error:
            raise UnavailableError(f"{blob.file.url} is not a Python package: {error}") from error
        self._texts = {path.rpartition("/")[2]: data.decode(errors="replace") for path, data in texts}

    def read_text(self, filename: str) -> str | None:
        return self._texts.get(filename)

    def locate_file(self, path: str | PathLike[str]) -> NoReturn:
        raise FileNotFoundError(path)

    def requirements(self) -> list[str]:
        return (self.requires or []) if self._texts.keys() & {"METADATA", "PKG-INFO"} else []

    def runs_on(self, interpreter: Interpreter) -> bool:
        if not self._texts.keys() & {"METADATA", "PKG-INFO"}:
            return True
        with suppress(InvalidSpecifier):
            return all(
                interpreter.full_version in SpecifierSet(each)
                for each in self.metadata.get_all("Requires-Python", [])
            )
        return True

    def build_requirements(self) -> Sequence[str]:
        if self._is_wheel:
            return ()
        system = tomli.loads(self._texts.get("pyproject.toml", "")).get("build-system", {})
        named: list[str] = system.get("requires", _USUAL_BUILD_REQUIREMENTS)
        # setuptools asks for wheel only once the build has begun.
        return [*named, "wheel"] if any(each.startswith("setuptools") for each in named) else named


def _is_metadata(path: str, size: int) -> bool:
    folder, _, name = path.rpartition("/")
    is_own = (name == "METADATA" and folder.endswith(".dist-info") and "/" not in folder) or (
        name in _SDIST_METADATA_FILES and ("/" not in folder or folder.endswith(".egg-info"))
    )
    return is_own and size <= _MAX_METADATA_BYTES


def _zip_texts(content: IO[bytes]) -> list[tuple[str, bytes]]:
    with zipfile.ZipFile(content) as archive:
        members = (each for each in archive.infolist() if _is_metadata(each.filename, each.file_size))
        return [(each.filename, archive.read(each)) for each in members]


def _tar_texts(content: IO[bytes]) -> list[tuple[str, bytes]]:
    with tarfile.open(fileobj=content) as archive:
        members = (each for each in archive if each.isfile() and _is_metadata(each.name, each.size))
        return [(each.name, file.read()) for each in members if (file := archive.extractfile(each))]
