"""A Store that reads from a bundle instead of the network."""

from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import IO, Any

from gpuprov.bundle.archive import Archive
from gpuprov.bundle.manifest import Entry
from gpuprov.bundle.order import STACK_SETTINGS, Order
from gpuprov.catalog.model import Catalog
from gpuprov.core.errors import HostError, InputError
from gpuprov.core.settings import flag_of
from gpuprov.core.wording import first_few
from gpuprov.downloads.store import Await, Blob, Document, RemoteFile, UnavailableError, WheelRequest


class _Member(Blob):
    def __init__(self, archive: Archive, entry: Entry) -> None:
        super().__init__(RemoteFile(entry.url, entry.checksum or f"sha256:{entry.sha256}", entry.size))
        self._archive, self._path = archive, entry.path

    def open(self) -> AbstractContextManager[IO[bytes]]:
        return self._archive.open(self._path)


class Bundle:
    def __init__(self, path: Path) -> None:
        """Raises InputError if the bundle is incomplete or damaged."""
        self.path = path
        self._archive = Archive(path)
        self._manifest = manifest = self._archive.manifest
        self._entries = {entry.checksum or entry.url: entry for entry in manifest.files}
        self.packages = {entry.package for entry in manifest.files}
        """Each as `NAME VERSION`."""
        self.checksums = [entry.checksum for entry in manifest.files if entry.package]

    def refuse_other_request(self, flags: Mapping[str, Any]) -> None:
        for name in STACK_SETTINGS:
            if name in flags and all(
                flags[name] != each.value_of(name) for each in self._manifest.hosts.values()
            ):
                raise InputError(
                    f"{self.path} was made for another request; leave this flag out", flag_of(name)
                )

    def passes_over(self, name: str) -> bool:
        order = self._manifest.hosts.get(name)
        return order is not None and not order.asks_for_something

    def order_for(self, name: str, system: str, gpus: Sequence[str], catalog: Catalog) -> Order:
        """The host's own order, or else that of the hosts with the same system and GPUs."""
        hosts = {host: order for host, order in self._manifest.hosts.items() if order.asks_for_something}
        fitting = {host: order for host, order in hosts.items() if order.os == system}
        if name in fitting:
            return fitting[name]
        alike = {host: order for host, order in fitting.items() if list(order.gpus) == list(gpus)}
        if not alike:
            kinds = dict.fromkeys(_kind_of_host(each.os, each.gpus, catalog) for each in hosts.values())
            this = _kind_of_host(system, gpus, catalog)
            raise HostError(
                "bundle-mismatch", f"the bundle is for {first_few(list(kinds), 4)}; this is {this}"
            )
        first = next(iter(alike.values()))
        if any((each.settings, each.lock) != (first.settings, first.lock) for each in alike.values()):
            names = first_few(list(alike), 6, ", ")
            raise HostError(
                "bundle-mismatch", f"the bundle's requests for {names} differ, and each would suit"
            )
        return first

    def has(self, file: RemoteFile) -> bool:
        return (file.checksum or file.url) in self._entries

    def document(self, url: str) -> Document:
        with self.file(RemoteFile(url)).open() as content:
            return Document(url, content.read())

    def file(self, file: RemoteFile, *, is_urgent: bool = False) -> Blob:
        if not self.has(file):
            raise UnavailableError(f"the bundle lacks {file.url}", is_missing=True, code="bundle-incomplete")
        return _Member(self._archive, self._entries[file.checksum or file.url])

    def wheels(self, request: WheelRequest, wait: Await) -> list[Blob]:
        if str(request) not in self._manifest.wheels:
            raise UnavailableError(f"the bundle lacks the wheels of {request}", code="bundle-incomplete")
        paths = self._manifest.wheels[str(request)]
        entries = {entry.path: entry for entry in self._manifest.files}
        return [_Member(self._archive, entries[path]) for path in paths]


def _kind_of_host(system: str, gpus: Sequence[str], catalog: Catalog) -> str:
    """With the PCI ids, since two cards of one name may differ in them."""
    cards = catalog.cards_by_id
    names = (f"{cards[gpu].name} ({gpu})" if gpu in cards else gpu for gpu in gpus)
    return f"{system} with {', '.join(names) or 'no GPU'}"
