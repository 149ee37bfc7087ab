"""The distributions' packages that only NVIDIA's stack needs."""

from tests.lab.package import Package, says
from tests.lab.standins.cuda import NSIGHT_NEEDS


def _infiniband_tools():
    return Package("infiniband-diags", files={"/usr/sbin/ibstat": says("")})


def ubuntu():
    yield _infiniband_tools()


def el_full():
    """AppStream has Nsight's libraries, and UBI's part of it does not."""
    yield _infiniband_tools()
    yield from map(Package, NSIGHT_NEEDS)
