"""Stacks that gpuprov did not install: what `verify` says of them, and what a lock holds."""

import pytest

from tests.export.exporting import export, run_script
from tests.hosts.stacks import CUDA, stack_of
from tests.hosts.support import apply, run, target_of, unchanged


@pytest.mark.parametrize(
    ("gpu", "by_hand", "works", "damage", "fault"),
    [
        (
            "t4",
            {"cuda": "11.2", "cudnn": "8.1.1.33-1+cuda11.2", "nvidia_driver": "470"},
            "cuda: nvcc compiles a kernel",
            "echo export CUDA_HOME=/usr/local/cuda-9.0 >/etc/profile.d/cuda.sh",
            "cuda: variables name the release",
        ),
        (
            "mi210",
            {"rocm": "6.1", "amd_driver": True},
            "rocm: hip starts",
            "ln -sfn /usr /opt/rocm",
            "rocm: link points at the release",
        ),
    ],
    ids=["cuda", "rocm"],
)
def test_verify_tells_faults_from_conventions(lab, gpu, by_hand, works, damage, fault):
    host = lab.host("ubuntu20.04", gpus=[gpu], headers=True)
    host.install_by_hand(**by_hand)
    host.run("usermod -aG video,render ops")
    host.reboot()

    sound = run(lab, host, "verify")

    assert works in sound.results("passed")
    [pins] = [check for check in sound.checks if check["name"].endswith("packages are pinned")]
    assert (pins["result"], pins["detail"]) == (
        "skipped",
        "nothing pins them, as gpuprov did not install this",
    )

    host.run(damage)
    assert run(lab, host, "verify", code=1).results("failed") == [fault]


def test_a_lock_holds_every_toolkit_that_came_from_packages(lab):
    model, sibling, image = lab.hosts(3, "ubuntu20.04")
    model.install_by_hand(cuda="11.2")
    model.install("cuda-toolkit-11-8")
    model.write("/usr/local/cuda-9.2/bin/nvcc", "#!/bin/sh\n", mode=0o755)
    lock = lab.directory / "gpu.lock"

    with unchanged(model):
        assert "CUDA 9.2 is left out" in run(lab, model, "lock", "-o", lock).said("lock-partial")
    apply(lab, sibling, "--lock", lock)
    assert run_script(image, export(lab, "script", "--lock", lock)).code == 0

    assert {"cuda-toolkit-11-2", "cuda-toolkit-11-8"} <= sibling.packages().keys()
    for host in (sibling, image):
        assert stack_of(host, CUDA) == stack_of(model, CUDA)
        assert target_of(host, "/usr/local/cuda") == "/usr/local/cuda-11.8"
    assert run(lab, model, "apply", "--lock", lock).packages == []
