"""Bad input is exit 2 with a message that names the cause, and no host is contacted."""

import json
import os
import re
import socket
import subprocess
import sys

import pytest

from gpuprov import __version__
from gpuprov.cli import main


@pytest.fixture
def gpuprov(tmp_path, monkeypatch, capsys):
    """The command in this process, with an inventory whose one host would notice a connection."""
    with socket.create_server(("127.0.0.1", 0)) as host:
        host.setblocking(False)
        (tmp_path / "lab.ini").write_text(
            f"gpu01 ansible_host=127.0.0.1 ansible_port={host.getsockname()[1]}\n"
        )
        (tmp_path / "broken.yml").write_text("all:\n  hosts:\n\tgpu01:\n")
        monkeypatch.chdir(tmp_path)
        monkeypatch.setattr(main.signal, "signal", lambda *_: None)

        def run(line):
            monkeypatch.setattr(sys, "argv", ["gpuprov", *line.split()])
            with pytest.raises(SystemExit) as ended:
                main.main()
            with pytest.raises(BlockingIOError):
                host.accept()
            return ended.value.code, *capsys.readouterr()

        yield run


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("apply -i lab.ini --rocm 6.l", "--rocm: '6.l' is not a version"),
        ("apply -i lab.ini --rocm 6.9", "--rocm: there is no ROCm 6.9"),
        ("apply -i lab.ini --cuda 12.7", "there is no CUDA 12.7"),
        ("apply -i lab.ini", "nothing is asked for"),
        ("apply -i lab.ini --cuda 12.2 --profile runtme", "Did you mean runtime"),
        ("rollback -i lab.ini --profile runtime", "--profile: "),
        ("apply -i broken.yml --rocm 6.1", "broken.yml:3"),
        ("apply -i gone.yml --rocm 6.1", "gone.yml"),
        ("apply -i lab.ini --local --rocm 6.1", "--local"),
        ("apply -i lab.ini --limit gpu02 --rocm 6.1", "gpu02"),
        ("apply -i lab.ini --rocm 6.1 --allow gpu-bussy", "Did you mean gpu-busy"),
        ("apply -i lab.ini --rocm 6.1 --roles nccll", "Did you mean nccl"),
        ("apply -i lab.ini --rocm 6.1 --wait soon", "--wait: 'soon' is not a duration"),
        ("apply -i lab.ini --rocm 6.1 --timeout 0", "--timeout"),
        ("apply -i lab.ini --rocm 6.1 --serial half", "--serial"),
        ("apply -i lab.ini --rocm 6.1 --trusted-keys 1A693C5C", "full fingerprint"),
        ("apply -i lab.ini --rocm 6.1 --proxy http://me:secret@proxy:port", "numeric port"),
        ("apply -i lab.ini --lock lab.ini", "not a gpuprov lock"),
        ("rollback -i lab.ini --rocm 6.1", "--rocm: rollback goes back to what each host had"),
        ("rollback -i lab.ini --nvidia-driver auto", "can only be keep"),
        ("remove rocm -i lab.ini --rocm 5.7", "--rocm: remove takes off the whole stack"),
        ("remove cuda -i lab.ini --venv /ml", "--venv: remove takes off"),
        ("apply -i lab.ini --rocm 6.1 --allow nope", "--allow: there is no finding code"),
        ("plan -i lab.ini --rocm 6.1 --roles-path role", "--roles-path: the roles path 'role' is not"),
        ("plan -i lab.ini --framework pytorch>=2.4", "'pytorch>=2.4' is not a framework"),
        ("plan -i lab.ini --framework torch==2.4.1+cu121", "leave +cu121 out"),
        ("inventory -i 127.0.0.1:2299,127.0.0.1:2201,", "127.0.0.1 is listed with two ports"),
        ("inventory -i lab.ini --private-key gone", "--private-key"),
        ("explain rx580", "pass --gpu rx580"),
        ("explain --gpu 67df", "Did you mean 1002:67df?"),
        ("verify -i lab.ini --repeat 5", "goes with --compute"),
        ("verify -i lab.ini --junit gone/report.xml", "cannot be written"),
        ("lock -i lab.ini -o gone/gpu.lock", "cannot be written"),
        ("remove opencl -i lab.ini", "opencl"),
        ("aply -i lab.ini", "Did you mean apply"),
        ("apply --rocn 6.1", "--rocn"),
    ],
)
def test_bad_input(gpuprov, line, said):
    code, stdout, stderr = gpuprov(line)
    assert (code, stdout) == (2, "")
    assert said in stderr
    assert "secret" not in stderr

    code, stdout, _ = gpuprov(f"{line} --json")
    document = json.loads(stdout)
    assert (code, document["schema"], sorted(document)) == (2, 1, ["error", "schema"])
    assert said in document["error"]


