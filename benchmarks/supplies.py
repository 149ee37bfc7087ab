"""What the peers need, built once into the lab's cache. Building needs the machine's network."""

import shutil
import sys
from functools import cache
from pathlib import Path

from tests.lab import roots
from tests.lab.cache import cached, digest, run
from tests.lab.isolation import machine_network

PEERS = Path(__file__).resolve().parent / "peers"
_MODULES = "usr/lib/python3/dist-packages"
_PYTHON_APT = (_MODULES, "usr/share/python-apt", "usr/share/distro-info")


@cache
def peers_python() -> Path:
    """The interpreter of the peers' virtual environment. It is moved once built, so use `-m`."""
    requirements = PEERS / "requirements.txt"

    def build(target: Path) -> None:
        run(sys.executable, "-m", "venv", target)
        with machine_network():
            run(target / "bin/python", "-m", "pip", "install", "--requirement", requirements)

    return Path(cached("bench-peers", digest(requirements, sys.version), build), "bin/python")


@cache
def python_apt(suite: str) -> bytes:
    """A tar of python3-apt, which Ubuntu has, the lab's hosts lack, and Ansible's apt module needs."""

    def build(target: Path) -> None:
        root = target / "root"
        extract = ("mmdebstrap", "--variant=extract", "--mode=root", "--include=python3-apt")
        with machine_network():
            run("unshare", "--mount", *extract, suite, root, *roots.debian_mirror())
        run("chroot", root, "/usr/bin/python3", "-m", "compileall", "-q", f"/{_MODULES}")
        run("tar", "-C", root, "-cf", target / "files.tar", *_PYTHON_APT)
        shutil.rmtree(root)

    return Path(cached("bench-python-apt", digest(suite, _PYTHON_APT), build), "files.tar").read_bytes()


@cache
def apt_cacher_ng() -> list[str | Path]:
    """The command that starts Debian's apt-cacher-ng, which is unpacked and not installed."""

    def build(target: Path) -> None:
        extract = ("mmdebstrap", "--variant=extract", "--mode=root", "--include=apt-cacher-ng")
        with machine_network():
            run("unshare", "--mount", *extract, "bookworm", target / "root", *roots.debian_mirror())

    root = Path(cached("bench-apt-cacher-ng", "bookworm", build), "root")
    libraries = [root / top / "x86_64-linux-gnu" for top in ("lib", "usr/lib")]
    (loader,) = {each.resolve() for top in libraries for each in top.glob("ld-linux-x86-64.so.2")}
    places = ":".join(map(str, [*libraries, root / "usr/lib", root / "usr/lib/apt-cacher-ng"]))
    return [loader, "--library-path", places, root / "usr/sbin/apt-cacher-ng"]
