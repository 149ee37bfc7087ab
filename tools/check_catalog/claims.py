"""What the catalog says that the vendors publish, learnt by asking the resolver as `apply` would."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase

from gpuprov.catalog.model import Catalog
from gpuprov.catalog.rows import Level, System
from gpuprov.catalog.span import begins_with, leading
from gpuprov.core.errors import InputError, suggest
from gpuprov.core.settings import Settings
from gpuprov.facts.model import PciDevice
from gpuprov.resolve.resolver import resolve
from gpuprov.resolve.stated import stated_facts
from gpuprov.vendors.stack import Component, Venv
from gpuprov.vendors.support import os_level
from gpuprov.vendors.targets import supported_targets

# The first generation whose NVSwitch is run by the fabric manager of today's packages.
_SWITCHED_GPU = "sm_80"
_BRIDGE_CLASS = "0680"


@dataclass(frozen=True)
class Claim:
    subject: str
    """Such as `rocm=6.1` or `torch=2.4`."""
    os: str
    system: System
    component: Component | Venv


@dataclass(frozen=True)
class _Question:
    subject: str
    role: str
    settings: dict[str, object] = field(default_factory=dict)
    gpu: str = ""
    minor: str = ""
    switch: bool = False
    despite_blockers: bool = False
    unless: str = ""
    """The code of a warning by which the catalog says that it does not know."""


def claims(
    settings: Settings, catalog: Catalog, systems: Sequence[str], wanted: Sequence[str]
) -> list[Claim]:
    """`wanted` holds `NAME` or `NAME=GLOB`. Empty sequences mean everything."""
    for name in systems:
        if name not in catalog.systems:
            raise InputError(f"there is no system {name!r}.{suggest(name, catalog.systems)}", "--os")
    found, names = [], set()
    for system in map(catalog.systems.__getitem__, dict.fromkeys(systems or catalog.systems)):
        for ask in (_amd, _cuda, _cudnn, _nvidia_drivers, _frameworks):
            for question in ask(catalog, system):
                if question.role in system.nvidia_unseen:
                    continue
                names.add(question.subject.partition("=")[0])
                if not wanted or any(_selects(pattern, question.subject) for pattern in wanted):
                    found += _answer(question, settings, catalog, system)
    for pattern in wanted:
        if not any(_selects(pattern, claim.subject) for claim in found):
            raise InputError(
                f"the catalog has no {pattern!r} for these systems. Names: {', '.join(sorted(names))}."
            )
    return found


def _selects(pattern: str, subject: str) -> bool:
    return fnmatchcase(subject, pattern.replace("==", "=")) or subject.partition("=")[0] == pattern


def _answer(question: _Question, settings: Settings, catalog: Catalog, system: System) -> list[Claim]:
    os = system.key + question.minor
    facts = stated_facts(os, [question.gpu] if question.gpu else [], catalog)
    if question.switch:
        vendor = catalog.vendors["nvidia"]
        facts = replace(facts, pci=(*facts.pci, PciDevice("", vendor.pci, vendor.switches[0], _BRIDGE_CLASS)))
    resolution = resolve(settings.overlaid(question.settings), facts, catalog)
    for finding in resolution.findings:
        if finding.code == question.unless or (finding.blocks and not question.despite_blockers):
            return []
    component = getattr(resolution.stack, question.role)
    return [Claim(question.subject, os, system, component)] if component else []


def _published(catalog: Catalog, system: System, toolkit: str) -> list[str]:
    return [row.name for row in catalog.releases(toolkit).values() if os_level(system, row) < Level.BROKEN]


def _amd(catalog: Catalog, system: System) -> Iterator[_Question]:
    gpu = next(target.key for target in catalog.targets.values() if target.vendor == "amd")
    for release in catalog.rocm.values():
        if os_level(system, release) is Level.BROKEN:
            continue
        major = leading(system.platform, 1)
        minors = [one for one in release.el_minors if begins_with(one, major) and system.manager == "dnf"]
        targets = supported_targets(release, catalog)
        by_target = catalog.amd_repository(release.repository, system).by_target
        for minor in [minor[minor.index(".") :] for minor in minors] or [""]:
            question = _Question(f"rocm={release.name}", "rocm", {"rocm": release.name}, minor=minor)
            yield from (replace(question, gpu=target) for target in ["", *(targets if by_target else ())])
            # A card or kernel that does not suit changes no URL and no name.
            asked: dict[str, object] = {"rocm": release.name, "amd_driver": "dkms"}
            yield _Question(
                f"amd_driver={release.name}", "amd_driver", asked, gpu, minor, despite_blockers=True
            )


def _cuda(catalog: Catalog, system: System) -> Iterator[_Question]:
    toolkits = _published(catalog, system, "cuda")
    for cuda in toolkits:
        for version in filter(None, (cuda, catalog.cuda[cuda].update)):
            yield _Question(f"cuda={cuda}", "cuda", {"cuda": version, "cudnn": "none"})
        yield _Question(f"cudnn=auto+{cuda}", "cudnn", {"cuda": cuda})
        yield _Question(f"nccl={cuda}", "nccl", {"cuda": cuda, "cudnn": "none", "roles": ("nccl",)})
    role = "nvidia_container_toolkit"
    for cuda in toolkits[-1:]:
        yield _Question(role, role, {"cuda": cuda, "cudnn": "none", "roles": (role,)})


def _cudnn(catalog: Catalog, system: System) -> Iterator[_Question]:
    toolkits = _published(catalog, system, "cuda")
    for build in catalog.cudnn.values():
        for cuda in [cuda for cuda in toolkits if begins_with(cuda, build.tag)][-1:]:
            asked: dict[str, object] = {"cuda": cuda, "cudnn": build.version}
            yield _Question(f"cudnn={build.key}", "cudnn", asked, unless="cudnn-unproven")


def _nvidia_drivers(catalog: Catalog, system: System) -> Iterator[_Question]:
    """Branches that come from the distribution's own archive are not the vendor's to publish."""
    for branch in catalog.branches.values():
        if not branch.may_be_in(system.nvidia_repo):
            continue
        question = _Question(f"nvidia_driver={branch.key}", "nvidia_driver", {"nvidia_driver": branch.key})
        by_flavour = {
            target.flavour == "open": target.key
            for target in catalog.targets.values()
            if target.vendor == "nvidia" and branch.key in target.drivers
        }
        yield from (replace(question, gpu=gpu) for gpu in by_flavour.values())
        yield replace(question, gpu=_SWITCHED_GPU, switch=True)


def _frameworks(catalog: Catalog, system: System) -> Iterator[_Question]:
    for toolkit in ("rocm", "cuda"):
        published = _published(catalog, system, toolkit)
        for build in catalog.builds.values():
            for release in build.built_for(toolkit):
                if build.wheel and release in published:
                    asked: dict[str, object] = {toolkit: release, "framework": (build.key,), "venv": "/venv"}
                    yield _Question(f"{build.framework}={build.version}", "venv", asked)
