"""What holds for the text of every export, without a host."""

import re
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from gpuprov import api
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
]
every_request = pytest.mark.parametrize("request_", REQUESTS, ids=lambda each: "-".join(each.values()))


def script_in(user_data):
    return content_of(yaml.safe_load(user_data)["write_files"][0])


@every_request
def test_user_data_fits_ec2_with_room_to_spare(request_):
    data = api.export("cloud-init", **request_).data

    assert len(data) <= 15_360
    assert script_in(data) == script_in(api.export("cloud-init", **request_, max_bytes=65_535).data)


def test_the_scripts_pass_shellcheck_and_suit_dash_0_5_8(tmp_path):
    unusual = {"allow": "gpu-mismatch,repository-disabled", "proxy": "http://proxy.example:3128"}
    scripts = [
        script_in(api.export("cloud-init", **REQUESTS[6]).data),
        script_in(
            api.export("cloud-init", **REQUESTS[4], framework="torch", venv="/opt/env", max_bytes=65_535).data
        ),
        api.export("script", **REQUESTS[2], **unusual, reboot=True).data.decode(),
        api.export("script", **REQUESTS[7], **unusual).data.decode(),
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
