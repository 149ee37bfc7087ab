"""Real .deb files and signed apt repositories."""

import gzip
import hashlib
import io
import tarfile
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from tests.lab.keys import gpg, key
from tests.lab.package import SCRIPTS, Link, content, link_aliases

BUILT = 1_600_000_000


def _tar(files):
    buffer = io.BytesIO()
    directories = {str(parent): None for path in files for parent in PurePosixPath(path).parents}
    with tarfile.open(fileobj=buffer, mode="w", format=tarfile.GNU_FORMAT) as archive:
        # dpkg wants links after the files that they point to.
        for path, file in sorted((directories | files).items(), key=lambda e: (isinstance(e[1], Link), e[0])):
            entry, data = tarfile.TarInfo(f".{path}"), b""
            entry.mtime, entry.mode, entry.uname, entry.gname = BUILT, 0o755, "root", "root"
            if file is None:
                entry.type = tarfile.DIRTYPE
            elif isinstance(file, Link):
                entry.type, entry.linkname = tarfile.SYMTYPE, file.target
            else:
                data, entry.mode = content(file)
                entry.size = len(data)
            archive.addfile(entry, io.BytesIO(data))
    return gzip.compress(buffer.getvalue(), 1, mtime=0)


def _paragraph(fields):
    return "".join(f"{name}: {value}\n" for name, value in fields.items() if value)


def _control(package):
    size = sum(len(file) // 1024 + 1 for file in package.files.values() if not isinstance(file, Link))
    relations = ("depends", "recommends", "provides", "conflicts", "replaces")
    return _paragraph(
        {
            "Package": package.name,
            "Version": package.version,
            "Architecture": "amd64",
            "Multi-Arch": package.multi_arch,
            "Maintainer": "gpuprov lab",
            "Installed-Size": package.states_size and size + 8,
            **{name.title(): ", ".join(getattr(package, name)) for name in relations},
            "Description": f"stand-in for {package.name}",
        }
    )


def deb(package):
    """The package's file, as bytes."""
    control = {"/control": _control(package)}
    for which in SCRIPTS:
        if body := package.script(which):
            always = which.endswith("inst") or (which == "prerm" and package.on_upgrade_too)
            guard = "" if always else '[ "$1" = remove ] || exit 0\n'
            control[f"/{which}"] = f"#!/bin/sh\nset -e\n{guard}{body}\n"
    regular = {path: file for path, file in package.files.items() if not isinstance(file, Link)}
    control["/md5sums"] = "".join(
        f"{hashlib.md5(content(file)[0]).hexdigest()}  {path[1:]}\n" for path, file in regular.items()
    )
    if conffiles := [path for path in regular if path.startswith("/etc/")]:
        control["/conffiles"] = "\n".join(conffiles) + "\n"
    members = {"debian-binary": b"2.0\n", "control.tar.gz": _tar(control), "data.tar.gz": _tar(package.files)}
    return b"!<arch>\n" + b"".join(
        f"{name:<16}{BUILT:<12}{0:<6}{0:<6}{100644:<8}{len(data):<10}`\n".encode()
        + data
        + b"\n" * (len(data) % 2)
        for name, data in members.items()
    )


def _write(path, data):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data)


@dataclass
class AptRepository:
    """One suite under `path`, or a flat repository when there is no suite."""

    path: str
    packages: list
    key: str
    suite: str = ""
    release: dict = field(default_factory=dict)  # further fields of the Release file
    aliases: list = field(default_factory=list)  # other paths that serve the same files
    index_only: bool = False  # enough for a plan, and far quicker to build

    def build(self, tree, gnupg_home):
        top = tree / self.path
        index = "\n".join(self._publish(top, package) for package in self.packages).encode()
        name = "main/binary-amd64/Packages" if self.suite else "Packages"
        indexes = {name: index, f"{name}.gz": gzip.compress(index, 1, mtime=0)}
        fields = {
            "Suite": self.suite,
            "Codename": self.suite,
            "Components": self.suite and "main",
            "Architectures": "amd64",
            "Date": "Mon, 01 Jan 2024 00:00:00 UTC",
        }
        sums = "".join(f" {hashlib.sha256(d).hexdigest()} {len(d)} {n}\n" for n, d in indexes.items())
        release = f"{_paragraph(fields | self.release)}SHA256:\n{sums}".encode()
        sign = (gnupg_home, "--local-user", key(self.key).fingerprint, "--digest-algo", "SHA256")
        indexes["Release"] = release
        indexes["InRelease"] = gpg(*sign, "--clearsign", input=release)
        indexes["Release.gpg"] = gpg(*sign, "--armor", "--detach-sign", input=release)
        for name, data in indexes.items():
            _write((top / "dists" / self.suite if self.suite else top) / name, data)
        link_aliases(tree, self.path, self.aliases)

    def _publish(self, top, package):
        folder = f"pool/main/{package.name[0]}/{package.name}" if self.suite else "."
        name = f"{folder}/{package.name}_{package.version.rpartition(':')[2]}_amd64.deb"
        data = _control(package).encode() if self.index_only else deb(package)
        if not self.index_only:
            _write(top / name, data)
        where = {"Filename": name, "Size": len(data), "SHA256": hashlib.sha256(data).hexdigest()}
        return _control(package) + _paragraph(where)
