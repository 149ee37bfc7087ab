"""Releases side by side, on hosts that reach no repository."""

import pytest

from tests.airgap.support import CONTROLLER, cut_off, from_bundle, make_bundle
from tests.hosts.support import both_managers, run, trees

pytestmark = pytest.mark.timeout(900)
UNPACKED = "/usr/local/cudnn-for-*"


@both_managers
def test_the_controller_also_fetches_what_is_only_unpacked(lab, system):
    host = lab.host(system, container=True)
    with cut_off(lab):
        # Both toolkits take the same build, which is installed for one and unpacked for the other.
        run(lab, host, "apply", "--cuda", "12.8,12.2", "--cudnn", "9", *CONTROLLER)
        assert run(lab, host, "apply", "--cuda", "12.2,12.8", "--cudnn", "9").packages == []

    assert trees(host, UNPACKED) == ["/usr/local/cudnn-for-cuda-12.2"]


@both_managers
def test_a_bundle_has_every_release_and_the_way_back_to_a_dropped_one(lab, system):
    host = lab.host(system, container=True)
    host.install_perl_modules()
    first = make_bundle(lab, host, arguments=("--cuda", "12.2,11.8", "--rocm", "6.1,6.0"))
    from_bundle(lab, host, "apply", first)
    packages = host.packages()
    assert {"cuda-nvcc-11-8", "rocm-dev6.0.0"} <= packages.keys()

    second = make_bundle(lab, host, arguments=("--cuda", "12.2"), name="second")
    assert "no-way-back" not in from_bundle(lab, host, "apply", second).warnings
    assert trees(host, UNPACKED) == []

    from_bundle(lab, host, "rollback", second)
    assert (host.packages(), trees(host, UNPACKED)) == (packages, ["/usr/local/cudnn-for-cuda-11.8"])
