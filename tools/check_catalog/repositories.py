"""Holds one set of packages against its repositories."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import timedelta
from fnmatch import fnmatchcase
from functools import partial

from gpuprov.catalog.rows import System
from gpuprov.catalog.span import numbers, upstream
from gpuprov.vendors.stack import Component, Source
from tools.check_catalog.difference import Difference
from tools.check_catalog.download import Downloader
from tools.check_catalog.indexes import Index, Offer, read_index
from tools.check_catalog.keys import KeyFile, read_key_file
from tools.check_catalog.once import Once

# An rpm begins with its signatures, and each holds the id of its key.
_RPM_SIGNATURES = 16384
_SHOWN = 4


@dataclass(frozen=True)
class Repositories:
    downloader: Downloader
    notice: timedelta
    """A key that expires within this time is a difference."""
    _once: Once = field(default_factory=Once)

    def differences(self, component: Component, system: System) -> Iterator[Difference]:
        manager, indexes = system.manager, {}
        sources = dict.fromkeys(component.sources)
        for source in sources:
            try:
                key = self._once(source.key_url, partial(self._key, source.key_url))
                yield from key.differences(source.fingerprints, self.notice)
                if system.refuses_sha1 and key.bound_with_sha1:
                    yield Difference(
                        "key-weak", key.url, "is bound with SHA-1, which the system's apt refuses"
                    )
                read = partial(read_index, source, manager, key, self.downloader)
                indexes[source] = self._once((source.url, source.suite), read)
            except Difference as difference:
                yield difference
        # What a repository that cannot be read may hold is not missing.
        if len(indexes) == len(sources):
            yield from self._packages(component, manager, indexes)

    def _key(self, url: str) -> KeyFile:
        return read_key_file(url, self.downloader.read(url))

    def _packages(
        self, component: Component, manager: str, indexes: dict[Source, Index]
    ) -> Iterator[Difference]:
        where = " ".join(filter(None, (component.sources[0].url, component.sources[0].suite)))
        fitting = {}
        for spec in component.packages:
            name, _, globs = spec.partition("=")
            offers = [
                offer
                for source, index in indexes.items()
                if not any(fnmatchcase(name, glob) for glob in source.exclude)
                for offer in index.offers
                if offer.name == name
            ]
            fit = [o for o in offers if any(fnmatchcase(o.version, g) for g in (globs or "*").split("|"))]
            if fit:
                fitting[name] = fit
                newest = max(fit, key=lambda offer: numbers(offer.version))
                yield from self._once(newest.url, partial(self._file, newest, manager))
            elif offers:
                yield Difference("version-missing", where, f"no {spec}; it has {_some(offers)}")
            else:
                yield Difference("package-missing", where, f"no {name}")
        versions = [{upstream(offer.version) for offer in offers} for offers in fitting.values()]
        if component.lockstep and versions and not set.intersection(*versions):
            yield Difference("version-missing", where, f"{', '.join(fitting)} have no version in common")
        if component.stream and not any(component.stream in index.streams for index in indexes.values()):
            yield Difference("stream-missing", where, f"no module stream {component.stream}")

    def _file(self, offer: Offer, manager: str) -> list[Difference]:
        try:
            start = self.downloader.read(offer.url, _RPM_SIGNATURES if manager == "dnf" else 1)
        except Difference as difference:
            return [difference]
        if manager == "dnf" and not any(key_id in start for key_id in offer.key.ids):
            return [Difference("bad-signature", offer.url, f"is not signed by {offer.key.url}")]
        return []


def _some(offers: Sequence[Offer]) -> str:
    versions = sorted({offer.version for offer in offers}, key=numbers)
    return (
        ", ".join(versions)
        if len(versions) <= _SHOWN
        else f"{len(versions)}, {versions[0]} to {versions[-1]}"
    )
