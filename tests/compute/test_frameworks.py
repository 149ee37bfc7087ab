"""roles/venv/verify.py and train.py: on a host with real PyTorch, and on reports that only GPUs can give."""

import json
import math
import os
import runpy
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from gpuprov.core.resources import ROLES
from gpuprov.vendors.stack import Gpu, Stack, Venv, Wheels
from gpuprov.verify import fixtures
from tests.compute import cpu_gpu, prepare
from tests.lab import cache, checkout

ROLE = runpy.run_path(str(ROLES / "venv" / "verify.py"))
VENV = "/opt/my venv"
GOOD = [0.4155, 0.2, 0.1279]

# Python imports this at start-up. From the fifth step on, one element of every product is spoilt.
SPOIL = """
import itertools, torch
calls, right = itertools.count(1), torch.Tensor.__matmul__
def spoilt(left, other):
    error = torch.zeros(32, 8)
    error[3, 3] = float("nan") if next(calls) >= 5 else 0
    return right(left, other) + error
torch.Tensor.__matmul__ = spoilt
"""


def outcomes(where, login, *vendors, frameworks=("torch",)):
    """Each framework's message from the check for `where`; None for a pass."""
    found = {}

    def check_each(name, function):
        try:
            found[name] = function()
        except (AssertionError, pytest.skip.Exception) as error:
            found[name] = f"{'' if isinstance(error, AssertionError) else 'skipped: '}{error}"

    stack = Stack(
        gpus=tuple(Gpu(vendor=vendor, name="card", target="", pci_id="") for vendor in vendors),
        venv=Venv(
            path=VENV, python="", wheels=tuple(Wheels(framework=name, requirements=()) for name in frameworks)
        ),
    )
    ready = {"gpus_ready": None} if where == "every_gpu" else {}
    check = ROLE[f"test_framework_trains_on_{where}"]
    check(login=login, stack=stack, user="ops", check_each=check_each, **ready)
    return found


@pytest.fixture(scope="module")
def packages():
    try:
        return prepare.torch()
    except prepare.NotPreparedError as error:
        if os.environ.get("CI"):
            raise
        pytest.skip(f"no CPU build of PyTorch: {error}")


@pytest.fixture(scope="module")
def torch_host(module_lab, packages):
    host = module_lab.host("ubuntu22.04")
    host.machine.mounts.append((packages, "/opt/torch", "bind,ro"))
    host.reboot()
    python = f'#!/bin/sh\nOMP_NUM_THREADS=1 PYTHONPATH=/opt/torch:$EXTRA exec {checkout.PYTHON} "$@"\n'
    host.write(f"{VENV}/bin/python", python, mode=0o755)
    host.write("/opt/spoil/sitecustomize.py", SPOIL)
    host.run("echo 'raise SystemExit(9)' >torch.py", user=host.user)
    host.run("useradd -m unlucky && echo 'export EXTRA=/opt/spoil' >~unlucky/.profile")
    return host


def on(host, user):
    def run(command):
        result = host.run(command, check=False)
        return SimpleNamespace(
            rc=result.code, stdout_bytes=result.stdout.encode(), stderr_bytes=result.stderr.encode()
        )

    return fixtures.login(SimpleNamespace(run=run, backend=None), SimpleNamespace(ordinary_user=user))


def test_real_pytorch_trains_and_a_missing_framework_fails(torch_host):
    found = outcomes("the_cpu", on(torch_host, torch_host.user), frameworks=("torch", "mxnet"))
    assert found["torch"] is None
    assert found["mxnet"].startswith("mxnet does not start for ops: exit status 1")
    assert found["mxnet"].endswith("No module named 'mxnet'")


def test_a_nan_in_real_pytorch_is_found_at_its_step(torch_host):
    found = outcomes("the_cpu", on(torch_host, "unlucky"))
    assert found == {"torch": "torch: CPU: the loss is NaN at step 5 of 20"}


def test_a_cpu_build_fails_on_a_host_with_a_gpu(torch_host):
    found = outcomes("every_gpu", on(torch_host, torch_host.user), "amd")
    assert found == {"torch": "torch 2.13.0+cpu is built for the CPU only"}


def test_the_cpu_gpus_and_so_the_references_agree_with_pytorch(packages):
    library = cpu_gpu.toolkit("rocm") / "lib" / "librocblas.so"
    script = Path(__file__).with_name("against_pytorch.py")
    environment = {"PYTHONPATH": packages, "OMP_NUM_THREADS": "1"}
    assert cache.run(sys.executable, script, library, env=environment) == b"they agree\n"


def reporting(*reports, status=0, said=""):
    output = "".join(f"\n@@train {json.dumps(report)}noise\n" for report in reports) + said
    return lambda command, seconds: fixtures.Output(status, output, "")


def sees(count, vendor="amd"):
    return {"version": "2.4", "vendor": vendor, "gpus": list(range(count))}


@pytest.mark.parametrize(
    ("second", "message"),
    [
        ({"losses": GOOD}, None),
        ({"losses": [0.4155, math.inf, 0.1279]}, "the loss is inf at step 2 of 3"),
        (
            {"losses": [0.4155, 0.4155]},
            "the loss went from 0.4155 to 0.4155; it should fall to 0.1279",
        ),
        ({"losses": [0.4155, 0.0]}, "the loss went from 0.4155 to 0; it should fall to 0.1279"),
        (
            {"error": "RuntimeError: HIP error:\n invalid function"},
            "RuntimeError: HIP error: invalid function",
        ),
    ],
)
def test_each_gpu_is_judged_by_itself(second, message):
    run = reporting(sees(2), {"gpu": 0, "losses": GOOD}, {"gpu": 1, **second})
    assert outcomes("every_gpu", run, "amd", "nvidia", "amd") == {
        "torch": message and f"torch 2.4: GPU 1: {message}"
    }


@pytest.mark.parametrize(
    ("run", "message"),
    [
        (reporting(sees(0)), "torch 2.4 sees 0 of 1 GPUs as ops"),
        (reporting(sees(0, "nvidia")), "torch 2.4 is built for NVIDIA GPUs, and the host has none"),
        (reporting(sees(1), status=124), "torch 2.4: GPU 0: the training did not finish; no end after 420 s"),
        (
            reporting(sees(1), {"gpu": 0, "losses": GOOD}, status=134, said="Aborted"),
            "torch 2.4: exit status 134 / Aborted",
        ),
        (reporting(), "torch does not start for ops: exit status 0"),
    ],
)
def test_what_keeps_a_gpu_from_training_fails(run, message):
    assert outcomes("every_gpu", run, "amd") == {"torch": message}


def test_a_build_that_needs_the_driver_is_skipped_only_where_there_is_no_gpu():
    run = reporting(status=1, said="OSError: libcuda.so.1: cannot open shared object file\nsee\nthe\nguide")
    assert outcomes("the_cpu", run)["torch"].startswith("skipped: ")
    assert outcomes("the_cpu", run, "nvidia")["torch"].startswith("torch does not start")
