"""What the release left on hosts and in locks is read, finished, rolled back and reproduced."""

import sys

from tests.hosts.stacks import CUDA, ROCM, stack_of
from tests.hosts.support import (
    assert_package_manager_works,
    both_managers,
    run,
    status_of,
    trees,
)
from tests.lab import cache
from tests.release import released
from tests.release.released import run_released


def test_it_is_the_release_that_runs(lab):
    script = "from gpuprov.core.resources import TEMPLATES; print(TEMPLATES)"
    said = cache.run(sys.executable, "-c", script, env=released.environment(), cwd=lab.directory)

    assert said.decode().strip() == str(released.tree().resolve() / "templates")


@both_managers
def test_a_change_that_was_cut_short_is_finished_and_rolled_back_and_a_lock_reproduced(lab, system):
    host, lock = lab.host(system), lab.directory / "gpu.lock"
    host.install_perl_modules("6.0")
    run_released(lab, host, "apply", "--rocm", "6.0", "--no-verify")
    run_released(lab, host, "lock", "-o", lock)
    first, status = stack_of(host, ROCM), status_of(lab, host)
    assert (status.stack["rocm"], status.pinned) == ("6.0", True)

    host.pause_script("miopen-hip")
    process = released.start(lab, host, "apply", "--rocm", "6.1")
    host.wait_for_pause()
    host.power_cut()
    assert lab.finish(process).code == 1
    with lab.mirror.missing("/amd/*rocblas*"):
        finished = run(lab, host, "apply", "--rocm", "6.1")
    assert (finished.status, finished.results("failed")) == ("changed", [])
    assert trees(host) == ["/opt/rocm", "/opt/rocm-6.1.0"]

    assert run(lab, host, "rollback", "--no-verify").stack["rocm"] == "6.0"
    assert stack_of(host, ROCM) == first
    assert_package_manager_works(host)

    sibling = lab.host(system)
    sibling.install_perl_modules("6.0")
    run(lab, sibling, "apply", "--lock", lock, "--no-verify")
    assert stack_of(sibling, ROCM) == first


def test_cuda_and_its_driver_stay_as_they_are_until_they_are_rolled_back(lab):
    host = lab.host("ubuntu20.04", gpus=["a100"])
    request = ("--cuda", "11.8", "--cudnn", "8.6", "--no-verify")
    run_released(lab, host, "apply", *request)
    provisioned = stack_of(host, CUDA)
    assert "libcudnn8" in provisioned

    # Today's roles may bring more, but they move nothing that is there.
    run(lab, host, "apply", *request)
    host.upgrade()
    assert provisioned.items() <= host.packages().items()

    run(lab, host, "rollback", "--no-verify")
    assert stack_of(host, CUDA) == {}
    assert_package_manager_works(host)
