"""compute_checks over SSH, as an ordinary user, on hosts with no Python."""

import threading
from contextlib import closing

import pytest

from gpuprov.core.errors import UnreachableError
from gpuprov.vendors.stack import Gpu, Library, Stack, Toolkit
from gpuprov.verify.compute import compute_checks
from tests.compute.cpu_gpu import RELEASES, TOP, equip, export, inject
from tests.compute.root_shell import root_shell

LEFT_BEHIND = "find /tmp /var/tmp /home -name 'gpuprov-compute*'; pgrep -x program; :"


def stack_of(role, count, *, cudnn=True):
    vendor, name = ("amd", "MI50") if role == "rocm" else ("nvidia", "V100")
    gpus = tuple(
        Gpu(vendor=vendor, name=name, target="", pci_id="", slot=f"0000:{3 + index:02}:00.0")
        for index in range(count)
    )
    parts = {role: Toolkit(release=RELEASES[role], home=f"/opt/{role}")} | (
        {"cudnn": Library()} if role == "cuda" and cudnn else {}
    )
    return Stack(gpus=gpus, roles=("gpu_access", *parts)).with_components(**parts)


def equipped(lab, *gpus, system="ubuntu20.04"):
    host = lab.host(system, gpus=gpus)
    equip(host)
    host.run(
        f"usermod -aG video {host.user}; [ ! -e /dev/kfd ] || {{ chgrp video /dev/kfd; chmod 660 /dev/kfd; }}"
    )
    return host


def checks_of(lab, host, stack, **options):
    with closing(root_shell(lab, host)) as shell:
        checks = compute_checks(shell, stack, **({"user": host.user, "repeat": 1} | options))
    assert host.run(LEFT_BEHIND).stdout == ""
    by_name = {check.name.partition("compute: ")[2]: check for check in checks}
    assert len(by_name) == len(checks)
    return by_name


def not_passed(checks):
    return {name: (check.result, check.detail) for name, check in checks.items() if check.result != "passed"}


def test_cuda_on_a_hardened_host_with_a_talkative_login_and_a_gpu_outside_the_stack(lab):
    host = equipped(lab, "v100", "v100", system="ubi9")
    host.run("mount -t tmpfs -o noexec,mode=1777 tmp /tmp")
    host.write("/etc/profile.d/banner.sh", "printf 'Welcome'; read -r answer\n")
    inject(host, 1, "product", "fp32", "c")
    checks = checks_of(lab, host, stack_of("cuda", 1))
    assert not_passed(checks) == {"GPU 1": ("skipped", "0000:04:00.0 is no GPU of this stack")}
    assert len(checks) == 1 + 1 + 3 * 2


def test_libraries_that_are_mounted_as_a_containers_driver_are_found(lab):
    host = equipped(lab, "v100")
    export(host, LD_LIBRARY_PATH="")
    assert "libcpu-cuda.so" in checks_of(lab, host, stack_of("cuda", 1))["every GPU is seen"].detail
    host.run(f"mkdir /usr/local/nvidia && ln -s {TOP}/lib /usr/local/nvidia/lib64")
    assert not_passed(checks_of(lab, host, stack_of("cuda", 1))) == {}


def test_a_crash_and_a_hang_fail_and_spare_the_other_gpu(lab):
    host = equipped(lab, "mi50", "mi50")
    inject(host, 0, "product", "fp32", "h")
    inject(host, 1, "product", "fp16", "nc")
    failed = not_passed(checks_of(lab, host, stack_of("rocm", 2), repeat=2, limit=3))
    assert failed.pop("GPU 0 matrix product fp32") == ("failed", "GPU 0: hung: no result for 3 s")
    _, crash = failed.pop("GPU 1 matrix product fp16")
    assert crash.startswith("GPU 1: wrong in 1 of 1 run (1 NaN)")
    assert crash.endswith("after 1 of 2 runs, crashed with SIGABRT (Memory access fault on GPU 1)")
    assert (
        list(failed.values()) == [("failed", "GPU 0: not run, because this GPU hung in an earlier check")] * 5
    )


def test_a_hidden_gpu_fails_and_no_cudnn_skips_the_batch_norm(lab):
    host = equipped(lab, "v100", "v100")
    export(host, CPU_GPU_SLOTS="0000:04:00.0", CUDA_VISIBLE_DEVICES="1")
    rest = not_passed(checks_of(lab, host, stack_of("cuda", 2, cudnn=False)))
    assert rest.pop("every GPU is seen") == (
        "failed",
        f"{host.user} sees 1 of 2: GPU 0 at 0000:04:00.0; missing: V100 0000:03:00.0; "
        "the login environment sets CUDA_VISIBLE_DEVICES=1",
    )
    assert all("batch norm" in name for name in rest)
    assert list(rest.values()) == [("skipped", "needs cuDNN, which the request leaves out")] * 4


def test_the_next_compiler_is_tried_and_a_missing_library_fails_only_its_own_checks(lab):
    host = equipped(lab, "mi50")
    host.run(f"mkdir -p /opt/rocm/llvm/bin && mv {TOP}/bin/gcc /opt/rocm/llvm/bin/clang")
    host.run(f"rm {TOP}/lib/libMIOpen.so")
    host.write(f"{TOP}/bin/gcc", "#!/bin/sh\necho 'error: no cc1'; exit 1\n", mode=0o755)
    failed = not_passed(checks_of(lab, host, stack_of("rocm", 1)))
    assert sorted(failed) == [
        f"GPU 0 batch norm {way}ward fp{bits}" for way in ("back", "for") for bits in (16, 32)
    ]
    for result, detail in failed.values():
        assert result == "failed"
        assert detail.startswith(
            "cannot run MIOpen: gcc failed: error: no cc1; /opt/rocm/llvm/bin/clang failed: "
        )
        assert "cannot find -lMIOpen" in detail


@pytest.mark.parametrize(
    ("damage", "user", "reason"),
    [
        ("chgrp root /dev/kfd", None, "sees 0 of 1; missing: MI50 0000:03:00.0"),
        (f"rm {TOP}/bin/gcc", None, "there is no C compiler (tried gcc, g++, /opt/rocm/llvm/bin/clang"),
        (
            "echo unset LD_LIBRARY_PATH >/etc/profile.d/zzz.sh",
            None,
            "libcpu-rocm.so: cannot open shared object",
        ),
        ("echo exit 0 >/etc/profile.d/zzz.sh", None, "the login shell ended with status 0 before any work"),
        (":", "-x; touch /tmp/gpuprov-compute", "user -x; touch /tmp/gpuprov-compute does not exist"),
    ],
)
def test_what_keeps_all_work_from_running_is_one_failure_that_says_why(lab, damage, user, reason):
    host = equipped(lab, "mi50")
    host.run(damage)
    [check] = checks_of(lab, host, stack_of("rocm", 1), user=user or host.user).values()
    assert check.result == "failed"
    assert reason in check.detail


def test_a_lost_connection_leaves_no_process_and_no_files(lab):
    host = equipped(lab, "mi50")
    inject(host, 0, "product", "fp32", "h")

    def drop_during_the_hang():
        host.wait_until("pgrep -f '^./program 0 product'")
        host.drop_connections()

    dropper = threading.Thread(target=drop_during_the_hang)
    with closing(root_shell(lab, host)) as shell, pytest.raises(UnreachableError):
        dropper.start()
        compute_checks(shell, stack_of("rocm", 1), user=host.user, repeat=1)
    dropper.join()
    host.wait_until(f'test -z "$({LEFT_BEHIND})"', timeout=30)
