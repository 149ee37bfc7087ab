"""Real vendor files from conda-forge."""

import shutil

from tests.lab.cache import CACHE, LabError, cached, digest, run
from tests.lab.isolation import machine_network


def tree(*specs, prefix="/usr"):
    """A directory with the files of just these packages, each given as `name=version=build`.

    A path that a package has built into its files is rewritten as if the tree were at `prefix`.
    """

    def build(target):
        if not shutil.which("micromamba"):
            raise LabError("this test fetches conda-forge's packages, and needs micromamba on PATH")
        target.rmdir()  # micromamba makes it
        options = ("--yes", "--quiet", "--no-deps", "--override-channels", "--channel", "conda-forge")
        places = ("--root-prefix", CACHE / "conda", "--prefix", target, "--relocate-prefix", prefix)
        with machine_network():
            run("micromamba", "create", *options, *places, *specs)
        shutil.rmtree(target / "conda-meta")

    return cached(f"conda-{specs[0].partition('=')[0]}", digest(specs, prefix), build)
