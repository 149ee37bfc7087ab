"""Fetches the files that a request needs, and writes the bundle. No host is contacted."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timezone
from pathlib import Path

from gpuprov import __version__
from gpuprov.bundle.archive import write_bundle
from gpuprov.bundle.listings import Candidate, read_index
from gpuprov.bundle.manifest import Entry, Manifest
from gpuprov.bundle.needs import Answer, Problem, names_of
from gpuprov.bundle.order import Order
from gpuprov.bundle.relations import Package
from gpuprov.bundle.request import Change, Needs
from gpuprov.core.errors import HostError
from gpuprov.core.findings import Finding, warning
from gpuprov.core.redact import without_credentials
from gpuprov.downloads.indexes import fetch_index
from gpuprov.downloads.meter import await_blobs
from gpuprov.downloads.sources import Source
from gpuprov.downloads.store import (
    Await,
    Blob,
    Document,
    RemoteFile,
    Store,
    UnavailableError,
    WheelRequest,
    hash_file,
)


@dataclass
class Contents:
    """What is to go into the bundle, from all groups of hosts."""

    files: dict[RemoteFile, Blob] = field(default_factory=dict)
    packages: dict[RemoteFile, str] = field(default_factory=dict)
    wheels: dict[str, Sequence[Blob]] = field(default_factory=dict)
    expires: dict[str, datetime] = field(default_factory=dict)
    listings: dict[Source, list[Candidate]] = field(default_factory=dict)
    """The packages of each source that could be read."""

    def write(self, path: Path, hosts: Mapping[str, Order]) -> Manifest:
        by_digest: dict[str, str] = {}
        entries: dict[RemoteFile, Entry] = {}
        for file, blob in self.files.items():
            digest = _sha256_of(blob)
            name = re.sub(r"[^\w.+~-]", "_", file.name, flags=re.A).lstrip(".")[-200:]
            where = by_digest.setdefault(digest, f"files/{digest[:16]}-{name}")
            # The query of a signed link is a secret. A file with a checksum is looked up by that instead.
            url = without_credentials(file.url.partition("?")[0] if file.checksum else file.url)
            entries[file] = Entry(
                where, url, blob.arrived(), digest, file.checksum, self.packages.get(file, "")
            )
        wheels = {
            task: tuple(entries[blob.file].path for blob in blobs) for task, blobs in self.wheels.items()
        }
        now = datetime.now(timezone.utc).replace(microsecond=0)
        manifest = Manifest(now, __version__, dict(hosts), self.expires, wheels, tuple(entries.values()))
        write_bundle(path, manifest, {entries[file].path: blob for file, blob in self.files.items()})
        return manifest


def _sha256_of(blob: Blob) -> str:
    if blob.file.checksum.startswith("sha256:"):
        return blob.file.checksum.removeprefix("sha256:")
    with blob.open() as content:
        return hash_file(content).removeprefix("sha256:")


class _Recorder:
    """A Store that records the documents read while fetching an index, such as a mirror list."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self.documents: list[Document] = []

    def document(self, url: str) -> Document:
        self.documents.append(self._store.document(url))
        return self.documents[-1]

    def file(self, file: RemoteFile, *, is_urgent: bool = False) -> Blob:
        return self._store.file(file, is_urgent=is_urgent)

    def wheels(self, request: WheelRequest, wait: Await) -> Sequence[Blob]:
        return self._store.wheels(request, wait)


