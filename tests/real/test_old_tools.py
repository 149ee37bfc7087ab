"""The main job on Ubuntu 18.04's apt, dash and mawk, which are older than those of the lab's hosts.

No Debian release that is still served has them, so they come ready-made: GPUPROV_OLD_TOOLS names a directory
that is laid over the host's root. Without it, `old-tools` in the lab's cache is used.
"""

import os
from pathlib import Path

import pytest

from tests.airgap.support import CONTROLLER, cut_off, from_bundle, make_bundle, role_for
from tests.export.exporting import assert_apply_finds_nothing, export, run_script
from tests.hosts.stacks import CUDA, ROCM, stack_of
from tests.hosts.support import (
    apply,
    as_user,
    assert_package_manager_works,
    assert_survives_an_upgrade,
    read_until,
    refused,
    run,
    status_of,
    trees,
    unchanged,
    write_roles,
)
from tests.hosts.test_ansible_roles import BANNER, LOOK, SITE, prepared
from tests.hosts.test_faults import HOLD_DPKG
from tests.lab import Package, cache

TOOLS = Path(os.environ.get("GPUPROV_OLD_TOOLS", cache.CACHE / "old-tools"))
DOWN = ("--rocm", "3.5.1")
CUDA_10 = ("--cuda", "10.0", "--cudnn", "7.3.1")

pytestmark = pytest.mark.skipif(
    "GPUPROV_OLD_TOOLS" not in os.environ and not TOOLS.is_dir(),
    reason="set GPUPROV_OLD_TOOLS to a directory that holds apt 1.6, dash 0.5.8 and mawk 1.3.3",
)


def old_host(lab, gpu):
    host = lab.host("ubuntu18.04", gpus=[gpu])
    host.run("tar -C / -x --no-same-owner --no-overwrite-dir", stdin=cache.run("tar", "-C", TOOLS, "-c", "."))
    host.run("ldconfig")

    assert host.run("apt-get --version").stdout.startswith("apt 1.6")
    assert host.run("awk -W version").stdout.startswith("mawk 1.3.3")
    assert_sh_is_an_old_dash(host)
    return host


def assert_sh_is_an_old_dash(host):
    """dash tells no version. Only before 0.5.9 does `break` reach out of a function."""
    assert host.run("readlink -f /bin/sh").stdout.endswith("/dash\n")
    assert host.run("f() { break; }; for n in 1 2; do f; echo $n; done").stdout == ""


def host_with_3_8(lab):
    host = old_host(lab, "rx580")
    host.install_by_hand(rocm="3.8")
    return host


def assert_has(host, release, tree):
    assert host.packages()["rocm-dev"].startswith(release)
    assert trees(host) == ["/opt/rocm", tree]
    assert_package_manager_works(host)


def start(lab, host, *arguments):
    return lab.popen("apply", "-i", lab.inventory(host), *arguments, "--json")


def test_rocm_goes_down_stays_pinned_comes_back_and_leaves(lab):
    host = host_with_3_8(lab)
    by_hand = stack_of(host, ROCM)
    with unchanged(host):
        plan = run(lab, host, "plan", *DOWN)

    done = apply(lab, host, *DOWN, "--reboot")

    assert done.packages == plan.packages
    assert_has(host, "3.5.1", "/opt/rocm-3.5.1")
    assert "gfx803" in as_user(host, "rocminfo")
    host.add_vendor_sources(rocm="3.10")
    assert_survives_an_upgrade(host, *ROCM)
    status = status_of(lab, host)
    assert (status.stack["rocm"], status.pinned) == ("3.5.1", True)
    assert "rocm: rocminfo sees every gpu" in run(lab, host, "verify", *DOWN).results("passed")

    run(lab, host, "rollback", "--allow", "gpu-unsupported")
    assert stack_of(host, ROCM) == by_hand

    run(lab, host, "remove", "rocm")
    assert (stack_of(host, ROCM), trees(host)) == ({}, [])
    assert_package_manager_works(host)


