"""The built-in roles on NVIDIA's real files, with Debian's real gcc. No host has a GPU or a real driver."""

import pytest

from gpuprov.core.resources import ROLES
from gpuprov.vendors.stack import Toolkit
from gpuprov.verify.compute_script import PROGRAMS, load_recipe, login_script
from tests.hosts.support import apply, as_user, run, trees
from tests.hosts.test_tools_work import CUINIT, NVCC, failure_of
from tests.lab import Package
from tests.lab.debian_archive import Archive
from tests.real import cuda_files

NO_DRIVER = "CUDA driver version is insufficient for CUDA runtime version"
COMPILERS = {"bullseye": ("build-essential",), "bookworm": ("build-essential", "gcc-11 g++-11")}


def add_real_compilers(host):
    suite = host.system.suite
    Archive(suite, COMPILERS[suite]).add_to(host, components=("main",))
    host.write("/etc/apt/preferences.d/debian", "Package: *\nPin: release o=Debian\nPin-Priority: 990\n")


def host_with(lab, system, gpu, *releases):
    host = lab.host(system, gpus=[gpu])
    add_real_compilers(host)
    cuda_files.serve(host, *releases)
    return host


def request(release, cudnn):
    return "--cuda", release, "--cudnn", cudnn, "--nvidia-driver", "keep"


def said_by_a_program(host, build, source):
    host.run("cat >~/source.c", user=host.user, stdin=source)
    return as_user(host, f"{build} -o program && ./program")


def assert_nvcc_builds_for(host, release, target):
    source = """
        #include <stdio.h>
        __global__ void nothing() {}
        int main() {
            nothing<<<1, 1>>>();
            const char *error = cudaGetErrorString(cudaGetLastError());
            printf("%d.%d %s", __CUDACC_VER_MAJOR__, __CUDACC_VER_MINOR__, error);
        }
        """
    said = said_by_a_program(host, f"nvcc -arch={target} -x cu source.c", source)
    assert said == f"{release} {NO_DRIVER}"


def assert_libraries_work(lab, host, release, cudnn):
    source = '#include <stdio.h>\n#include <cudnn.h>\nint main() { printf("%zu", cudnnGetVersion()); }'
    major, minor, patch = map(int, cudnn.split("."))
    said = said_by_a_program(host, "gcc -I$CUDA_HOME/include source.c -lcudnn", source)
    assert said == str(major * 1000 + minor * 100 + patch)

    checks = run(lab, host, "verify", *request(release, cudnn), "--compute", code=1).checks
    [failed] = [check for check in checks if check["result"] == "failed"]
    assert f"cudaGetDeviceCount failed: {NO_DRIVER}" in failed["detail"]

    # Without a GPU, `verify --compute` does not come to these.
    recipe = load_recipe(ROLES / "cuda/compute", Toolkit(home=f"/usr/local/cuda-{release}"))
    for program, operation in zip(PROGRAMS, ("product", "backward"), strict=True):
        script = login_script(recipe, program, [["0", operation, "fp16", "1"]], user=host.user, limit=60)
        assert f"cudaSetDevice failed: {NO_DRIVER}" in host.run("sh", stdin=script, check=False).stdout


def test_cuda_11_8_goes_down_to_11_2(lab):
    host = host_with(lab, "ubuntu20.04", "a100", "11.2", "11.8")
    for release, cudnn in (("11.8", "8.9.7"), ("11.2", "8.1.0")):
        assert NVCC in apply(lab, host, *request(release, cudnn)).results("passed")
        assert trees(host, "/usr/local/cuda-*.*") == [f"/usr/local/cuda-{release}"]
        assert_nvcc_builds_for(host, release, "sm_80")
        assert_libraries_work(lab, host, release, cudnn)


