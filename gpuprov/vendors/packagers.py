"""GPU software that third parties package under NVIDIA's or Ubuntu's names, or under their own."""

from collections.abc import Iterator

from gpuprov.core.findings import Finding, warning
from gpuprov.core.wording import first_few
from gpuprov.vendors.host_state import HostState


def packager_findings(host: HostState) -> Iterator[Finding]:
    versions = {name: package.version for name, package in host.facts.packages.items()}
    found: dict[str, list[str]] = {}
    for family in host.catalog.names.values():
        if family.packager and (names := family.installed(versions)):
            found.setdefault(family.packager, []).extend(f"{name} {versions[name]}" for name in names)
    for packager, packages in found.items():
        yield warning("other-packager", f"From {packager}: {first_few(packages, 3, ', ')}.")