@pytest.mark.parametrize(
    ("line", "file"),
    [
        ("lock -i lab.ini -o link", "lab.ini"),
        ("lock -o lab.ini", "lab.ini"),
        ("lock -i hosts -o hosts/lab.ini", "hosts/lab.ini"),
        ("verify -i lab.ini --junit ./lab.ini", "lab.ini"),
        ("apply -i lab.ini --rocm 6.1 --catalog own.yml --junit own.yml", "own.yml"),
        ("export script -i lab.ini --os 20.04 --rocm 6.1 -o lab.ini", "lab.ini"),
        ("export script --lock own.yml -o own.yml", "own.yml"),
        ("export cloud-init --os 20.04 --rocm 6.1 --merge own.yml -o own.yml", "own.yml"),
    ],
)
def test_an_output_never_replaces_an_input(gpuprov, tmp_path, monkeypatch, line, file):
    monkeypatch.setenv("ANSIBLE_INVENTORY", "lab.ini")
    (tmp_path / "own.yml").write_text("rocm: {}\n")
    (tmp_path / "link").symlink_to("lab.ini")
    (tmp_path / "hosts").mkdir()
    (tmp_path / "hosts/lab.ini").write_text((tmp_path / "lab.ini").read_text())
    before = (tmp_path / file).read_text()

    code, _, stderr = gpuprov(line)

    assert (code, (tmp_path / file).read_text()) == (2, before)
    assert "is an input of this command" in stderr


@pytest.mark.parametrize(
    ("line", "code", "said"),
    [
        ("explain --gpu a100 --os 22.04 --cuda 13.4", 0, "is published for Ubuntu 22.04 is unconfirmed"),
        ("explain --gpu a100 --os 22.04 --cuda 13.4", 0, "unproven Driver 615"),
        ("explain --gpu a100,t4", 0, "A100 (sm_80), T4 (sm_75)"),
        ("explain --gpu a100 --rocm 6.1", 1, "the A100 takes --cuda"),
        ("export script --os 20.04 --rocm 6.1 --check nope", 3, "nope does not exist"),
    ],
)
def test_offline_answers(gpuprov, line, code, said):
    ended, *streams = gpuprov(line)
    assert ended == code
    assert said in " ".join("".join(streams).split())


def test_the_login_flags_lie_between_the_inventory_and_ansible_cfg(gpuprov, tmp_path):
    (tmp_path / "ansible.cfg").write_text("[defaults]\nremote_user = cfg\nprivate_key_file = cfg.key\n")
    (tmp_path / "two.ini").write_text("a\nb ansible_user=own ansible_private_key_file=own.key\n")
    (tmp_path / "flag.key").touch()

    words = " ".join(gpuprov("inventory -i two.ini -u ann --private-key flag.key")[1].split())

    assert words == "a user ann key flag.key b user own key own.key 2 hosts"


def test_inventory_lines_up_origins_and_warns_of_an_unknown_release(gpuprov, tmp_path):
    (tmp_path / "a.ini").write_text("a gpuprov_rocm=6.9 gpuprov_users=ann,bob,carol,dave\n")

    code, stdout, stderr = gpuprov("inventory -i a.ini")

    assert (code, [line.index("a.ini") for line in stdout.splitlines()[1:3]]) == (0, [39, 39])
    assert "warning: a.ini:1: there is no ROCm 6.9" in stderr


def test_an_ascii_terminal_gets_escapes(tmp_path):
    (tmp_path / "a.ini").write_text("a ansible_user=Zoë\n")
    command = [sys.executable, "-m", "gpuprov", "inventory", "-i", tmp_path / "a.ini"]

    assert b"Zo\\xeb" in subprocess.check_output(command, env=os.environ | {"PYTHONIOENCODING": "ascii"})


def test_the_version(gpuprov):
    assert gpuprov("--version")[:2] == (0, f"gpuprov {__version__}\n")


@pytest.mark.parametrize("line", ["--help", "apply --help", "explain --gpu rx580 --os ubuntu20.04"])
def test_offline_commands_load_no_ssh_library(line):
    command = [sys.executable, "-X", "importtime", "-m", "gpuprov", *line.split()]
    imported = subprocess.run(command, capture_output=True, text=True, check=True).stderr

    assert "gpuprov.cli.main" in imported
    assert not [name for name in ("paramiko", "cryptography") if name in imported]


@pytest.mark.parametrize(("words", "offered"), [("gpuprov ap", "apply"), ("gpuprov plan --roc", "--rocm")])
def test_shell_completion(words, offered):
    asked = {"_GPUPROV_COMPLETE": "bash_complete", "COMP_WORDS": words, "COMP_CWORD": str(words.count(" "))}
    command = [sys.executable, "-m", "gpuprov"]

    assert subprocess.check_output(command, env=os.environ | asked, text=True) == f"plain,{offered}\n"


def test_of_two_releases_the_last_counts_with_a_warning(gpuprov):
    code, out, err = gpuprov("explain --os ubuntu22.04 --gpu a100 --cuda 12.2 --cuda 11.8 --json")

    assert code == 0
    assert '"cuda": "11.8"' in out
    assert err.startswith("warning: --cuda is given more than once, and only the last counts")
    assert err.endswith("write --cuda 12.2,11.8\n")


def test_help_puts_each_option_once_under_a_heading(gpuprov):
    out = gpuprov("apply --help")[1]
    sections = dict(re.findall(r"^(\w[\w ]+):\n((?:  .*\n)+)", out, re.M))

    assert re.findall(r"--[\w-]+", sections["Options"]) == ["--check", "--help"]
    assert "--rocm " in sections["The stack"]
    assert "--serial " in sections["Rollout"]
    for option in main.gpuprov.get_command(None, "apply").params:
        assert len(re.findall(rf"^  (?:-\w, )?{option.opts[0]}[ ,\n]", out, re.M)) == 1, option


def test_help_begins_with_a_commands_own_options_and_leaves_out_those_without_effect(gpuprov):
    out = gpuprov("adopt --help")[1]

    assert out.index("--output") < out.index("--inventory")
    assert "--reboot" not in out
