"""The built-in role on the real HIP runtime and compiler, with Debian's real g++. No host has a GPU."""

from tests.hosts.support import apply, as_user, run, trees
from tests.lab.debian_archive import Archive
from tests.real import rocm_files

HIPCC, HIP_STARTS = "rocm: hipcc compiles a kernel", "rocm: hip starts"
SOURCE = """
#include <hip/hip_runtime.h>
#include <cstdio>
__global__ void wave(float *values) { values[threadIdx.x] = sinf(values[threadIdx.x]); }
int main() {
    int version = 0;
    (void)hipRuntimeGetVersion(&version);
    printf("%d.%d %s", version / 10000000, version / 100000 % 100, hipGetErrorName(hipInit(0)));
}
"""
BUILD = "hipcc --offload-arch=gfx90a wave.hip"
# As on Ubuntu 22.04, the default compiler is 11 while the archive has 12 too.
PREFERENCES = """\
Package: gcc g++
Pin: release o=Ubuntu
Pin-Priority: 550

Package: *
Pin: release o=Debian
Pin-Priority: 540
"""


def container_with(lab, *releases):
    """It has an MI210 on its bus, and is not given the device."""
    host = lab.host("ubuntu22.04", gpus=["mi210"], container=True)
    compilers = "g++-11 gcc-12 libstdc++-12-dev"
    Archive("bookworm", (f"{compilers} {rocm_files.FROM_DEBIAN}",)).add_to(host, components=("main",))
    host.write("/etc/apt/preferences.d/debian", PREFERENCES)
    rocm_files.serve(host.mirror, *releases)
    host.run("mv /dev/kfd /dev/kfd.withheld")
    host.run("cat >wave.hip", user=host.user, stdin=SOURCE)
    return host


def failures(outcome):
    return {check["name"]: check["detail"] for check in outcome.checks if check["result"] == "failed"}


def test_rocm_6_0_changes_to_6_1(lab):
    host = container_with(lab, "6.0", "6.1")
    for release in ("6.0", "6.1"):
        done = apply(lab, host, "--rocm", release)

        assert HIPCC in done.results("passed")
        assert HIP_STARTS in done.results("skipped")
        assert trees(host) == ["/opt/rocm", f"/opt/rocm-{release}.0"]
        assert as_user(host, f"{BUILD} -o wave && ./wave") == f"{release} hipErrorNoDevice"
        assert "hipv4-amdgcn-amd-amdhsa--gfx90a" in as_user(host, "strings wave")

        # The program was built and has asked the runtime, or it could give no count.
        [listing] = failures(run(lab, host, "verify", "--compute", code=1)).values()
        assert listing.startswith("ops sees 0 of 1; missing: MI210")

    # The lab's device opens, and has no driver behind it.
    host.run("mv /dev/kfd.withheld /dev/kfd")
    failed = failures(run(lab, host, "verify", code=1))
    assert failed.keys() == {HIP_STARTS, "rocm: rocminfo sees every gpu"}
    assert failed[HIP_STARTS].startswith("hipInit gives ops error 101, hipErrorInvalidDevice")
    assert "HSA_STATUS_ERROR_OUT_OF_RESOURCES" in failed["rocm: rocminfo sees every gpu"]
    host.run("chmod 600 /dev/kfd")
    assert as_user(host, "./wave") == "6.1 hipErrorNoDevice"


def test_clang_cannot_compile_beside_a_newer_gcc_until_apply_brings_its_headers(lab):
    host = container_with(lab, "6.1")
    host.install("g++", "gcc-12")  # as dkms brings it
    host.install_by_hand(rocm="6.1")

    by_hand = host.run(f"/opt/rocm/bin/{BUILD} -c", user=host.user, check=False)
    assert "fatal error: 'cmath' file not found" in by_hand.stderr
    assert "'cmath' file not found" in failures(run(lab, host, "verify", code=1))[HIPCC]

    done = apply(lab, host, "--rocm", "6.1")

    assert [package["name"] for package in done.packages] == ["libstdc++-12-dev"]
    assert HIPCC in done.results("passed")
    as_user(host, f"{BUILD} -o wave")
