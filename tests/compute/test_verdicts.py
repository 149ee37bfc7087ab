"""From a host's output to checks, for output that is hard to provoke on a host."""

import pytest

from gpuprov.core.errors import InputError
from gpuprov.transport.shell import Completed
from gpuprov.vendors.stack import Gpu, Stack, Toolkit
from gpuprov.verify.check import Check
from gpuprov.verify.compute import compute_checks
from gpuprov.verify.compute_gpus import Match, match_gpus
from gpuprov.verify.compute_output import judge, read_transcript

RIGHT, DONE = "result run right", "result done"


def printed(*lines):
    return Completed(0, "".join(f"noise\n@@compute {line}\n" for line in lines).encode())


def verdict(*lines, repeat):
    [execution] = read_transcript(printed("begin", *lines)).executions
    return judge("name", 1, execution, repeat=repeat, limit=300)


def gpu(slot, vendor="amd"):
    return Gpu(vendor=vendor, name="card", target="", pci_id="", slot=slot)


class Scripted:
    def __init__(self, *answers):
        self.answers = list(answers)

    def run(self, script):
        return self.answers.pop(0)


def test_faults_are_counted_by_kind():
    kinds = ["right"] * 3 + ["wrong"] * 3 + ["nan"] * 12 + ["inf"] * 2
    check = verdict(*(f"result run {kind} it is off" for kind in kinds), DONE, "end 0", repeat=20)
    detail = "GPU 1: wrong in 17 of 20 runs (12 NaN, 2 inf, 3 wrong values); in run 4, it is off"
    assert check == Check("name", "failed", detail)


def test_one_bad_run_among_many_fails():
    check = verdict("result run inf x", *[RIGHT] * 999, DONE, "end 0", repeat=1000)
    assert check == Check("name", "failed", "GPU 1: wrong in 1 of 1000 runs (1 inf); in run 1, x")


@pytest.mark.parametrize(
    ("lines", "detail"),
    [
        ([RIGHT, DONE, "end 0"], "reported 1 of 2 runs"),
        ([DONE, "end 0"], "reported 0 of 2 runs"),
        ([RIGHT, RIGHT, "end 0"], "after 2 of 2 runs, ended early with status 0"),
        ([RIGHT, RIGHT, DONE], "after 2 of 2 runs, was cut short"),
        ([RIGHT, RIGHT, DONE, "end 139"], "after 2 of 2 runs, crashed with SIGSEGV"),
        ([RIGHT, "result skip no fp16", "end 0"], "reported 1 of 2 runs"),
        (["result error hipMalloc failed", "log out of memory", "end 1"], "hipMalloc failed (out of memory)"),
    ],
)
def test_anything_short_of_every_run_and_a_clean_end_fails(lines, detail):
    assert verdict(*lines, repeat=2) == Check("name", "failed", f"GPU 1: {detail}")


def test_a_skip_carries_its_reason():
    assert verdict("result skip no fp16", "end 0", repeat=2) == Check("name", "skipped", "GPU 1: no fp16")


def test_work_that_the_host_never_reported_fails():
    whole = ("begin", RIGHT, DONE, "end 0")
    shell = Scripted(printed("begin", "result gpu 0000:03:00.0", DONE, "end 0"), printed(*whole), printed())
    stack = Stack(gpus=(gpu("0000:03:00.0"),), roles=("rocm",)).with_components(rocm=Toolkit())
    results = [check.result for check in compute_checks(shell, stack, user="ops", repeat=1)]
    assert results == ["passed", "passed"] + ["failed"] * 5


@pytest.mark.parametrize(
    ("stack", "detail"),
    [
        (Stack(roles=("venv",)), "nothing to compute with: the request names no GPU toolkit"),
        (
            Stack(gpus=(gpu("", "nvidia"),), roles=("rocm",)).with_components(rocm=Toolkit()),
            "the host has no AMD GPU",
        ),
    ],
)
def test_having_nothing_to_run_is_a_failure(stack, detail):
    [check] = compute_checks(Scripted(), stack, user="ops", repeat=1)
    assert (check.result, check.detail) == ("failed", detail)


def test_no_runs_is_bad_input():
    with pytest.raises(InputError, match="--repeat: must be at least 1, not 0"):
        compute_checks(Scripted(), Stack(), user="ops", repeat=0)


@pytest.mark.parametrize(
    ("expected", "seen", "missing", "foreign"),
    [
        pytest.param(["0000:3b:00.0"], ["00000000:3B:00.0"], [], [], id="spelling"),
        pytest.param(["0000:03:00.0"], ["0000:0e:00.0", "0000:03:00.0"], [], [0], id="integrated graphics"),
        pytest.param(["0000:03:00.0"], ["0000:0e:00.0"], [0], [0], id="integrated graphics for a lost card"),
        pytest.param(["0000:05:00.0"], ["0000:05:00.0", "0000:05:00.1"], [], [], id="partitions"),
        pytest.param(
            ["0000:05:00.0", "0000:06:00.0"], ["0000:05:00.0", "0000:05:00.1"], [1], [], id="lost card"
        ),
        pytest.param(["0001:00:00.0", "0002:00:00.0"], ["0002:00:00.0"], [0], [], id="one card per domain"),
        pytest.param(["0001:00:00.0", "0002:00:00.0"], ["0000:00:00.0"] * 2, [], [], id="domain unknown"),
        pytest.param(["", ""], ["0000:03:00.0"], [1], [], id="stated without slots"),
    ],
)
def test_gpus_are_matched_by_slot(expected, seen, missing, foreign):
    gpus = [gpu(slot) for slot in expected]
    assert match_gpus(gpus, seen) == Match(tuple(gpus[index] for index in missing), tuple(foreign))
