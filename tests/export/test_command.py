import functools
import gzip
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from click.testing import CliRunner

from gpuprov.cli.export import command
from gpuprov.core.errors import InputError

ROCM = ("--os", "ubuntu20.04", "--gpu", "mi210", "--rocm", "6.1")


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def export(*arguments):
    result = CliRunner().invoke(command, arguments, standalone_mode=False, catch_exceptions=False)
    return result.return_value, result.stdout


def said(*arguments):
    return CliRunner().invoke(command, arguments, standalone_mode=False, catch_exceptions=False).stderr


def write_lock(**hosts):
    entries = {
        name: {
            "os": system,
            "gpus": ["1002:740f"],
            "settings": {"rocm": "6.1"},
            "packages": {"rocm": {"rocm-dev": "6.1.0-7"}},
        }
        for name, system in hosts.items()
    }
    Path("gpu.lock").write_text(yaml.safe_dump({"format": 1, "hosts": entries}))


@pytest.mark.parametrize("kind", ["cloud-init", "script", "dockerfile"])
def test_cuda_10_2_on_an_a100_is_refused(kind):
    code, out = export(kind, "--os", "ubuntu18.04", "--gpu", "a100", "--cuda", "10.2", "-o", "out", "--json")

    assert code == 1
    assert any(
        "A100" in each["message"] for each in json.loads(out)["findings"] if each["severity"] == "blocker"
    )
    assert not Path("out").exists()


def test_a_blocker_can_be_allowed():
    request = ("script", "--os", "ubuntu20.04", "--gpu", "rx580", "--rocm", "3.8", "--json")
    codes = [
        each["code"] for each in json.loads(export(*request)[1])["findings"] if each["severity"] == "blocker"
    ]

    code, out = export(*request, "--allow", ",".join(codes))

    assert codes
    assert code == 0
    assert json.loads(out)["text"].startswith("#!/bin/sh\n# Made by gpuprov for Ubuntu 20.04 with RX 580.")


def test_check_tells_whether_a_file_is_in_step():
    assert export("script", *ROCM, "--check", "gpu.sh")[0] == 3
    assert export("script", *ROCM, "-o", "gpu.sh") == (0, "")
    assert os.access("gpu.sh", os.X_OK)
    assert export("script", *ROCM, "--check", "gpu.sh") == (0, "")
    assert export("script", *ROCM, "--users", "ada", "--check", "gpu.sh")[0] == 3


@pytest.mark.parametrize("form", [(), ("--gzip",)])
def test_check_reads_user_data_that_another_zlib_compressed(monkeypatch, form):
    with monkeypatch.context() as other:
        other.setattr(gzip, "compress", functools.partial(gzip.compress, compresslevel=4))
        export("cloud-init", *ROCM, *form, "-o", "theirs")
    export("cloud-init", *ROCM, *form, "-o", "ours")

    assert Path("theirs").read_bytes() != Path("ours").read_bytes()
    assert export("cloud-init", *ROCM, *form, "--check", "theirs")[0] == 0
    assert export("cloud-init", *ROCM, *form, "--users", "ada", "--check", "theirs")[0] == 3


def test_the_bytes_do_not_depend_on_the_process():
    other = subprocess.run(
        [sys.executable, "-m", "gpuprov", "export", "script", *ROCM],
        env=os.environ | {"PYTHONHASHSEED": "1"},
        cwd=Path(__file__).parents[2],
        capture_output=True,
        text=True,
    )

    assert other.stdout == export("script", *ROCM)[1]


def test_settings_come_from_an_inventory_and_flags_win():
    Path("lab.ini").write_text("a gpuprov_rocm=6.0 gpuprov_users=ada\nb gpuprov_rocm=5.7.1\n")

    assert export("script", *ROCM, "-i", "lab.ini", "-l", "a") == export("script", *ROCM, "--users", "ada")
    with pytest.raises(InputError, match="2 match"):
        export("script", *ROCM, "-i", "lab.ini")


