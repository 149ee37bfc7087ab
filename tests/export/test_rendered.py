"""What holds for the text of every export, without a host."""

import re
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from gpuprov import api
from gpuprov.core.codes import codes
from tests.export.exporting import content_of, runs_in

REQUESTS = [
    {"os": "ubuntu20.04", "gpu": "rx580", "rocm": "3.5.1"},
    {"os": "ubuntu18.04", "gpu": "rx580", "rocm": "3.5.1", "amd_driver": "dkms", "kernel": "5.3.0"},
    {"os": "ubuntu20.04", "gpu": "mi210", "rocm": "6.1"},
    {"os": "rocky9", "gpu": "mi210", "rocm": "6.0"},
    {"os": "ubi9", "gpu": "mi210", "rocm": "6.1"},
    {"os": "ubuntu18.04", "gpu": "v100", "cuda": "10.0", "cudnn": "7.3.1"},
    {"os": "ubuntu20.04", "gpu": "a100", "cuda": "11.0", "cudnn": "8.0.2", "roles": "legacy_libs"},
    {"os": "rocky9", "gpu": "a100", "cuda": "11.8"},
    {"os": "debian12", "gpu": "a100", "cuda": "12.8"},
]
every_request = pytest.mark.parametrize("request_", REQUESTS, ids=lambda each: "-".join(each.values()))


def script_in(user_data):
    return content_of(yaml.safe_load(user_data)["write_files"][0])


@every_request
def test_user_data_fits_ec2_with_room_to_spare(request_):
    data = api.export("cloud-init", **request_).data

    assert len(data) <= 16_384 - 512
    assert script_in(data) == script_in(api.export("cloud-init", **request_, max_bytes=65_535).data)


def test_the_scripts_pass_shellcheck_and_suit_dash_0_5_8(tmp_path):
    (tmp_path / "plain/tasks").mkdir(parents=True)
    (tmp_path / "plain/tasks/main.yml").write_text("- file: {path: /srv/a, state: directory}")
    unusual = {"allow": "gpu-mismatch,repository-disabled", "proxy": "http://proxy.example:3128"}
    scripts = [
        script_in(api.export("cloud-init", **REQUESTS[6]).data),
        script_in(
            api.export("cloud-init", **REQUESTS[4], framework="torch", venv="/opt/env", max_bytes=65_535).data
        ),
        api.export("script", **REQUESTS[2], **unusual, reboot=True).data.decode(),
        api.export("script", **REQUESTS[7], **unusual).data.decode(),
        api.export("script", os="ubuntu20.04", roles="plain", roles_path=str(tmp_path)).data.decode(),
        api.export("script", **REQUESTS[8]).data.decode(),
        api.export("script", os="ubi9", roles="legacy_libs").data.decode(),
    ]
    scripts.append(re.search(r"<<'END_OF_CHECKS'.*?\n(.*)END_OF_CHECKS", scripts[2], re.S)[1])
    for number, script in enumerate(scripts):
        (tmp_path / f"{number}.sh").write_text(script)
        assert not re.search(r"\$\{[^}\n]*\n", script)

    command = [Path(sys.executable).with_name("shellcheck"), "--shell=sh", *tmp_path.glob("*.sh")]
    done = subprocess.run(command, text=True, capture_output=True)

    assert done.returncode == 0, done.stdout


@every_request
def test_each_run_of_a_dockerfile_is_valid_shell(request_):
    runs = runs_in(api.export("dockerfile", **request_, base="localhost/base").data.decode())

    assert len(runs) > 5
    for run in runs:
        subprocess.run(["sh", "-nc", run], check=True)


@pytest.mark.parametrize(
    ("text", "needs_it"),
    [
        ("codeready-builder", {"allow": "repository-disabled"}),
        ("DEBIAN_FRONTEND", {"os": "ubuntu20.04"}),
        ("SecureBoot", {"os": "rocky9"}),
        ("gp_fix_venv", {"framework": "torch", "venv": "/opt/env"}),
    ],
)
def test_what_only_some_requests_need_is_only_in_theirs(text, needs_it):
    scripts = [api.export("script", **REQUESTS[4] | more).data.decode() for more in ({}, needs_it)]

    assert [text in script for script in scripts] == [False, True]


def test_user_data_with_a_lock_of_a_whole_toolkit_and_its_driver_fits_ec2(tmp_path):
    """The names are shaped like NVIDIA's. Each component has a version of its own, which compresses badly."""
    parts = "cudart cupti cuobjdump driver gdb memcheck nvcc nvdisasm nvml nvprof nvprune nvrtc nvtx nvvp"
    libraries = "libcublas libcufft libcurand libcusolver libcusparse libnpp libnvjpeg"
    stems = [*(f"cuda-{part}" for part in f"{parts} sanitizer nsight samples".split()), *libraries.split()]
    toolkit = {
        f"{stem}{ending}-11-0": f"11.{number % 7}.{number * 37 % 251}-1"
        for number, stem in enumerate([*stems, "cuda-toolkit", "cuda-tools", "cuda-libraries"])
        for ending in ("", "-dev")
    }
    user_space, tools = (
        "cfg1 common compute decode encode extra fbc1 gl ifr1",
        "driver dkms utils kernel-common",
    )
    driver = [f"libnvidia-{part}" for part in user_space.split()] + [
        f"nvidia-{part}" for part in tools.split()
    ]
    packages = {
        "cuda": toolkit,
        "cudnn": dict.fromkeys(["libcudnn8", "libcudnn8-dev"], "8.0.2.39-1+cuda11.0"),
        "nvidia_driver": {f"{name}-470": "470.256.02-0ubuntu1" for name in driver},
    }
    settings = {"cuda": "11.0", "cudnn": "8.0.2", "nvidia_driver": "470"}
    entry = {"os": "ubuntu20.04", "gpus": ["10de:20b0"], "settings": settings, "packages": packages}
    (tmp_path / "gpu.lock").write_text(yaml.safe_dump({"format": 1, "hosts": {"a": entry}}))

    data = api.export("cloud-init", lock=tmp_path / "gpu.lock").data

    assert len(data) <= 16_384
    assert "libnvjpeg-dev-11-0=11.2.98-1" in script_in(data)


def test_every_code_that_a_script_can_report_is_described():
    scripts = "".join(api.export("script", **REQUESTS[index]).data.decode() for index in (2, 7))

    reported = set(re.findall(r"(?:\bfail|^ *step .* '') ([a-z]+-[a-z-]+)", scripts, re.M))

    assert len(reported) > 12
    assert reported <= codes().keys()
