"""The request file that is carried out of an air gap: the hosts and their orders, with no secrets.

These classes, with Rules, PinnedSet and Source, are the file's format. A new field needs a default.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from gpuprov.bundle import formats
from gpuprov.bundle.order import Order
from gpuprov.bundle.relations import Package
from gpuprov.core.errors import InputError
from gpuprov.core.textfile import MAX_BYTES, read_text
from gpuprov.downloads.access import Login
from gpuprov.downloads.sources import Source, is_remote
from gpuprov.downloads.store import WheelRequest
from gpuprov.facts.model import PinnedSet
from gpuprov.packages.rules import Rules

_KIND = "gpuprov request"


@dataclass(frozen=True)
class Change:
    """One transaction, and the sources that its rehearsal sees."""

    rules: Rules
    sources: tuple[Source, ...]
    local: tuple[str, ...] = ()
    """Further sources, which only the host can read."""


@dataclass(frozen=True)
class Needs:
    """What a group of identical hosts has installed, and what it needs."""

    manager: Literal["apt", "dnf"]
    installed: dict[str, tuple[str, ...]] = field(default_factory=dict)
    """Versions by name, oldest first."""
    holds: tuple[str, ...] = ()
    """The packages that someone other than gpuprov holds."""
    sets: dict[str, PinnedSet] = field(default_factory=dict)
    change: Change | None = None
    way_back: Change | None = None
    """The change that would roll back to the hosts' present stack."""
    wheels: tuple[WheelRequest, ...] = ()


@dataclass(frozen=True)
class Description:
    """One host's part of a request."""

    order: Order
    needs: Needs
    packages: tuple[Package, ...] = ()
    logins: tuple[Login, ...] = ()
    """Used only when the same run builds the bundle. They are never written to a request."""


@dataclass(frozen=True)
class Group:
    hosts: tuple[str, ...]
    needs: Needs


@dataclass(frozen=True)
class Request:
    hosts: dict[str, Order]
    groups: tuple[Group, ...] = ()
    packages: tuple[Package, ...] = ()
    """The packages that are installed on any of the hosts."""

    @classmethod
    def of(cls, descriptions: Mapping[str, Description | None]) -> "Request":
        """None stands for a host of which nothing is asked."""
        described = {name: each for name, each in descriptions.items() if each}
        groups: list[tuple[list[str], Needs]] = []
        for name, description in described.items():
            if equal := [names for names, needs in groups if needs == description.needs]:
                equal[0].append(name)
            else:
                groups.append(([name], description.needs))
        return cls(
            {name: each.order if each else Order() for name, each in descriptions.items()},
            tuple(Group(tuple(names), needs) for names, needs in groups),
            tuple(dict.fromkeys(package for each in described.values() for package in each.packages)),
        )

    def installed_on(self, needs: Needs) -> Sequence[Package]:
        def is_installed(package: Package) -> bool:
            # Only dpkg has the architecture in a package's name.
            is_qualified = needs.manager == "apt" and package.architecture
            name = f"{package.name}:{package.arch}" if is_qualified else package.name
            return package.version in needs.installed.get(name, ())

        arches = ("all", "amd64", "i386") if needs.manager == "apt" else ("noarch", "x86_64", "i686")
        return [package for package in self.packages if package.arch in arches and is_installed(package)]


def dump_request(request: Request) -> str:
    text = formats.dump(_KIND, request)
    if len(text) > MAX_BYTES:
        raise InputError(f"the request would pass the limit of {MAX_BYTES >> 20} MiB; split it with --limit")
    return text


def load_request(path: Path) -> Request:
    try:
        text = read_text(path)
    except InputError as error:
        if path.suffix == ".tar" and path.is_file():
            raise InputError("is not a request. A bundle is for `apply --bundle`", str(path)) from error
        raise
    request = formats.parse(_KIND, Request, text, str(path))
    for name, order in request.hosts.items():
        order.check(f"{path}: {name}")
    for group in request.groups:
        for fault in _faults(group, request):
            raise InputError(f"is damaged: {fault}", str(path))
    return request


def _faults(group: Group, request: Request) -> Iterator[str]:
    needs = group.needs
    if not group.hosts or not request.hosts.keys() >= {*group.hosts}:
        yield "a group has no host, or one that is not under `hosts`"
    yield from (f"{name} has no version" for name, versions in needs.installed.items() if not versions)
    for wheels in needs.wheels:
        if not re.fullmatch(r"[0-9]+[.][0-9]+ [0-9]+[.][0-9]+", f"{wheels.python} {wheels.glibc}"):
            yield f"wheels are asked for Python {wheels.python!r} with glibc {wheels.glibc!r}"
    for source in (each for change in (needs.change, needs.way_back) if change for each in change.sources):
        if not all(map(is_remote, source.urls or [source.mirror_list])):
            yield f"the source {source.name or source.suite} has no HTTP URL"
        try:
            re.compile(source.exclude)
        except re.error:
            yield f"{source.exclude!r} is no regular expression"