def test_cuda_arrives_with_its_driver_is_locked_reproduced_and_leaves(lab):
    host, sibling, lock = old_host(lab, "v100"), old_host(lab, "v100"), lab.directory / "gpu.lock"

    done = apply(lab, host, *CUDA_10, "--reboot")

    assert done.results("failed") == []
    assert host.packages()["libcudnn7"].startswith("7.3.1")
    assert "release 10.0" in as_user(host, "nvcc --version")
    assert "V100" in as_user(host, "nvidia-smi -L")
    assert_survives_an_upgrade(host, *CUDA)
    assert status_of(lab, host).blockers == {}

    run(lab, host, "lock", "-o", lock)
    run(lab, sibling, "apply", "--lock", lock)
    assert stack_of(sibling, CUDA) == stack_of(host, CUDA)

    run(lab, host, "remove", "cuda")
    assert stack_of(host, CUDA) == {}
    assert host.run("apt-mark showhold").stdout == ""


def test_a_stalled_mirror_is_given_up_and_a_held_lock_is_awaited(lab):
    host = host_with_3_8(lab)
    with lab.mirror.stall("/amd/*/3.5.1/*rocblas*"):
        assert "rocblas" in refused(lab, host, *DOWN, "--timeout", "2").said("mirror-failed")

    pid = host.spawn(f"exec {HOLD_DPKG}")
    host.wait_until(f"grep -q 'WRITE {pid} ' /proc/locks")
    assert f"pid {pid}" in refused(lab, host, *DOWN, "--lock-timeout", "1").said("package-lock")
    process = start(lab, host, *DOWN)
    assert f"pid {pid}" in read_until(process, "holds the package lock")
    host.run(f"kill {pid}")

    assert lab.finish(process).code == 0
    assert_has(host, "3.5.1", "/opt/rocm-3.5.1")


def test_a_failing_script_is_undone_and_a_power_cut_is_resumed(lab):
    host = host_with_3_8(lab)
    host.fail_script("rocblas", message="cannot create the kernel cache", once=True)
    failed = run(lab, host, "apply", *DOWN, code=1)
    assert "cannot create the kernel cache" in failed.said("package-failed")
    assert "restored" in failed.warnings
    assert_has(host, "3.8", "/opt/rocm-3.8.0")

    host.pause_script("miopen-hip")
    process = start(lab, host, *DOWN)
    host.wait_for_pause()
    host.power_cut()
    assert lab.finish(process).code == 1

    lab.mirror.stop()
    assert run(lab, host, "apply", *DOWN).status == "changed"
    assert_has(host, "3.5.1", "/opt/rocm-3.5.1")


def test_a_package_leaves_a_users_set(lab):
    host = old_host(lab, "rx580")
    host.add_packages(Package("site-tool"), Package("site-viewer"), install=False)
    roles = {
        "site/tasks/main.yml": "- packages: {name: [site-tool, site-viewer], pin: site}\n",
        "strip/tasks/main.yml": "- packages: {name: [site-viewer], state: absent}\n",
    }
    path = write_roles(lab, roles)
    run(lab, host, "apply", "--roles", "site", *path)

    apply(lab, host, "--roles", "strip", *path)

    assert "site-viewer" not in host.packages()
    assert host.run("apt-mark showhold").stdout == "site-tool\n"


@pytest.mark.parametrize(("gpu", "request_"), [("rx580", DOWN), ("v100", CUDA_10)])
def test_an_exported_script_leaves_apply_nothing_to_do(lab, gpu, request_):
    host = old_host(lab, gpu)

    result = run_script(host, export(lab, "script", "--os", "ubuntu18.04", "--gpu", gpu, *request_))

    assert result.code == 0, result
    host.reboot()
    assert_apply_finds_nothing(lab, host, *request_)


