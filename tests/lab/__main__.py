"""`python -m tests.lab` builds ahead, in parallel, what the tests would otherwise build as they go."""

import sys
from concurrent.futures import ThreadPoolExecutor

from tests.lab import debian, images, isolation, roots, sketches, trees
from tests.lab.systems import SYSTEMS


def main():
    if reason := isolation.unavailable():
        sys.exit(reason)
    with ThreadPoolExecutor(5) as pool:
        jobs = [pool.submit(roots.root, suite) for suite in {system.suite for system in SYSTEMS.values()}]
        jobs += [pool.submit(trees.tree, name) for name in trees.PUBLISHERS]
        jobs.append(pool.submit(sketches.tree))
        for system in SYSTEMS.values():
            jobs.append(pool.submit(images.image, system, False, () if system.is_ubi else system.kernels[:1]))
        jobs.append(pool.submit(debian.image, debian.SYSTEMS["debian12"], headers=True))
        jobs.append(pool.submit(debian.DRIVERS_12.directory))
        jammy = SYSTEMS["ubuntu22.04"]
        jobs.append(pool.submit(images.image, jammy, False, jammy.kernels[:1], False, True, False, True))
        for job in jobs:
            job.result()


main()