def test_cuda_11_8_gets_an_older_gcc_and_12_2_takes_the_default(lab):
    host = host_with(lab, "ubuntu22.04", "a100", "11.8", "12.2")
    host.install("build-essential")
    old, new = request("11.8", "none"), request("12.2", "8.9.7")
    assert NVCC in apply(lab, host, *old).results("passed")
    assert as_user(host, "gcc -dumpversion") == "12"

    host.run("rm /usr/local/cuda/nvvm/bin/gcc")
    assert "error: #error -- unsupported GNU version! gcc versions later than 11" in failure_of(
        lab, host, NVCC, *old
    )

    assert NVCC in apply(lab, host, *new).results("passed")
    assert trees(host, "/usr/local/cuda-*.*") == ["/usr/local/cuda-12.2"]
    assert_nvcc_builds_for(host, "12.2", "sm_80")
    assert_libraries_work(lab, host, "12.2", "8.9.7")

    host.run("dpkg --force-depends -r g++ g++-12")
    assert "cannot execute 'cc1plus'" in failure_of(lab, host, NVCC, *new)


def test_two_toolkits_stand_side_by_side_behind_real_modules(lab):
    host = lab.host("ubuntu22.04", gpus=["a100"], real="lmod")
    add_real_compilers(host)
    cuda_files.serve(host, "11.8", "12.2")
    host.install("build-essential")
    source = """
        #include <stdio.h>
        #include <cudnn.h>
        int main() {
            printf("%d.%d %zu", __CUDACC_VER_MAJOR__, __CUDACC_VER_MINOR__, cudnnGetCudartVersion() / 1000);
        }
        """
    host.run("cat >~/source.cu", user=host.user, stdin=source)

    def built_after(setup):
        return as_user(host, f"bash -lc '{setup} nvcc source.cu -lcudnn -o program && ./program'")

    passed = apply(lab, host, *request("12.2,11.8", "8.9.7")).results("passed")
    assert {f"{NVCC}: 11.8", f"{NVCC}: 12.2"} <= {*passed}
    assert (built_after(""), built_after("module load cuda/11.8;")) == ("12.2 12", "11.8 11")

    assert apply(lab, host, *request("11.8,12.2", "8.9.7")).packages == []
    assert (built_after(""), built_after("module load cuda/12.2;")) == ("11.8 11", "12.2 12")


def test_the_libraries_of_cuda_10_with_cudnn_7(lab):
    host = host_with(lab, "ubuntu18.04", "v100", *cuda_files.CUDA_10)
    host.install("build-essential")
    # Debian's libc6-dev breaks the versions of these that the stand-ins of gcc-7 and gcc-8 have.
    host.add_packages(Package("libgcc-7-dev", "7.5.0-6"), Package("libgcc-8-dev", "8.4.0-2"))
    for release in reversed(cuda_files.CUDA_10):
        apply(lab, host, *request(release, "7.6.5"))
        assert_libraries_work(lab, host, release, "7.6.5")


@pytest.mark.parametrize("python", [True, False])
def test_the_real_libcuda_finds_no_gpu_behind_a_driver_that_looks_well(lab, python):
    host, driver = lab.host("ubuntu22.04", gpus=["a100"], python=python), ("--nvidia-driver", "535")
    if not python:
        # gcc as DKMS brings it: without the C library's headers. The driver's other needs stay stand-ins.
        add_real_compilers(host)
        host.install("gcc")
        host.run("rm /etc/apt/sources.list.d/debian-*")
        assert not host.exists("/usr/include/stdio.h")
    assert CUINIT in run(lab, host, "apply", *driver, "--reboot").results("passed")

    host.write("/usr/lib/x86_64-linux-gnu/libcuda.so.1", cuda_files.libcuda("bookworm").read_bytes())

    assert run(lab, host, "verify", *driver, code=1).results("failed") == [CUINIT]
    detail = failure_of(lab, host, CUINIT, *driver)
    assert detail.startswith("cuInit gives ops error 100, CUDA_ERROR_NO_DEVICE")
