"""What the release left on hosts and in locks is read, finished, rolled back and reproduced."""

import sys

from tests.hosts.stacks import CUDA, ROCM, stack_of
from tests.hosts.support import (
    assert_package_manager_works,
    assert_survives_an_upgrade,
    both_managers,
    run,
    status_of,
    trees,
    unchanged,
)
from tests.lab import cache
from tests.release import released
from tests.release.released import run_released


def test_it_is_the_release_that_runs(lab):
    script = "from gpuprov.core.resources import TEMPLATES; print(TEMPLATES)"
    said = cache.run(sys.executable, "-c", script, env=released.environment(), cwd=lab.directory)

    assert said.decode().strip() == str(released.tree().resolve() / "templates")


@both_managers
def test_a_change_that_was_cut_short_is_finished_and_rolled_back(lab, system):
    host = lab.host(system)
    run_released(lab, host, "apply", "--rocm", "6.0", "--no-verify")
    first = stack_of(host, ROCM)
    host.pause_script("miopen-hip")
    process = released.start(lab, host, "apply", "--rocm", "6.1")
    host.wait_for_pause()
    host.power_cut()
    assert lab.finish(process).code == 1

    assert "change-unfinished" in run(lab, host, "plan", "--rocm", "6.1").warnings
    with lab.mirror.missing("/amd/*rocblas*"):
        finished = run(lab, host, "apply", "--rocm", "6.1")
    assert (finished.status, finished.results("failed")) == ("changed", [])
    assert trees(host) == ["/opt/rocm", "/opt/rocm-6.1.0"]
    assert_package_manager_works(host)

    assert run(lab, host, "rollback", "--no-verify").stack["rocm"] == "6.0"
    assert stack_of(host, ROCM) == first
    assert trees(host) == ["/opt/rocm", "/opt/rocm-6.0.0"]


@both_managers
def test_a_provisioned_host_is_read_kept_reproduced_and_rolled_back(lab, system):
    model, sibling = (lab.host(system, gpus=["a100"]) for _ in range(2))
    bare, lock = stack_of(model, CUDA), lab.directory / "gpu.lock"
    request = ("--cuda", "11.8", "--cudnn", "8.6" if model.system.apt else "8.9.0", "--no-verify")
    run_released(lab, model, "apply", *request)
    run_released(lab, model, "lock", "-o", lock)
    provisioned = stack_of(model, CUDA)

    with unchanged(model):
        status = status_of(lab, model)
    assert (status.stack["cuda"], status.pinned) == ("11.8", True)

    run(lab, sibling, "apply", "--lock", lock, "--no-verify")
    assert stack_of(sibling, CUDA) == provisioned

    # Today's roles may bring more, but they move nothing that is there.
    run(lab, model, "apply", *request)
    assert provisioned.items() <= model.packages().items()
    assert_survives_an_upgrade(model, *CUDA)

    run(lab, model, "rollback", "--no-verify")
    assert stack_of(model, CUDA) == bare
    assert_package_manager_works(model)
