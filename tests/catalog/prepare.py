"""NVIDIA's lists of cards and its signing key, out of Debian's packages, which are never installed."""

import functools
import shutil

from tests.compute.prepare import unpack
from tests.lab.cache import cached, digest
from tests.lab.isolation import machine_network

# A stable release, whose lists stay as they are.
SUITE = "trixie"
PACKAGES = ("nvidia-detect", "extrepo-offline-data")
KEY = "usr/share/extrepo/offline-data/debian/bookworm/nvidia-cuda.asc"
LISTS = {
    "390": ("nvidia-legacy-390xx.ids", "nvidia-legacy-390xx-amd64.ids"),
    **{branch: (f"nvidia-tesla-{branch}.ids",) for branch in ("418", "440", "450", "460", "470", "535")},
    "550": ("nvidia.ids",),
}


def _fetch(target):
    unpacked = target / "unpacked"
    with machine_network():
        unpack(unpacked, SUITE, "download", *PACKAGES)
    for file in (unpacked / KEY, *unpacked.glob("usr/share/nvidia/*.ids")):
        shutil.copy(file, target)
    shutil.rmtree(unpacked)


def _directory():
    return cached("nvidia-lists", digest(SUITE, PACKAGES, KEY), _fetch)


def nvidia_key():
    return (_directory() / "nvidia-cuda.asc").read_bytes()


@functools.cache
def listed_cards():
    """By driver branch, the `vendor:device` of each card that NVIDIA lists for it."""

    def ids(name):
        return (f"{word[:4]}:{word[4:]}" for word in (_directory() / name).read_text().lower().split())

    return {branch: {one for name in names for one in ids(name)} for branch, names in LISTS.items()}


if __name__ == "__main__":
    _directory()
