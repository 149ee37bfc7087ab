"""Debian root file systems: the only part of the lab that needs a network."""

import shlex
import shutil

from tests.lab.cache import cached, digest, run
from tests.lab.isolation import machine_network

BASE = "mount,sudo,openssh-server,procps,mawk,sed,tar"
# Unpacked beside the root, so that one bootstrap serves hosts with and without them.
EXTRAS = {
    "bullseye": {"python": "python3 python3-venv"},
    "bookworm": {
        "python": "python3 python3-venv",
        "dnf": "python3 python3-venv dnf dnf-plugins-core rpm curl gawk",
    },
    "trixie": {"python": "python3 python3-venv"},
}
OPTIONS = [
    "--variant=apt",
    "--mode=root",
    f"--include={BASE}",
    "--dpkgopt=force-unsafe-io",
    "--dpkgopt=path-exclude=/usr/share/man/*",
    "--dpkgopt=path-exclude=/usr/share/locale/*",
    "--dpkgopt=path-exclude=/usr/share/doc/*",
    "--dpkgopt=path-exclude=/usr/share/info/*",
    "--dpkgopt=path-exclude=/usr/share/zoneinfo/*/*",
]


def debian_mirror():
    """The Debian mirror that this machine's apt uses; with none, mmdebstrap picks its own."""
    listing = run("apt-get", "indextargets", "--format", "$(LABEL)|$(REPO_URI)").decode()
    return [line.partition("|")[2] for line in listing.splitlines() if line.startswith("Debian|")][:1]


def root(suite):
    """A directory holding `root` and one layer for each of the suite's extras."""

    def build(target):
        hooks = []
        for extra, names in EXTRAS[suite].items():
            debs = target / f"{extra}.debs"
            (debs / "partial").mkdir(parents=True)
            hooks.append(
                "--customize-hook=APT_CONFIG=$MMDEBSTRAP_APT_CONFIG apt-get install -y --download-only "
                f"-o APT::Sandbox::User=root -o Dir::Cache::Archives={shlex.quote(str(debs))} {names}"
            )
        bootstrap = ["mmdebstrap", *OPTIONS, *hooks, suite, target / "root", *debian_mirror()]
        with machine_network():
            run("unshare", "--mount", *bootstrap)
        for extra in EXTRAS[suite]:
            _unpack(target / f"{extra}.debs", target / extra, target / "root")
        target.chmod(0o700)  # it holds setuid programs that get no updates

    return cached(suite, digest(OPTIONS, EXTRAS[suite]), build)


def _unpack(debs, layer, base):
    layer.mkdir()
    for deb in debs.glob("*.deb"):
        run("dpkg-deb", "--extract", deb, layer)
    shutil.rmtree(debs)
    for unwanted in ("doc", "man", "locale"):
        shutil.rmtree(layer / "usr/share" / unwanted, ignore_errors=True)
    # In an overlay, a directory would hide the root's link of the same name.
    for name in ("bin", "sbin", "lib"):
        if (base / name).is_symlink() and (layer / name).is_dir():
            shutil.copytree(layer / name, layer / "usr" / name, symlinks=True, dirs_exist_ok=True)
            shutil.rmtree(layer / name)
