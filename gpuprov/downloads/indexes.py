"""Gathers a source's original, signed index files. It is the host that checks their signatures."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from email.utils import parsedate_to_datetime
from posixpath import dirname, normpath
from urllib.parse import quote, unquote, urlsplit
from xml.etree import ElementTree

from gpuprov.downloads.sources import Source, is_remote
from gpuprov.downloads.store import (
    Await,
    Blob,
    Document,
    RemoteFile,
    Store,
    UnavailableError,
    checksum_of,
    hash_file,
)

_COMPRESSIONS = (".xz", ".gz", ".bz2", "")
# What dnf loads. The change logs and the SQLite copies are larger, and never read.
_REPOMD_TYPES = re.compile(r"primary|filelists|modules|updateinfo|prestodelta|group(_gz|_xz)?")
_MIRRORS_TRIED = 5


@dataclass(frozen=True)
class Index:
    source: Source
    roots: tuple[str, ...]
    """The URL that the packages' locations are relative to, and those of further mirrors."""
    files: Mapping[str, Blob]
    """By path in the host's copy of the repositories."""
    lists: tuple[Blob, ...]
    """The files that list the packages: Packages or primary.xml."""
    top: str = ""
    """The URL of the Release file or repomd.xml, which has the other files' checksums."""
    expires: datetime | None = None
    is_optional: bool = False
    """Whether apt takes a package from it only on request, as from backports."""

    def file(self, location: str, checksum: str, size: int) -> RemoteFile:
        url, *mirror_urls = (url_below(root, location) for root in self.roots)
        return RemoteFile(url, checksum, size, tuple(mirror_urls))


def fetch_index(store: Store, source: Source, wait: Await) -> Index:
    """Raises UnavailableError."""
    return (_apt_index if source.suite else _dnf_index)(store, source, wait)


def url_below(root: str, location: str) -> str:
    """S3 reads a bare plus sign as a blank, so the location is quoted."""
    return f"{root.rstrip('/')}/{quote(normpath(location).lstrip('/'), safe='/:')}"


def _safe_join(top: str, path: str) -> str:
    """Joins the paths and refuses a traversal: the index's signature has not been checked yet."""
    whole = normpath(f"{top}/{path}")
    if not whole.startswith(f"{top}/") or not whole.isprintable():
        raise UnavailableError(f"an index names {path!r}, which is outside its repository")
    return whole


def _optional(store: Store, url: str) -> Document | None:
    try:
        return store.document(url)
    except UnavailableError as error:
        if error.is_missing:
            return None
        raise


def _apt_index(store: Store, source: Source, wait: Await) -> Index:
    suite = source.suite
    release = _optional(store, url_below(suite, "InRelease")) or _optional(store, url_below(suite, "Release"))
    if release is None:
        lists = [_list_without_release(store, suite, name) for name in source.lists[:1]]
        return Index(source, source.urls, {_apt_path(each.file.url): each for each in lists}, tuple(lists))
    signature = release.file.name == "Release" and _optional(store, url_below(suite, "Release.gpg"))
    files: dict[str, Blob] = {_apt_path(each.file.url): each for each in (release, signature) if each}
    fields = dict(re.findall(r"^([\w-]+):[ \t]*(.*(?:\n .*)*)", release.text.replace("\r", ""), re.M))
    listed = dict(item for name in source.lists if (item := _apt_list(store, suite, name, fields, wait)))
    expires = None
    with suppress(ValueError):
        expires = parsedate_to_datetime(fields.get("Valid-Until", ""))
    is_optional = fields.get("NotAutomatic") == "yes"
    return Index(
        source, source.urls, files | listed, tuple(listed.values()), release.file.url, expires, is_optional
    )


