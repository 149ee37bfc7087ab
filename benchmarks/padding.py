"""Pads the lab's indexes and a host's package database to real size. The entries have no files."""

import gzip
import hashlib
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tests.lab import Host, Lab, trees
from tests.lab.cache import cached, run
from tests.lab.debs import AptRepository

_VENDOR = "nvidia/compute/cuda/repos/{}/x86_64"
_BUILDS_OF_A_NAME = 15
# A third each: members of the toolkit's set, members of the driver's, and packages of neither.
_VENDOR_NAMES = ("cuda-padding{}-12-2", "libnvidia-padding{}", "padding-tool{}")


@dataclass(frozen=True)
class Sizes:
    vendor: int
    system: int
    installed: int


@dataclass(frozen=True)
class _Entry:
    name: str
    version: str
    depends: str = ""

    @property
    def checksum(self) -> str:
        return hashlib.sha256(f"{self.name} {self.version}".encode()).hexdigest()


def _vendor_entries(count: int) -> Iterator[_Entry]:
    for number in range(count):
        name, build = divmod(number, _BUILDS_OF_A_NAME)
        yield _Entry(_VENDOR_NAMES[name % 3].format(name), f"12.{name}.{build * 7 % 15}-1")


def _system_entries(count: int) -> Iterator[_Entry]:
    for number in range(count):
        yield _Entry(f"padding{number}", "1.0-1", f"padding{number // 2}" if number else "")


def pad(lab: Lab, host: Host, sizes: Sizes) -> None:
    directory = lab.directory / f"padding-{host.name}"
    (_pad_apt if host.system.apt else _pad_dnf)(lab, host, sizes, directory)
    lab.mirror.serve(_VENDOR.format(host.system.nvidia_name), directory / "vendor")
    lab.mirror.serve("padding", directory / "system")


class _AptIndex(AptRepository):  # type: ignore[misc]
    """Its `packages` are the index's paragraphs."""

    def _publish(self, top: Path, package: Any) -> Any:
        return package


def _paragraph(entry: _Entry, *, installed: bool = False) -> str:
    fields = {
        "Package": entry.name,
        "Status": "install ok installed" if installed else "",
        "Version": entry.version,
        "Architecture": "amd64",
        "Maintainer": "gpuprov lab",
        "Installed-Size": "100",
        "Depends": entry.depends,
        "Description": "padding",
    }
    if not installed:
        fields |= {"Filename": f"./{entry.name}.deb", "Size": "1000", "SHA256": entry.checksum}
    return "".join(f"{name}: {value}\n" for name, value in fields.items() if value)


def _pad_apt(lab: Lab, host: Host, sizes: Sizes, directory: Path) -> None:
    stand_ins = lab.mirror.read(f"{_VENDOR.format(host.system.nvidia_name)}/Packages").decode()
    vendor = _AptIndex("vendor", [stand_ins, *map(_paragraph, _vendor_entries(sizes.vendor))], "nvidia-apt")
    system = _AptIndex("system", list(map(_paragraph, _system_entries(sizes.system))), "os")
    trees.publish(directory, [vendor, system])
    host.write("/etc/apt/sources.list.d/padding.list", f"deb {lab.mirror.url}/padding /\n")
    installed = (_paragraph(entry, installed=True) for entry in _system_entries(sizes.installed))
    host.run("cat >>/var/lib/dpkg/status", stdin="".join(f"{paragraph}\n" for paragraph in installed))


def _element(entry: _Entry) -> str:
    version, _, release = entry.version.partition("-")
    evr = f'epoch="0" ver="{version}" rel="{release}"'
    requires = f'<rpm:requires><rpm:entry name="{entry.depends}"/></rpm:requires>' if entry.depends else ""
    return (
        f'<package type="rpm"><name>{entry.name}</name><arch>x86_64</arch><version {evr}/>'
        f'<checksum type="sha256" pkgid="YES">{entry.checksum}</checksum><summary>padding</summary>'
        f'<size package="1000" installed="1000"/><location href="{entry.name}.rpm"/><format>'
        f'<rpm:provides><rpm:entry name="{entry.name}" flags="EQ" {evr}/></rpm:provides>{requires}'
        "</format></package>\n"
    )


def _write_repodata(top: Path, repomd: str, primary: str, entries: Iterator[_Entry]) -> None:
    """Adds the entries to `primary`, and points `repomd` at the result."""
    text = primary.replace("</metadata>", "".join(map(_element, entries)) + "</metadata>")
    data = gzip.compress(text.encode(), 1, mtime=0)
    described = (
        f'<data type="primary"><checksum type="sha256">{hashlib.sha256(data).hexdigest()}</checksum>'
        '<location href="repodata/primary.xml.gz"/></data>'
    )
    (top / "repodata").mkdir(parents=True)
    (top / "repodata/primary.xml.gz").write_bytes(data)
    (top / "repodata/repomd.xml").write_text(
        re.sub('<data type="primary">.*?</data>', described, repomd, flags=re.S)
    )


def _pad_dnf(lab: Lab, host: Host, sizes: Sizes, directory: Path) -> None:
    path = _VENDOR.format(host.system.nvidia_name)
    repomd = lab.mirror.read(f"{path}/repodata/repomd.xml").decode()
    (location,) = re.findall(r'href="([^"]*primary[^"]*)"', repomd)
    primary = gzip.decompress(lab.mirror.read(f"{path}/{location}")).decode()
    _write_repodata(directory / "vendor", repomd, primary, _vendor_entries(sizes.vendor))
    only_primary = re.sub('<data type="(?!primary").*?</data>', "", repomd, flags=re.S)
    no_packages = re.sub("<package .*</package>", "", primary, flags=re.S)
    _write_repodata(directory / "system", only_primary, no_packages, _system_entries(sizes.system))
    host.write(
        "/etc/yum.repos.d/padding.repo", f"[padding]\nname=padding\nbaseurl={lab.mirror.url}/padding\n"
    )
    files = run("tar", "-C", _rpms(sizes.installed) / "x86_64", "-c", ".")
    script = "mkdir /tmp/rpms && cd /tmp/rpms && tar -x && rpm -i --justdb *.rpm && rm -r /tmp/rpms"
    host.run(script, stdin=files, timeout=1800)


def _rpms(count: int) -> Path:
    """rpm's database takes only real packages."""

    def build(target: Path) -> None:
        spec = "Name: padding\nVersion: 1.0\nRelease: 1\nSummary: padding\nLicense: MIT\n%description\n"
        for entry in _system_entries(count):
            requires = f"Requires: {entry.depends}\n" if entry.depends else ""
            spec += f"%package -n {entry.name}\nSummary: padding\n{requires}"
            spec += f"%description -n {entry.name}\n%files -n {entry.name}\n"
        (target / "padding.spec").write_text(spec)
        macros = (f"_topdir {target}/work", f"_rpmdir {target}", "_binary_payload w1.gzdio")
        run("rpmbuild", "-bb", "--quiet", *(f"--define={macro}" for macro in macros), target / "padding.spec")

    directory: Path = cached("padding-rpms", str(count), build)
    return directory
