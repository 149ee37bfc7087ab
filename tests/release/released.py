"""The released gpuprov, out of this repository's history."""

import sys

from tests.lab.cache import LabError, cached, run
from tests.lab.checkout import TOP

COMMIT = "efa2a9039d686391871cfa847096fb9e897525cd"
PARTS = ("gpuprov", "roles", "templates")


def tree():
    """A directory for PYTHONPATH. The release runs on today's libraries."""

    def build(target):
        try:
            # The tests run as root, in a clone that may be someone else's.
            archive = run("git", "-c", f"safe.directory={TOP}", "-C", TOP, "archive", COMMIT, *PARTS)
        except LabError as error:
            raise LabError(f"these tests need a clone with the full history: {error}") from None
        run("tar", "-C", target, "-x", input=archive)
        run(sys.executable, "-m", "compileall", "-q", target / "gpuprov")

    return cached("release", COMMIT[:12], build)


def environment():
    return {"PYTHONPATH": str(tree())}


def start(lab, host, *arguments):
    return lab.popen(*arguments, "-i", lab.inventory(host), env=environment())


def run_released(lab, host, *arguments):
    result = lab.finish(start(lab, host, *arguments))
    assert result.code == 0, result