def _apt_list(
    store: Store, suite: str, name: str, fields: Mapping[str, str], wait: Await
) -> tuple[str, Blob] | None:
    """The best-compressed form on offer. None if the repository lacks that component or architecture."""
    algorithm = "SHA256" if "SHA256" in fields else "SHA512"
    rows = re.findall(r"^ +(\w+) +([0-9]+) +(\S+)", fields.get(algorithm, ""), re.M)
    sums = {normpath(path): (digest, int(size)) for digest, size, path in rows}
    failures = []
    for path in filter(sums.__contains__, (name + suffix for suffix in _COMPRESSIONS)):
        digest, size = sums[path]
        # The by-hash URL is tried first: it stays right while a mirror is being updated.
        by_hash = [f"{dirname(path)}/by-hash/{algorithm}/{digest}"] * (fields.get("Acquire-By-Hash") == "yes")
        for location in (*by_hash, path):
            file = RemoteFile(url_below(suite, location), checksum_of(algorithm, digest), size)
            try:
                blob = store.file(file, is_urgent=True)
                wait([blob])
                return _apt_path(url_below(suite, path)), blob
            except UnavailableError as error:
                if not error.is_missing:
                    raise
                failures.append(error)
    if failures:
        raise failures[0]
    return None


def _list_without_release(store: Store, suite: str, name: str) -> Blob:
    """A site's repository may have no Release file. apt takes it only where the source says trusted=yes."""
    found = (_optional(store, url_below(suite, name + suffix)) for suffix in _COMPRESSIONS)
    return next(filter(None, found), None) or store.document(url_below(suite, "InRelease"))


def _apt_path(url: str) -> str:
    """The file's path in the host's copy of the repositories, where gp_apt_use_copies expects it."""
    parts = urlsplit(url)
    return _safe_join(re.sub(r"[\[\]]", "", parts.netloc), unquote(parts.path))


def _dnf_index(store: Store, source: Source, wait: Await) -> Index:
    listing = store.document(source.mirror_list).text if source.mirror_list else ""
    failures = []
    # AlmaLinux's lists leave the architecture for dnf to fill in.
    mirrors = (re.sub(r"\$(base)?arch\b", "x86_64", url) for url in _mirrors_in(listing))
    roots = (*mirrors, *source.urls)[:_MIRRORS_TRIED]
    for number, root in enumerate(roots):
        try:
            return replace(_dnf_index_at(store, source, root, listing, wait), roots=roots[number:])
        except UnavailableError as error:
            failures.append(error)
    raise failures[0] if failures else UnavailableError(f"{source.mirror_list} lists no mirror")


def _mirrors_in(listing: str) -> Iterator[str]:
    if "<metalink" in listing:
        yield from re.findall(r">\s*(https?://[^<]*)/repodata/repomd\.xml\s*<", listing)
    else:
        yield from filter(is_remote, map(str.strip, listing.splitlines()))


def _dnf_index_at(store: Store, source: Source, root: str, listing: str, wait: Await) -> Index:
    repomd = store.document(url_below(root, "repodata/repomd.xml"))
    if "<metalink" in listing and hash_file(repomd.open()).partition(":")[2] not in listing:
        raise UnavailableError(f"{repomd.file.url} is not the one that {source.mirror_list} names")
    files: dict[str, Blob] = {"repodata/repomd.xml": repomd}
    lists = []
    for kind, location, file in _repomd_entries(repomd, root):
        files[location] = store.file(file, is_urgent=True)
        lists += [files[location]] if kind == "primary" else []
    wait(list(files.values()))
    if not source.repository:
        if signature := _optional(store, f"{repomd.file.url}.asc"):
            files["repodata/repomd.xml.asc"] = signature
        for number, url in enumerate(source.keys):
            # A missing key is no error: the host may have imported it already.
            with suppress(UnavailableError):
                files |= {f"key-{number}": store.document(url)} if is_remote(url) else {}
    paths = {_safe_join(source.name, location): blob for location, blob in files.items()}
    return Index(source, (root,), paths, tuple(lists), repomd.file.url)


def _repomd_entries(repomd: Document, root: str) -> Iterator[tuple[str, str, RemoteFile]]:
    try:
        for data in ElementTree.fromstring(repomd.data).iterfind("{*}data"):
            location, checksum = data.find("{*}location"), data.find("{*}checksum")
            kind = data.get("type", "")
            if _REPOMD_TYPES.fullmatch(kind) and location is not None and checksum is not None:
                href, size = location.get("href", ""), int(data.findtext("{*}size") or 0)
                digest = checksum_of(checksum.get("type", ""), checksum.text or "")
                yield kind, href, RemoteFile(url_below(root, href), digest, size)
    except (ElementTree.ParseError, ValueError) as error:
        raise UnavailableError(f"{repomd.file.url} is not a repository's index: {error}") from error
