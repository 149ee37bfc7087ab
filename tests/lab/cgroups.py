"""A cgroup for each host that runs systemd, which takes it for the root of all cgroups."""

import errno
import functools
import tempfile
import time
from pathlib import Path

from tests.lab.cache import run
from tests.lab.isolation import scratch


@functools.cache
def _own():
    """This process's cgroup, so that hosts stay under whatever limits it has."""
    top = scratch() / "cgroup"
    top.mkdir()
    run("mount", "-t", "cgroup2", "lab", top)
    unified = next(line for line in Path("/proc/self/cgroup").read_text().splitlines() if line[:3] == "0::")
    return top / unified[4:]


def create():
    return Path(tempfile.mkdtemp(dir=_own(), prefix="gpuprov-lab-"))


def remove(cgroup):
    """The kernel takes a moment to empty it after its processes were killed."""
    for directory in sorted((each.parent for each in cgroup.rglob("cgroup.procs")), reverse=True):
        for _ in range(200):
            try:
                directory.rmdir()
                break
            except OSError as error:
                if error.errno != errno.EBUSY:
                    raise
                time.sleep(0.05)