@dataclass
class Gatherer:
    """Adds to `contents` the indexes, packages and wheels for one group of hosts."""

    store: Store
    contents: Contents
    announce: Callable[[str], None]
    warn: Callable[[Finding], None]
    _unreadable: set[Source] = field(default_factory=set)

    def gather(self, needs: Needs, installed: Sequence[Package], *, way_back: bool) -> list[Candidate]:
        """Returns the packages that the hosts may install. Raises HostError."""
        arriving: list[Candidate] = []
        if needs.change:
            answer = self._solve(needs, needs.change, installed, set())
            arriving = answer.packages
            for finding in answer.warnings:
                self.warn(finding)
            self._fetch(needs, arriving)
            moving = {
                *needs.change.rules.purge,
                *(names_of(needs.manager, each.package)[0] for each in arriving),
            }
            moving |= _changing_trees(needs, needs.change, moving)
            if way_back and needs.way_back:
                self._gather_way_back(needs, needs.way_back, installed, moving)
        for request in needs.wheels:
            self.announce("looking for wheels")
            blobs = self.contents.wheels[str(request)] = self.store.wheels(request, self._wait)
            self._keep(blobs)
        return arriving

    def _gather_way_back(
        self, needs: Needs, change: Change, installed: Sequence[Package], moving: set[str]
    ) -> None:
        pinned = {spec.name for _, spec in change.rules.requirements() if spec.kind == "pinned"}
        if moving & (pinned | {each.tree for each in change.rules.sets}):
            try:
                self._fetch(needs, self._solve(needs, change, installed, moving).packages)
            except HostError as error:
                if error.code in ("cache-failed", "interrupted"):
                    raise
                self.warn(warning("no-way-back", f"the present stack cannot be bundled: {error.message}"))

    def _solve(self, needs: Needs, change: Change, installed: Sequence[Package], gone: set[str]) -> Answer:
        """As on the host, disabled repositories are used only if the enabled ones cannot solve it."""

        def among(sources: Sequence[Source]) -> Problem:
            candidates = [each for source in sources for each in self._candidates(source)]
            self.announce("working out the packages")
            return Problem(needs, change.rules, installed, candidates, gone)

        enabled = tuple(source for source in change.sources if not source.is_spare)
        errors = []
        for sources in dict.fromkeys((enabled, change.sources)):
            problem = among(sources)
            try:
                return problem.solve()
            except HostError as error:
                errors.append(error)
        if not change.local:
            raise errors[-1]
        return problem.solve_in_part(change.local)

    def _candidates(self, source: Source) -> list[Candidate]:
        if source not in self.contents.listings and source not in self._unreadable:
            self.announce("reading the indexes")
            recorder = _Recorder(self.store)
            try:
                for url in source.keys if source.repository else ():
                    recorder.document(url)
                index = fetch_index(recorder, source, self._wait)
                self.contents.listings[source] = read_index(index)
                self._keep([*recorder.documents, *index.files.values()])
            except UnavailableError as error:
                if source.is_required:
                    raise
                self._unreadable.add(source)
                self.warn(
                    warning("repository-skipped" if source.repository else "source-failed", error.message)
                )
        return self.contents.listings.get(source, [])

    def _fetch(self, needs: Needs, candidates: Sequence[Candidate]) -> None:
        if weak := [each.file.url for each in candidates if not each.checksum]:
            raise UnavailableError(f"the index has no usable checksum for {weak[0]}")
        blobs = [self.store.file(each.file) for each in candidates]
        self._wait(blobs)
        self._keep(blobs)
        for each in candidates:
            self.contents.packages[each.file] = (
                f"{names_of(needs.manager, each.package)[0]} {each.package.version}"
            )
            if each.index.expires:
                self.contents.expires[each.index.top] = each.index.expires

    def _keep(self, blobs: Sequence[Blob]) -> None:
        self.contents.files |= {blob.file: blob for blob in blobs}

    def _wait(self, blobs: Sequence[Blob]) -> None:
        await_blobs(self.announce, blobs)


def _changing_trees(needs: Needs, change: Change, moving: set[str]) -> set[str]:
    """The host's unpacked sets that the change is to remove, or may replace."""
    records = ((each, needs.sets[each.name]) for each in change.rules.sets if each.name in needs.sets)
    return {
        old.tree
        for each, old in records
        if old.tree and (each.tree != old.tree or moving & old.unpacked.keys())
    }
