"""A host's os-release, read by `distro`."""

import tempfile
from pathlib import Path

import distro

from gpuprov.core.once import once
from gpuprov.facts.model import OsRelease


@once
def parse_os_release(text: str) -> OsRelease:
    # Without a root of its own, distro fills what is missing from the controller's files.
    with tempfile.TemporaryDirectory() as root:
        (Path(root) / "etc").mkdir()
        (Path(root) / "etc/os-release").write_text(text, encoding="utf-8", errors="replace")
        found = distro.LinuxDistribution(root_dir=root)
        try:
            like = tuple(found.like().split())
            return OsRelease(found.id(), found.version(), like, found.name(pretty=True), found.codename())
        except ValueError:
            return OsRelease("", "", pretty_name="a system whose os-release is malformed")
