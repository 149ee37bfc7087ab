import json
import os
import subprocess
import sys

import pytest


def explain(*arguments, python=()):
    command = [
        sys.executable,
        *python,
        "-c",
        "from gpuprov.cli.main import main; main()",
        "explain",
        *arguments,
    ]
    return subprocess.run(
        command, capture_output=True, text=True, env=os.environ | {"COLUMNS": "80"}, check=False
    )


def words(text):
    assert max(map(len, text.splitlines())) <= 80
    return " ".join(text.split())


def test_a_card_alone_gets_its_table_and_no_ssh_library_is_loaded():
    done = explain("--gpu", "RX 580", python=["-X", "importtime"])
    assert done.returncode == 0
    assert "ROCm 3.7 to 10.1 known broken from 3.7 its rocBLAS" in words(done.stdout)
    assert "rocm 3.5.1" in words(done.stdout)
    assert "gpuprov.catalog.load" in done.stderr and "paramiko" not in done.stderr


def test_a_stack_comes_with_reasons_evidence_and_alternatives():
    done = explain("--gpu", "a100", "--os", "ubuntu20.04", "--framework", "torch==2.4", "--python", "3.8")
    text = words(done.stdout)
    assert done.returncode == 0
    assert "cuda 12.4" in text and "torch==2.4.0+cu124" in text
    assert "PyTorch 2.4 is built for CUDA 12.4. [PyTorch's release matrix" in text
    assert "CUDA 11.8 supported" in text


def test_a_conflict_is_cut_down_to_its_smallest_set():
    done = explain("--gpu", "rtx3090", "--os", "ubuntu20.04", "--framework", "tensorflow==2.3", "--json")
    document = json.loads(done.stdout)
    (conflict,) = document["conflicts"]
    assert (done.returncode, document["stack"], len(conflict["demands"])) == (1, {}, 2)
    assert conflict["nearest"]["settings"] == {"cuda": "11.2", "framework": ["tensorflow==2.5"]}


@pytest.mark.parametrize(
    ("arguments", "hint"), [(["--gpu", "rx58"], "RX 580"), (["--kernel", "new"], "--kernel")]
)
def test_bad_input(arguments, hint):
    done = explain(*arguments)
    assert done.returncode == 2 and hint in done.stderr and "Traceback" not in done.stderr
