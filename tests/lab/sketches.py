"""Every other release on AMD's first server, as signed indexes alone: enough for a plan.

Each has its real directories, suites and meta package versions, and the packages of a full stand-in near it.
The facts are from AMD's install guides and users' logs. A build that was never seen is 1.
"""

import functools
from dataclasses import replace
from pathlib import Path

from tests.lab import trees
from tests.lab.cache import cached, digest
from tests.lab.standins import amd, amdgpu
from tests.lab.standins.rocm_releases import OLD, Release

# The stand-in that they are like, their suites, then each as directory/build, and /driver where that differs.
ROWS = """
3.8    xenial       3.7/20
3.10   xenial       3.9/17 3.9.1/19
4.0    xenial       4.0.1/1 4.1/26 4.1.1/1
4.0    ubuntu       4.2/21 4.3/52 4.3.1/1
4.5.2  ubuntu       4.5/56/21.40 5.0/1/21.50 5.0.1/1/21.50.1 5.0.2/1/21.50.2
4.5.2  ubuntu       5.1/1/22.10 5.1.1/48/22.10.1 5.1.3/66/22.10.3 5.2/65/22.20 5.2.1/1/22.20.1 5.2.3/1/22.20.3
5.4.1  focal,jammy  5.3/63 5.3.2/1 5.3.3/99 5.4/72 5.4.2/1 5.4.3/121 5.5/1 5.5.1/1 5.5.3/1
5.7.1  focal,jammy  5.6/67 5.6.1/1 5.7/63 5.7.2/1 5.7.3/1
6.0    focal,jammy  6.0.1/108 6.0.2/115
6.1    focal,jammy  6.1.1/1 6.1.2/119 6.1.3/122 6.1.5/1
6.2.4  jammy        6.2/66 6.2.1/112 6.2.2/116 6.2.3/124
6.3.4  jammy        6.3/39 6.3.1/1 6.3.2/1 6.3.3/74
6.4.2  jammy        6.4/47 6.4.1/83 6.4.3/128 6.4.4/129
7.0.1  jammy        7.0/1/30.10 7.0.2/56/30.10.2 7.1/20/30.20 7.1.1/38/30.20.1
7.2    jammy        7.2.1/1/30.30.1 7.2.2/86/30.30.2 7.2.3/1/30.30.3 7.2.4/93/30.30.4
"""
# It uses the graphics repository of 7.2.1.
WITHOUT_GRAPHICS = "graphics/7.2.2/ubuntu"


def _rows():
    for row in ROWS.strip().splitlines():
        like, suites, *entries = row.split()
        for entry in entries:
            directory, build, *driver = entry.split("/")
            release = Release(directory, int(build), tuple(suites.split(",")), like=like)
            yield release, driver[0] if driver else directory


RELEASES = {release.directory: release for release, _ in _rows()}


def _repositories():
    for release, directory in _rows():
        if release.like in OLD:
            yield amd.old(release)
            continue
        driver = amdgpu.DRIVERS[release.like]
        own_number = "".join(f"{int(part):02}" for part in directory.split(".")).ljust(8, "0")
        code = own_number if driver.graphics_apart else release.code
        yield from amd.apt(release, replace(driver, directory=directory, code=code))


@functools.cache
def tree():
    """More of what AMD's server has, for `mirror.serve("amd", tree())`."""

    def build(target):
        found = [each for each in _repositories() if each.path != WITHOUT_GRAPHICS]
        trees.publish(target, [replace(each, index_only=True) for each in found])

    return cached("mirror-amd-sketches", digest(trees.recipe(), Path(__file__)), build)
