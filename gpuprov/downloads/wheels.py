"""Finds the wheels that a host's pip will ask for. `pip download` would answer for the controller."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Any

import resolvelib
from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name
from packaging.version import Version
from pypi_simple import PYPI_SIMPLE_ENDPOINT

from gpuprov.downloads.store import Await, Blob, Store, UnavailableError, WheelRequest
from gpuprov.downloads.wheel_files import Interpreter, Metadata, Release, releases_on

_MAX_ROUNDS = 2000
# Systems with these Pythons have a pip that the `venv` task upgrades first.
_OLD_PIP_UP_TO = Version("3.9")

_Key = tuple[str, tuple[str, ...]]
"""A project, and the extras that are asked of it."""


def resolve_wheels(store: Store, request: WheelRequest, wait: Await) -> list[Blob]:
    """As the `venv` task does, it tries the task's own index alone, and then with the usual one."""
    interpreter = Interpreter(request.python, request.glibc)
    usual = request.usual_index or PYPI_SIMPLE_ENDPOINT
    own = request.index or usual

    def closure(requirements: Iterable[str], *indexes: str) -> list[Blob]:
        return _Provider(store, interpreter, indexes, request.links, wait).closure(requirements)

    try:
        blobs = closure(request.requirements, own)
    except UnavailableError as error:
        if not (error.is_missing and request.fallback) or own == usual:
            raise
        blobs = closure(request.requirements, own, usual)
    if Version(request.python) <= _OLD_PIP_UP_TO:
        # The task goes on with the old pip where it finds no new one.
        with suppress(UnavailableError):
            blobs += closure(["pip", "wheel"], usual if request.fallback else own)
    blobs = list({blob.file.name: blob for blob in blobs}.values())
    wait(blobs)
    return blobs


@dataclass(frozen=True)
class _Candidate:
    release: Release
    extras: tuple[str, ...]


# These take no parameters in resolvelib 1.0, to which the last Ansible for Python 3.10 is bound.
if TYPE_CHECKING:
    _AbstractProvider = resolvelib.AbstractProvider[Requirement, _Candidate, _Key]
    _Reporter = resolvelib.BaseReporter[Requirement, _Candidate, _Key]
else:
    _AbstractProvider, _Reporter = resolvelib.AbstractProvider, resolvelib.BaseReporter


class _Provider(_AbstractProvider):
    def __init__(
        self, store: Store, interpreter: Interpreter, indexes: Sequence[str], links: str, wait: Await
    ) -> None:
        self._store, self._interpreter, self._wait = store, interpreter, wait
        self._indexes, self._links = indexes, links
        self._page, self._metadata = cache(self._read_page), cache(self._read_metadata)
        self._built: set[Release] = set()

    def closure(self, requirements: Iterable[str]) -> list[Blob]:
        """The files that meet the requirements, with the build requirements of any sdists."""
        try:
            resolver = resolvelib.Resolver(self, _Reporter())
            result = resolver.resolve(self._needed(requirements, ()), _MAX_ROUNDS)
            releases = list(dict.fromkeys(each.release for each in result.mapping.values()))
            blobs = [self._store.file(each.file) for each in releases]
            for release in releases:
                if release not in self._built:
                    self._built.add(release)
                    blobs += self.closure(self._metadata(release).build_requirements())
            return blobs
        except resolvelib.ResolutionImpossible as error:
            asked = ", ".join(dict.fromkeys(str(cause.requirement) for cause in error.causes))
            where = " or ".join(filter(None, [*self._indexes, self._links]))
            message = f"{where} has no {asked} for Python {self._interpreter.python}"
            raise UnavailableError(message, is_missing=True, code="package-missing") from error
        except (resolvelib.ResolutionTooDeep, ValueError) as error:
            message = f"the wheels' requirements cannot be worked out: {error}"
            raise UnavailableError(message, code="solver-failed") from error

    def identify(self, requirement_or_candidate: Requirement | _Candidate) -> _Key:
        one = requirement_or_candidate
        name = one.release.name if isinstance(one, _Candidate) else canonicalize_name(one.name)
        return name, tuple(sorted(one.extras))

    def get_preference(
        self, identifier: _Key, resolutions: Any, candidates: Any, information: Any, backtrack_causes: Any
    ) -> tuple[bool, _Key]:
        """Requirements with a version specifier come first, since a wrong guess costs a download."""
        return not any(each.requirement.specifier for each in information[identifier]), identifier

    def find_matches(
        self,
        identifier: _Key,
        requirements: Mapping[_Key, Iterator[Requirement]],
        incompatibilities: Mapping[_Key, Iterator[_Candidate]],
    ) -> Any:
        name, extras = identifier
        specifier = SpecifierSet()
        for requirement in requirements[identifier]:
            specifier &= requirement.specifier
        is_exact = any(each.operator in ("==", "===") and "*" not in each.version for each in specifier)
        pages = [*(f"{index.rstrip('/')}/{name}/" for index in self._indexes), *filter(None, [self._links])]
        releases = [each for url in pages for each in self._page(url) if each.name == name]
        best: dict[Version, _Candidate] = {}
        for release in sorted(releases, key=lambda each: -each.rank):
            if is_exact or not release.is_yanked:
                best.setdefault(release.version, _Candidate(release, extras))
        unusable = set(incompatibilities[identifier])
        matches = [best[version] for version in sorted(specifier.filter(best), reverse=True)]
        # Lazy, because checking a candidate's Requires-Python may need a download.
        return lambda: (
            each
            for each in matches
            if each not in unusable and self._metadata(each.release).runs_on(self._interpreter)
        )

    def is_satisfied_by(self, requirement: Requirement, candidate: _Candidate) -> bool:
        return requirement.specifier.contains(candidate.release.version, prereleases=True)

    def get_dependencies(self, candidate: _Candidate) -> list[Requirement]:
        release = candidate.release
        itself = [f"{release.name}=={release.version}"] if candidate.extras else []
        return self._needed([*itself, *self._metadata(release).requirements()], candidate.extras)

    def _needed(self, texts: Iterable[str], extras: Sequence[str]) -> list[Requirement]:
        return [each for each in map(Requirement, texts) if self._interpreter.needs(each, extras)]

    def _read_page(self, url: str) -> list[Release]:
        try:
            return list(releases_on(self._store.document(url), self._interpreter))
        except UnavailableError as error:
            if error.is_missing:
                return []
            raise

    def _read_metadata(self, release: Release) -> Metadata:
        blob = self._store.file(release.metadata or release.file, is_urgent=bool(release.metadata))
        self._wait([blob])
        return Metadata(blob)
