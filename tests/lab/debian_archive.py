"""Debian's own archive on the lab's mirror: its signed indexes, and the packages that tests install."""

import os
import shlex
import tempfile
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote

from tests.lab import roots
from tests.lab.cache import CACHE, cached, digest, run
from tests.lab.isolation import machine_network

KEYRING = "/usr/share/keyrings/debian-archive-keyring.gpg"


@dataclass(frozen=True)
class Archive:
    """The pool has what `apt-get install` fetches on a lab root for each of `installs`."""

    suite: str
    installs: tuple[str, ...]
    """Each is the arguments of one install, such as "gcc g++"."""
    security: bool = False
    """The suite's security updates, in the place of the suite."""

    @property
    def name(self):
        return f"{self.suite}-security" if self.security else self.suite

    @property
    def components(self):
        firmware = () if self.suite == "bullseye" else ("non-free-firmware",)
        return ("main", "contrib", "non-free", *firmware)

    def directory(self):
        """Downloads it the first time."""
        return cached(f"archive-{self.name}", digest(self.installs, _indexes(self).name), self._build)

    def add_to(self, host, components=None):
        """Serve it, and make it a source of the host. The host has no index of it until it updates."""
        url = host.mirror.serve(self.directory().name, self.directory())
        host.write(
            "/etc/apt/apt.conf.d/90-lab-pool", 'APT::Install-Recommends "0";\n'
        )  # it has none of those
        # The security archive's index runs out after a week, and the cache keeps it for longer.
        host.write(
            f"/etc/apt/sources.list.d/debian-{self.name}.sources",
            f"Types: deb\nURIs: {url}\nSuites: {self.name}\n"
            f"Components: {' '.join(components or self.components)}\n"
            f"Signed-By: {KEYRING}\nCheck-Valid-Until: no\nTargets: Packages\n",
        )

    def unpacked(self, name):
        """A directory with the files of one package, whatever it depends on."""

        def build(target):
            with tempfile.TemporaryDirectory() as state:
                apt = _apt(Path(state), [self])
                run(*apt, "update")
                url, _, _, checksum = shlex.split(run(*apt, "download", "--print-uris", name).decode())
            file = _package_file(self, unquote(url).removeprefix(f"file:{_indexes(self)}/"))
            run("sha256sum", "--check", input=f"{checksum.removeprefix('SHA256:')}  {file}".encode())
            run("dpkg-deb", "--extract", file, target)

        return cached(f"unpacked-{self.name}-{name}", _indexes(self).name.rpartition("-")[2], build)

    def _build(self, target):
        run("cp", "-al", _indexes(self) / "dists", target)
        own = f"file:{_indexes(self)}/"
        with tempfile.TemporaryDirectory() as state:
            apt = _apt(
                Path(state), dict.fromkeys([Archive(self.suite, ()), Archive(self.suite, (), self.security)])
            )
            run(*apt, "update")
            listings = [run(*apt, "install", "--print-uris", "-qq", *each.split()) for each in self.installs]
        for line in b"".join(listings).decode().splitlines():
            url = unquote(shlex.split(line)[0])
            if url.startswith(own) and not (target / (path := url.removeprefix(own))).exists():
                (target / path).parent.mkdir(parents=True, exist_ok=True)
                os.link(_package_file(self, path), target / path)


def _apt(state, archives):
    """An apt-get that knows these archives and the lab's root, and nothing of this machine."""
    (state / "lists/partial").mkdir(parents=True)
    (state / "sources.list").write_text(
        "".join(
            f"deb [trusted=yes check-valid-until=no target=Packages] file:{_indexes(each)} "
            f"{each.name} {' '.join(each.components)}\n"
            for each in archives
        )
    )
    options = {
        "Dir::Etc::sourcelist": state / "sources.list",
        "Dir::Etc::sourceparts": "-",
        "Dir::Etc::preferencesparts": state / "lists/partial",
        "Dir::State::lists": state / "lists",
        "Dir::State::status": roots.root(next(iter(archives)).suite) / "root/var/lib/dpkg/status",
        "Dir::Cache": state,
        "APT::Install-Recommends": "0",
        "APT::Sandbox::User": "root",
    }
    return ["apt-get", *(f"-o{name}={value}" for name, value in options.items())]


def _download(archive, path, file):
    site = (roots.debian_mirror() or ["http://deb.debian.org/debian"])[0].rstrip("/")
    file.parent.mkdir(parents=True, exist_ok=True)
    with machine_network():
        url = f"{site}{'-security' * archive.security}/{path}"
        run("/usr/lib/apt/apt-helper", "-oAPT::Sandbox::User=root", "download-file", url, file)


def _indexes(archive):
    def build(target):
        for name in ("InRelease", *(f"{each}/binary-amd64/Packages.xz" for each in archive.components)):
            _download(archive, f"dists/{archive.name}/{name}", target / "dists" / archive.name / name)

    return cached(f"index-{archive.name}", "1", build)


def _package_file(archive, path):
    """Archives share their downloads. The host's apt holds each file against the signed index."""
    file = CACHE / "debian-pool" / Path(path).name
    if not file.exists():
        partial = file.with_name(f".{file.name}.{os.getpid()}")
        _download(archive, path, partial)
        partial.rename(file)
    return file
