"""The indexes of apt and dnf repositories."""

import bz2
import gzip
import hashlib
import io
import lzma
import re
import subprocess
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import datetime, timezone
from email.utils import parsedate_to_datetime
from urllib.parse import quote
from xml.etree import ElementTree

import yaml

from gpuprov.vendors.stack import Source
from tools.check_catalog.difference import Difference
from tools.check_catalog.download import Downloader
from tools.check_catalog.keys import KeyFile

_UNPACKERS: dict[str, Callable[[bytes], bytes]] = {
    "gz": gzip.decompress,
    "xz": lzma.decompress,
    "bz2": bz2.decompress,
    "zst": lambda data: subprocess.run(["zstd", "-dc"], input=data, capture_output=True, check=True).stdout,
}


@dataclass(frozen=True)
class Offer:
    name: str
    version: str
    """Without the epoch, as the catalog's patterns are."""
    url: str
    key: KeyFile


@dataclass(frozen=True)
class Index:
    offers: tuple[Offer, ...]
    streams: frozenset[str] = frozenset()


def read_index(source: Source, manager: str, key: KeyFile, downloader: Downloader) -> Index:
    try:
        return (_read_apt if manager == "apt" else _read_dnf)(source, key, downloader)
    except Difference:
        raise
    except Exception as error:  # five parsers and four unpackers, each with errors of its own
        raise Difference("bad-index", source.url, f"cannot be read: {error!r}") from None


def _checked(url: str, algorithm: str, digest: str, downloader: Downloader) -> bytes:
    data = downloader.read(url)
    if hashlib.new(algorithm, data).hexdigest() != digest:
        raise Difference("bad-index", url, "does not have the checksum that the repository gives")
    return _UNPACKERS.get(url.rpartition(".")[2], bytes)(data)


def _link(source: Source, path: str) -> str:
    return f"{source.url}/{quote(path.removeprefix('./'))}"


def _read_apt(source: Source, key: KeyFile, downloader: Downloader) -> Index:
    suite, *components = source.suite.split() or [""]
    # A flat repository is asked for as apt would ask, with its `./`.
    top = f"{source.url}/dists/{suite}" if components else f"{source.url}/{suite}".rstrip("/")
    release = _signed_release(top, key, downloader)
    until = re.search(r"^Valid-Until: *(.+)", release, re.M)
    if until and parsedate_to_datetime(until[1]) < datetime.now(timezone.utc):
        raise Difference("bad-index", top, f"was valid until {until[1]}")
    digests = re.findall(r"^ +([0-9a-f]{64}|[0-9a-f]{128}) +\d+ +(\S+)", release, re.M)
    listed = {name: digest for digest, name in digests}
    offers = []
    for name in [f"{component}/binary-amd64/Packages" for component in components] or ["Packages"]:
        file = next((name + end for end in (".gz", ".xz", ".bz2", "") if name + end in listed), "")
        if not file:
            raise Difference("bad-index", top, f"lists no {name}")
        text = _checked(f"{top}/{file}", f"sha{len(listed[file]) * 4}", listed[file], downloader)
        offers += [
            Offer(each["Package"], each["Version"].split(":")[-1], _link(source, each["Filename"]), key)
            for each in _stanzas(text.decode(errors="replace"))
            if each.get("Architecture") in ("amd64", "all")
        ]
    return Index(tuple(offers))


def _signed_release(top: str, key: KeyFile, downloader: Downloader) -> str:
    try:
        return key.verify(f"{top}/InRelease", downloader.read(f"{top}/InRelease"))
    except Difference as difference:
        if difference.kind != "url-missing":
            raise
    url = f"{top}/Release"
    return key.verify(url, downloader.read(url), downloader.read(f"{url}.gpg"))


def _stanzas(text: str) -> Iterator[dict[str, str]]:
    for stanza in text.split("\n\n"):
        yield dict(re.findall(r"^(Package|Version|Architecture|Filename): *(\S+)", stanza, re.M))


def _read_dnf(source: Source, key: KeyFile, downloader: Downloader) -> Index:
    parts = {}
    for data in ElementTree.fromstring(downloader.read(f"{source.url}/repodata/repomd.xml")):
        if data.get("type") in ("primary", "modules"):
            url, checksum = _link(source, _child(data, "location").attrib["href"]), _child(data, "checksum")
            algorithm = {"sha": "sha1"}.get(checksum.attrib["type"], checksum.attrib["type"])
            parts[data.get("type")] = _checked(url, algorithm, checksum.text or "", downloader)
    offers = []
    for _, package in ElementTree.iterparse(io.BytesIO(parts["primary"])):
        if package.tag.endswith("}package"):
            if package.findtext("{*}arch") in ("x86_64", "noarch"):
                version = "{ver}-{rel}".format_map(_child(package, "version").attrib)
                url = _link(source, _child(package, "location").attrib["href"])
                offers.append(Offer(package.findtext("{*}name", ""), version, url, key))
            package.clear()
    loader = yaml.CBaseLoader if yaml.__with_libyaml__ else yaml.BaseLoader
    documents = yaml.load_all(parts.get("modules", b""), loader)
    streams = ("{name}:{stream}".format_map(d["data"]) for d in documents if d["document"] == "modulemd")
    return Index(tuple(offers), frozenset(streams))


def _child(element: ElementTree.Element, tag: str) -> ElementTree.Element:
    child = element.find(f"{{*}}{tag}")
    if child is None:
        raise KeyError(tag)
    return child