def test_a_lock_gives_the_system_the_gpu_and_the_image():
    write_lock(a="ubi9", b="ubuntu20.04")

    assert "for UBI 9 with MI210" in export("script", "--lock", "gpu.lock", "-l", "a")[1]
    assert (
        "\nFROM docker.io/library/ubuntu:20.04\n" in export("dockerfile", "--lock", "gpu.lock", "-l", "b")[1]
    )
    assert "lock-mismatch" in export("script", "--lock", "gpu.lock", "--os", "ubuntu18.04", "--json")[1]
    with pytest.raises(InputError, match="its hosts differ"):
        export("script", "--lock", "gpu.lock")


def test_a_dockerfile_has_no_driver_and_no_here_document():
    text = export("dockerfile", "--os", "ubuntu20.04", "--gpu", "a100", "--cuda", "11.2", "--cudnn", "none")[
        1
    ]

    assert "nvidia_driver" not in text
    assert "<<" not in text
    assert '\nENV CUDNN_VERSION=""\n' in text
    assert text.index("ca-certificates") < text.index("https://")


@pytest.mark.parametrize(
    ("task", "flags"),
    [
        ("file: {path: /a, content: a}", ("--amd-mirror", "http://me:hunter2@mirror.example")),
        ("file: {path: /a, content: a}", ("--proxy", "http://hunter2@proxy.example")),
        ("{file: {path: /a, content: hunter2}, no_log: true}", ()),
        ("file: {path: /a, content: 'https://me:hunter2@site.example/'}", ()),
        ("file: {path: /a, content: '{{ token }}'}", ("-i", "lab.yml")),
    ],
)
def test_secrets_are_refused(task, flags):
    Path("roles/own/tasks").mkdir(parents=True)
    Path("roles/own/tasks/main.yml").write_text(f"- {task}")
    Path("lab.yml").write_text("all: {hosts: {a: {token: !vault '$ANSIBLE_VAULT;1.1;AES256 00'}}}")

    with pytest.raises(InputError, match="holds no secrets") as error:
        export("script", *ROCM, "--roles", "own", "--roles-path", str(Path("roles").resolve()), *flags)

    assert "hunter2" not in str(error.value)


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (("script", "--rocm", "6.1"), "--os: say which system"),
        (("script", "--os", "ubi9"), "nothing is asked for"),
        (("dockerfile", *ROCM, "--base", "a\nRUN b"), "not the name of an image"),
        (("cloud-init", *ROCM, "--merge", "own", "-o", "own"), "would replace"),
        (("cloud-init", *ROCM, "--max-bytes", "100"), "past the limit of 100"),
    ],
)
def test_bad_input_is_named(arguments, said):
    with pytest.raises(InputError, match=said):
        export(*arguments)


@pytest.mark.parametrize("major", ["9", "10"])
def test_epel_is_named_for_the_systems_own_release(major):
    request = ("--os", f"rhel{major}", "--gpu", "mi210", "--rocm", "7.2", "--amd-driver", "dkms")

    assert f"epel-release-latest-{major}.noarch.rpm" in said("script", *request)


def test_compressed_user_data_comes_with_the_way_to_read_it():
    assert "`export script`" in said("cloud-init", *ROCM, "-o", "small")
    assert "`export script`" not in said("cloud-init", *ROCM, "--max-bytes", "99999", "-o", "clear")


@pytest.mark.parametrize("module", ["service", "ansible.builtin.service"])
def test_a_dockerfile_restarts_no_service(module):
    files = {
        "tasks": "- {copy: {dest: /etc/motd, content: hello}, notify: Restart}",
        "handlers": f"- {{name: Restart, {module}: {{name: ssh, state: restarted}}}}",
    }
    for folder, text in files.items():
        Path("roles/site", folder).mkdir(parents=True)
        Path("roles/site", folder, "main.yml").write_text(text)

    code, text = export("dockerfile", "--os", "ubuntu20.04", "--roles", "site", "--roles-path", "roles")

    assert code == 0 and "/etc/motd" in text
    assert "systemctl" not in text
