"""Each framework in the venv imports, sees the GPUs, and trains on every one of them."""

import json
import math
import shlex
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any


from gpuprov.checks import Stack
from gpuprov.checks import Output
import pytest

TRAIN = Path(__file__).parent / "files" / "train.py"
TIME_LIMIT = 420
LAST_LOSS = 0.12786
"""Where train.py's loss ends in every framework, down from 0.4155."""
TOLERANCE = 0.05
"""Relative. Wide enough for TF32, which frameworks use unasked on recent cards."""

_MARK = "@@train "
_TIMED_OUT = 124

Login = Callable[..., Output]
CheckEach = Callable[[str, Callable[[], None]], None]


def test_framework_trains_on_the_cpu(login: Login, stack: Stack, user: str, check_each: CheckEach) -> None:
    for framework in _frameworks(stack):
        check_each(framework, partial(_check_cpu, login, stack, user, framework))


def test_framework_trains_on_every_gpu(
    login: Login, stack: Stack, user: str, gpus_ready: None, check_each: CheckEach
) -> None:
    for framework in _frameworks(stack):
        check_each(framework, partial(_check_gpus, login, stack, user, framework))


def _frameworks(stack: Stack) -> list[str]:
    if stack.venv is None or not stack.venv.wheels:
        pytest.skip("the request names no framework")
    return list(dict.fromkeys(wheels.framework for wheels in stack.venv.wheels))


def _check_cpu(login: Login, stack: Stack, user: str, framework: str) -> None:
    reports, trouble = _train(login, stack, framework, gpus=0)
    if not reports and not stack.gpus and "libcuda.so.1" in trouble:
        pytest.skip(f"this build of {framework} loads only where NVIDIA's driver is installed")
    assert reports, f"{framework} does not start for {user}: {trouble}"
    _assert_trained(framework, reports, trouble)


def _check_gpus(login: Login, stack: Stack, user: str, framework: str) -> None:
    reports, trouble = _train(login, stack, framework, gpus=len(stack.gpus))
    assert reports, f"{framework} does not start for {user}: {trouble}"
    name = f"{framework} {reports[0]['version']}"
    vendor, seen = reports[0]["vendor"], len(reports[0]["gpus"])
    assert vendor, f"{name} is built for the CPU only"
    expected = sum(vendor in (gpu.vendor, "any") for gpu in stack.gpus)
    assert expected, f"{name} is built for {vendor.upper()} GPUs, and the host has none"
    assert seen >= expected, f"{name} sees {seen} of {expected} GPUs as {user}"
    _assert_trained(name, reports, trouble)


def _train(login: Login, stack: Stack, framework: str, *, gpus: int) -> tuple[list[dict[str, Any]], str]:
    """The reports of train.py, and a description of its failure if it failed."""
    assert stack.venv is not None
    python = [f"{stack.venv.path}/bin/python", "-c", TRAIN.read_text(encoding="utf-8"), framework, str(gpus)]
    # Python runs in /, since a torch.py in the home directory would be imported in the framework's place.
    result = login(f"cd / && exec {shlex.join(python)} </dev/null 2>&1", seconds=TIME_LIMIT)
    lines = [line.strip() for line in f"{result.stdout}\n{result.stderr}".split("\n") if line.strip()]
    reports = [_parse(line) for line in lines if line.startswith(_MARK)]
    if result.rc == 0 and reports:
        return reports, ""
    ending = f"no end after {TIME_LIMIT} s" if result.rc == _TIMED_OUT else f"exit status {result.rc}"
    said = [line[:300] for line in lines if not line.startswith(_MARK)]
    # TensorFlow puts paragraphs of advice after the cause.
    causes = [line for line in said if "cannot open shared object file" in line and "Error" in line]
    return reports, " / ".join([ending, *dict.fromkeys(causes[:1] + said[-2:])])


def _parse(line: str) -> dict[str, Any]:
    """A library's own output may follow on the same line."""
    return dict(json.JSONDecoder().raw_decode(line.removeprefix(_MARK))[0])


def _assert_trained(name: str, reports: list[dict[str, Any]], trouble: str) -> None:
    outcomes = {report["gpu"]: report for report in reports[1:]}
    problems = [
        f"{'CPU' if gpu is None else f'GPU {gpu}'}: {problem}"
        for gpu in reports[0]["gpus"]
        if (problem := _problem(outcomes.get(gpu)))
    ]
    problems += [trouble] if trouble else []
    assert not problems, f"{name}: {'; '.join(problems)}"


def _problem(outcome: dict[str, Any] | None) -> str:
    if outcome is None:
        return "the training did not finish"
    if "error" in outcome:
        return " ".join(outcome["error"].split())[:300]
    losses = outcome["losses"]
    for step, loss in enumerate(losses, 1):
        if not math.isfinite(loss):
            return f"the loss is {'NaN' if math.isnan(loss) else 'inf'} at step {step} of {len(losses)}"
    if not math.isclose(losses[-1], LAST_LOSS, rel_tol=TOLERANCE):
        return f"the loss went from {losses[0]:.4g} to {losses[-1]:.4g}; it should fall to {LAST_LOSS:.4g}"
    return ""
