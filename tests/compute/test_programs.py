"""The C programs, built with the roles' own flags against the vendors' headers, and run on this machine."""

import functools
import subprocess

import pytest

from gpuprov.core.resources import ROLES
from gpuprov.vendors.stack import Toolkit
from gpuprov.verify.compute_script import HARNESS, build_arguments, load_recipe
from tests.compute import cpu_gpu
from tests.lab.cache import cached, digest, run

STRICT = ["-Wall", "-Wextra", "-Werror"]
WORK = [(operation, precision) for operation in cpu_gpu.CALLS_PER_RUN for precision in ("fp32", "fp16")]


def compile_command(compiler, role, program):
    toolkit = Toolkit(release=cpu_gpu.RELEASES[role], home=str(cpu_gpu.toolkit(role)))
    recipe = load_recipe(ROLES / role / "compute", toolkit)
    paths = {file.name: file for directory in (HARNESS, recipe.directory) for file in directory.iterdir()}
    arguments = [paths.get(word, word) for word in build_arguments(recipe, program)]
    return [compiler, *STRICT, f"-I{HARNESS}", "-isystem", f"{recipe.home}/include", *arguments]


@functools.cache
def built(role, program):
    command = compile_command("gcc", role, program)
    key = digest(HARNESS, ROLES / role / "compute", str(command))
    return cached(f"{role}-{program}", key, lambda target: run(*command, "-o", target / program)) / program


def reports(role, operation, precision, runs, *, gpu=1, **variables):
    program = built(role, "gemm" if operation == "product" else "batchnorm")
    environment = {"LD_LIBRARY_PATH": cpu_gpu.toolkit(role) / "lib", "CPU_GPU_SLOTS": "a b"}
    done = subprocess.run(
        ["/bin/sh", "-c", '"$@" 3>&1', "sh", program, str(gpu), operation, precision, str(len(runs))],
        env=environment | cpu_gpu.fault(1, operation, precision, runs) | variables,
        capture_output=True,
        text=True,
        check=False,
    )
    return [line.strip() for line in done.stdout.splitlines()]


@pytest.mark.parametrize(("operation", "precision"), WORK)
def test_each_kind_of_fault_in_a_single_element_is_told_apart(operation, precision):
    *runs, last = reports("rocm", operation, precision, ".niwu.")
    assert [line.split()[1] for line in runs] == ["right", "nan", "inf", "wrong", "wrong", "right"]
    assert last == "done"


@pytest.mark.parametrize(("operation", "precision"), WORK)
def test_cuda_passes_a_right_run_and_fails_a_slightly_wrong_one(operation, precision):
    right, wrong, last = reports("cuda", operation, precision, ".w")
    assert (right, wrong.split()[:2], last) == ("run right", ["run", "wrong"], "done")


@pytest.mark.parametrize(("operation", "name"), [("forward", "inverse deviation"), ("backward", "dscale")])
def test_results_per_channel_are_checked_too(operation, name):
    line, _ = reports("rocm", operation, "fp16", "p")
    assert line.startswith("run wrong element 0 of")
    assert name in line


def test_inputs_differ_between_runs_and_repeat_between_processes():
    first = reports("rocm", "product", "fp32", "nn")
    assert first[0].startswith("run nan element 8414 of the 255x33x17 TT product is nan, not ")
    assert first[0] != first[1]
    assert first == reports("rocm", "product", "fp32", "nn")


@pytest.mark.parametrize(
    ("role", "operation", "message"),
    [
        ("rocm", "product", "rocblas_gemm_ex failed: rocblas_status_internal_error"),
        ("rocm", "backward", "miopenBatchNormalizationBackward failed: miopenStatusBadParm"),
        ("cuda", "product", "cublasGemmEx failed: CUBLAS_STATUS_EXECUTION_FAILED"),
        ("cuda", "forward", "cudnnBatchNormalizationForwardTraining failed: CUDNN_STATUS_BAD_PARAM"),
    ],
)
def test_a_failed_call_is_named(role, operation, message):
    assert reports(role, operation, "fp16", ".e.") == ["run right", f"error {message}"]


@pytest.mark.parametrize(("role", "call"), [("rocm", "hipSetDevice"), ("cuda", "cudaSetDevice")])
def test_a_gpu_that_has_gone_is_an_error(role, call):
    [line] = reports(role, "product", "fp32", ".", gpu=2)
    assert line.startswith(f"error {call} failed: ")


def test_kepler_skips_only_the_fp16_product():
    on_kepler = functools.partial(reports, "cuda", runs=".", CPU_GPU_KEPLER="1")
    assert on_kepler("product", "fp16") == ["skip cuBLAS multiplies in fp16 only from compute capability 5.0"]
    assert on_kepler("product", "fp32") == on_kepler("forward", "fp16") == ["run right", "done"]


@pytest.mark.parametrize("role", cpu_gpu.LIBRARIES)
def test_the_batch_norm_is_also_cpp(role, tmp_path):
    """g++ is the way out when a vendor's header stops being C."""
    run(*compile_command("g++", role, "batchnorm"), "-O0", "-o", tmp_path / "program")
    assert (tmp_path / "program").exists()