def test_an_exported_script_is_resumed_after_a_power_cut(lab):
    host = old_host(lab, "rx580")
    script = export(lab, "script", "--os", "ubuntu18.04", "--gpu", "rx580", *DOWN)
    host.write("/root/gpu.sh", script)
    host.pause_script("miopen-hip")
    host.spawn("sh /root/gpu.sh")
    host.wait_for_pause()
    host.power_cut()
    lab.mirror.stop()

    resumed = run_script(host, script)

    assert resumed.code == 0, resumed
    assert_has(host, "3.5.1", "/opt/rocm-3.5.1")
    with unchanged(host):
        assert run_script(host, script).code == 0


def test_an_exported_script_gives_up_a_download_that_stalls(lab):
    host = old_host(lab, "rx580")
    host.write("/etc/apt/apt.conf.d/timeout", 'Acquire::http::Timeout "1";\n')
    script = export(lab, "script", "--os", "ubuntu18.04", "--gpu", "rx580", *DOWN)

    with lab.mirror.stall("/amd/*/3.5.1/*rocblas*"):
        result = run_script(host, script)

    assert result.code == 1 and "mirror-failed" in result.output and "rocblas" in result.output
    assert "rocm-dev" not in host.packages()


def test_the_controller_and_a_bundle_serve_a_host_with_no_route_out(lab):
    host = host_with_3_8(lab)
    with cut_off(lab):
        run(lab, host, "apply", *DOWN, *CONTROLLER)
    assert_has(host, "3.5.1", "/opt/rocm-3.5.1")

    # The pin makes the solver's first choice one that the bundle lacks.
    host.write("/etc/apt/preferences.d/site", "Package: lib\nPin: version 1*\nPin-Priority: 900\n")
    packages = [Package("app", "1:1+b~1", ["lib"]), Package("lib", "1"), Package("lib", "2")]
    role = role_for(lab, host, packages, "[app]")
    from_bundle(lab, host, "apply", make_bundle(lab, host, arguments=role), *role[:2])
    assert host.packages()["lib"] == "2"


def test_toolkits_stand_side_by_side_and_the_history_leads_back(lab):
    host, both = old_host(lab, "v100"), ("--cuda", "10.2,10.0", "--nvidia-driver", "keep")
    host.install_by_hand(cuda="10.0")
    assert run(lab, host, "adopt").variables["gpuprov_cuda"] == "10.0"

    apply(lab, host, *both)
    assert trees(host, "/usr/local/cudnn-for-*") == ["/usr/local/cudnn-for-cuda-10.0"]
    assert apply(lab, host, "--cuda", "10.0,10.2", *both[2:]).packages == []
    pid = host.spawn("PATH=/usr/local/cuda-10.2/bin:$PATH exec sleep 600")
    host.wait_until(f"grep -qx sleep /proc/{pid}/comm")
    assert "gpu-busy" in refused(lab, host, "--cuda", "10.0", *both[2:]).blockers
    host.run(f"kill {pid}")

    history = run(lab, host, "history").history
    assert [each["outcome"] for each in history] == ["ok"] * 3
    run(lab, host, "rollback", "--to", history[1]["id"])
    assert trees(host, "/usr/local/cud*-*.*") == ["/usr/local/cuda-10.0"]

    with cut_off(lab):
        run(lab, host, "apply", *both, *CONTROLLER)
    scripted = old_host(lab, "v100")
    assert (
        run_script(scripted, export(lab, "script", "--os", "ubuntu18.04", "--gpu", "v100", *both)).code == 0
    )
    assert_apply_finds_nothing(lab, scripted, *both)


def test_ansibles_modules_leave_a_host_as_they_do_with_newer_tools(lab):
    old, scripted = (prepared(old_host(lab, "v100")) for _ in range(2))
    new, request = prepared(lab.host("ubuntu18.04")), ("--roles", "site", *write_roles(lab, SITE), *BANNER)

    for host in (old, new):
        apply(lab, host, *request)
    assert run_script(scripted, export(lab, "script", "--os", "ubuntu18.04", *request)).code == 0

    assert old.read("/srv/conf").startswith("Port 2200\n# BEGIN")
    assert old.run(LOOK).stdout == scripted.run(LOOK).stdout == new.run(LOOK).stdout
