"""The toolkits on Debian 12: its own archive and ROCm, and stand-ins for the vendors' repositories."""

from tests.hosts.support import apply, as_user, assert_package_manager_works, run, status_of, unchanged
from tests.lab import Package, debian

OWN_ROCM = ("rocminfo", "libamdhip64-dev")
FOR_AMDS = "g++ libstdc++-11-dev libnuma1 libdrm-dev file kmod python3-pip"
TOOLKITS_12 = debian.archive(debian.SYSTEMS["debian12"], " ".join(OWN_ROCM), FOR_AMDS, "build-essential")


def debians_rocm(host):
    return {name for name, version in host.packages().items() if version.startswith("5.2.3")}


def test_debians_own_rocm_is_shown_and_comes_off_but_for_what_is_needed(lab):
    host = lab.host("debian12", gpus=["mi210"], container=True)
    TOOLKITS_12.add_to(host, ["main"])
    host.install(*OWN_ROCM)
    before = host.packages()

    status = status_of(lab, host)
    assert (status.code, status.stack["rocm"], status.pinned) == (0, "5.2.3", False)
    assert "the distribution's own build" in status.said("distribution-stack")
    for command in (["verify"], ["lock", "-o", lab.directory / "gpu.lock"]):
        assert "the distribution's ROCm 5.2.3" in "".join(run(lab, host, *command, code=1).notes)

    run(lab, host, "remove", "rocm")
    assert debians_rocm(host) == set() and "rocm" not in status_of(lab, host).stack
    assert {name for name in before if name not in host.packages() and "5.2.3" not in before[name]} == set()

    run(lab, host, "rollback")
    assert host.packages() == before and host.run("apt-mark showhold").stdout == ""

    host.write("/etc/apt/trusted.gpg.d/lab.asc", host.mirror.read("/os/key.asc"))
    host.add_packages(Package("app", depends=["libhsa-runtime64-1"]))
    assert "kept for app: libhsa-runtime64-1, libhsakmt1" in run(lab, host, "remove", "rocm").said(
        "package-kept"
    )
    assert debians_rocm(host) == {"libhsa-runtime64-1", "libhsakmt1"}
    assert_package_manager_works(host)
    with unchanged(host):
        assert "package-kept" in run(lab, host, "remove", "rocm").warnings


def test_both_vendors_toolkits_arrive_and_a_rollback_returns_to_debians_rocm(lab):
    host = lab.host("debian12", container=True)
    TOOLKITS_12.add_to(host, ["main"])
    host.install(*OWN_ROCM)
    own = debians_rocm(host)

    done = apply(lab, host, "--rocm", "7.2", "--cuda", "12.8", "--nvidia-driver", "keep")

    assert {"rocm: hipcc compiles a kernel", "cuda: nvcc compiles a kernel"} <= set(done.results("passed"))
    assert host.packages()["rocminfo"].endswith("~22.04")
    assert host.packages()["libcudnn9-dev-cuda-12"] == "9.10.1.4-1"
    assert as_user(host, "readlink -f $(command -v nvcc)") == "/usr/local/cuda-12.8/bin/nvcc"
    assert "libamdhip64-5" in debians_rocm(host) and not host.exists("/usr/include/hip")
    assert status_of(lab, host).findings == []

    run(lab, host, "rollback")

    assert debians_rocm(host) == own and status_of(lab, host).stack == {"rocm": "5.2.3"}
    assert_package_manager_works(host)
