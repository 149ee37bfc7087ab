"""Reads packages from repositories' indexes, and from a host's report of what it has installed."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import IO
from xml.etree import ElementTree

from xopen import xopen

from gpuprov.bundle.relations import Package
from gpuprov.downloads.indexes import Index
from gpuprov.downloads.store import RemoteFile, UnavailableError, checksum_of

# rpm itself provides rpmlib(). The others are a kernel's symbols, of which there are tens of thousands.
_IGNORED = ("rpmlib(", "kernel(", "ksym(", "modalias(")
_FLAGS = {"LT": "<", "LE": "<=", "EQ": "=", "GE": ">=", "GT": ">"}
_COMMON, _RPM = "{http://linux.duke.edu/metadata/common}", "{http://linux.duke.edu/metadata/rpm}"


@dataclass(frozen=True, eq=False)
class Candidate:
    package: Package
    index: Index
    location: str
    checksum: str
    size: int

    @property
    def file(self) -> RemoteFile:
        return self.index.file(self.location, self.checksum, self.size)


def read_index(index: Index) -> list[Candidate]:
    read = _debs if index.source.suite else _rpms
    found: list[Candidate] = []
    for blob in index.lists:
        try:
            with blob.open() as packed, xopen(packed, "rb", threads=0) as content:
                found += read(content, index)
        except Exception as error:  # Each decompressor has errors of its own.
            raise UnavailableError(f"{blob.file.url} is not a list of packages: {error}") from error
    return [each for each in found if not re.search(index.source.exclude, each.package.name)]


def installed_packages(manager: str, lines: Iterable[str]) -> Iterator[Package]:
    """From the lines of gp_pm_describe."""
    if manager == "apt":
        stanzas = (
            each for each in _stanzas(lines) if each["Status"] not in ("not-installed", "config-files")
        )
        yield from map(_deb_package, stanzas)
        return
    relations: dict[str, dict[str, dict[str, None]]] = {}
    for line in lines:
        package, kind, text = line.split("\t", 2)
        relations.setdefault(package, {}).setdefault(kind, {})[text] = None
    for package, kinds in relations.items():
        name, version, arch = package.split()
        lists = (_without_ignored(kinds.get(kind, ())) for kind in ("provides", "requires", "conflicts"))
        yield Package(name, version.removeprefix("0:"), arch, *lists)  # type: ignore[arg-type]


def _stanzas(lines: Iterable[str]) -> Iterator[dict[str, str]]:
    fields: dict[str, str] = {}
    name = ""
    for line in lines:
        if not line.strip():
            yield from [fields] if fields else []
            fields = {}
        elif line[0] in " \t":
            fields[name] += line.rstrip()
        else:
            name, _, value = line.partition(":")
            fields[name] = value.strip()
    yield from [fields] if fields else []


def _deb_package(fields: Mapping[str, str]) -> Package:
    def listed(*names: str) -> tuple[str, ...]:
        return tuple(
            text for name in names for part in fields.get(name, "").split(",") if (text := part.strip())
        )

    return Package(
        fields["Package"],
        fields["Version"],
        fields.get("Architecture", "all"),
        listed("Provides"),
        listed("Pre-Depends", "Depends"),
        listed("Breaks", "Conflicts"),
        fields.get("Multi-Arch", ""),
    )


def _debs(content: IO[bytes], index: Index) -> Iterator[Candidate]:
    for fields in _stanzas(line.decode(errors="replace") for line in content):
        if fields.keys() >= {"Package", "Version", "Filename"}:
            checksum = checksum_of("sha256", fields.get("SHA256", ""))
            yield Candidate(
                _deb_package(fields), index, fields["Filename"], checksum, int(fields.get("Size", 0))
            )


def _without_ignored(relations: Iterable[str]) -> tuple[str, ...]:
    return tuple(each for each in relations if not each.startswith(_IGNORED))


def _rpms(content: IO[bytes], index: Index) -> Iterator[Candidate]:
    for _, element in ElementTree.iterparse(content):
        if element.tag == f"{_COMMON}package":
            if element.findtext(f"{_COMMON}arch") in ("x86_64", "noarch", "i686"):
                yield _rpm(element, index)
            element.clear()


def _rpm(element: ElementTree.Element, index: Index) -> Candidate:
    parts = {child.tag.removeprefix(_COMMON): child for child in element}

    def relations(kind: str) -> tuple[str, ...]:
        entries = parts["format"].iterfind(f"{_RPM}{kind}/{_RPM}entry")
        return _without_ignored(
            f"{each.get('name')} {_FLAGS[flags]} {_evr(each)}"
            if (flags := each.get("flags"))
            else each.attrib["name"]
            for each in entries
        )

    files = tuple(each.text or "" for each in parts["format"].iterfind(f"{_COMMON}file"))
    package = Package(
        parts["name"].text or "",
        _evr(parts["version"]),
        parts["arch"].text or "",
        relations("provides") + files,
        relations("requires"),
        relations("conflicts"),
    )
    checksum = checksum_of(parts["checksum"].attrib["type"], parts["checksum"].text or "")
    return Candidate(
        package, index, parts["location"].attrib["href"], checksum, int(parts["size"].attrib["package"])
    )


def _evr(element: ElementTree.Element) -> str:
    epoch, release = element.get("epoch") or "0", element.get("rel")
    return f"{epoch}:{element.get('ver')}".removeprefix("0:") + (f"-{release}" if release else "")
