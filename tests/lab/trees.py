"""The directory trees that the mirror serves, built once from the stand-ins."""

import functools
from concurrent.futures import ThreadPoolExecutor

from tests.lab.cache import HERE, cached, digest
from tests.lab.keys import NAMES, key, signing_home
from tests.lab.standins import amd, distro, nvidia, runtimes

PUBLISHERS = {"amd": amd, "nvidia": nvidia, "os": distro}


def publish(tree, repositories):
    with signing_home() as home, ThreadPoolExecutor(3) as pool:
        list(pool.map(lambda repository: repository.build(tree, home), repositories))


@functools.cache
def recipe():
    """A key that changes whenever a stand-in package could."""
    sources = ("standins", "guest", "package.py", "debs.py", "rpms.py", "systems.py")
    return digest(
        *(HERE / name for name in sources), runtimes.CALLER, [key(name).fingerprint for name in NAMES]
    )


@functools.cache
def tree(name):
    """What the mirror has under /NAME."""

    def build(target):
        publish(target, list(PUBLISHERS[name].repositories()))
        for path, data in PUBLISHERS[name].loose_files().items():
            (target / path).parent.mkdir(parents=True, exist_ok=True)
            (target / path).write_bytes(data)

    return cached(f"mirror-{name}", recipe(), build)
