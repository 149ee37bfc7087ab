"""What each command does in each state of a change: the table in docs/recovery.md."""

import pytest

from tests.hosts.support import assert_package_manager_works, both_managers, mirror_off, run

NEW = ("apply", "--rocm", "6.1", "--no-verify")


def host_with_6_0(lab, system="ubuntu20.04"):
    host = lab.host(system)
    host.install_by_hand(rocm="6.0")
    return host


def release_of(host):
    assert_package_manager_works(host)
    return host.packages()["rocm-core"][:3]


def start_until(lab, host, command, package, script="postinst"):
    host.pause_script(package, script)
    process = lab.popen(*command, "-i", lab.inventory(host))
    host.wait_for_pause()
    return process


def cut_power(lab, host, process):
    host.power_cut()
    assert lab.finish(process).code == 1
    host.clear_faults()


@pytest.mark.parametrize("fault", ["power", "link"])
def test_a_rerun_finishes_a_rollback_and_only_the_next_one_undoes_it(lab, fault):
    host = host_with_6_0(lab)
    run(lab, host, *NEW)
    process = start_until(lab, host, ["rollback"], "rocblas")
    if fault == "power":
        cut_power(lab, host, process)
    else:
        host.drop_connections()
        lab.finish(process)
        host.clear_faults()
        host.wait_until("test ! -e /var/lib/gpuprov/pending")

    run(lab, host, "rollback", "--no-verify")
    assert release_of(host) == "6.0"

    run(lab, host, "rollback", "--no-verify")
    assert release_of(host) == "6.1"


def test_a_first_change_that_was_cut_can_be_rolled_back(lab):
    host = host_with_6_0(lab)
    cut_power(lab, host, start_until(lab, host, NEW, "rocblas"))

    run(lab, host, "rollback", "--no-verify")

    assert release_of(host) == "6.0"


def test_a_cut_while_a_failure_is_undone_keeps_the_way_back(lab):
    host = host_with_6_0(lab)
    host.fail_script("miopen-hip", once=True)
    process = start_until(lab, host, NEW, "rocblas")
    host.pause_script("rocblas", "prerm")
    host.run("rm /run/lab/paused")
    host.wait_for_pause()
    cut_power(lab, host, process)

    assert "an earlier change failed" in run(lab, host, *NEW).said("package-failed")
    assert release_of(host) == "6.1"
    run(lab, host, "rollback", "--no-verify")
    assert release_of(host) == "6.0"


@pytest.mark.parametrize(
    ("system", "package"), [("ubuntu22.04", "nvidia-driver-535"), ("rhel9", "nvidia-driver-cuda")]
)
def test_a_cut_driver_change_builds_its_module_anew_and_still_reboots(lab, system, package):
    host = lab.host(system, gpus=["a100"])
    if system == "rhel9":
        host.install("epel-release")
    command = ("apply", "--nvidia-driver", "535", "--reboot")
    cut_power(lab, host, start_until(lab, host, command, package))
    # The module was built, and had not reached the disk.
    assert host.run("find /lib/modules /var/lib/dkms -name nvidia.ko -print -exec shred -n 0 -z {} +").stdout
    host.reboot()

    with mirror_off(lab):
        run(lab, host, *command)

    assert " 535." in host.run("nvidia-smi").stdout


@both_managers
def test_a_download_that_a_power_cut_zeroed_is_fetched_again(lab, system):
    host = lab.host(system)
    with lab.mirror.missing("/amd/*/rocsolver[_-][0-9]*"):
        run(lab, host, *NEW, code=1)
    assert host.run("find /var/cache/gpuprov -name 'rocm-core*' -print -exec shred -n 0 -xz {} +").stdout

    run(lab, host, *NEW)

    assert release_of(host) == "6.1"


def test_a_module_that_is_built_after_the_boot_owes_a_reboot(lab):
    host, request = lab.host("ubuntu22.04", gpus=["a100"]), ("--nvidia-driver", "535")
    run(lab, host, "apply", *request, "--no-verify")
    host.install_kernel("5.15.0-139-generic", headers=False)
    host.reboot()

    assert "GPU jobs cannot start" in run(lab, host, "apply", *request).warnings["reboot-required"]["message"]
    assert "reboot-required" in run(lab, host, "status", code=1).blockers

    # After a boot that had the module, another reboot would not help.
    host.write("/etc/modprobe.d/ours.conf", "# no GPU for now\nblacklist nvidia\n")
    host.run("mv /lib/systemd/system/nvidia-persistenced.service /root")
    host.reboot()
    assert "line 2 of /etc/modprobe.d/ours.conf" in run(lab, host, "status", code=1).said("driver-not-loaded")


def test_an_emptied_module_is_mended_and_loaded_by_one_run(lab):
    host, request = lab.host("ubuntu22.04", gpus=["a100"]), ("apply", "--nvidia-driver", "535")
    run(lab, host, *request, "--no-verify")
    host.run("find /lib/modules -name nvidia.ko -exec truncate -s 0 {} +")
    host.reboot()

    assert run(lab, host, *request, "--reboot").results("failed") == []

    assert " 535." in host.run("nvidia-smi").stdout


def test_an_emptied_module_is_built_again_also_for_a_kernel_that_needs_a_newer_compiler(lab):
    host, request = lab.host("ubuntu22.04", gpus=["a100"]), ("apply", "--nvidia-driver", "535")
    run(lab, host, *request, "--no-verify")
    host.run("find /lib/modules /var/lib/dkms -name nvidia.ko -exec truncate -s 0 {} +")
    host.install_kernel("6.8.0-45-generic", headers=False)

    run(lab, host, *request, "--no-verify")

    for kernel in ("5.15.0-105-generic", "6.8.0-45-generic"):
        host.reboot(kernel)
        assert " 535." in host.run("nvidia-smi").stdout


def test_a_rerun_of_a_fleets_rollback_leaves_the_hosts_that_had_finished(lab):
    hosts = [host_with_6_0(lab), host_with_6_0(lab)]

    def gpuprov(*command):
        code = lab.gpuprov(*command, "--no-verify", "-i", lab.inventory(*hosts)).code
        return code, [release_of(host) for host in hosts]

    gpuprov("apply", "--rocm", "6.1")
    hosts[1].run("mount -o bind,ro /opt /opt")
    assert gpuprov("rollback") == (1, ["6.0", "6.1"])
    hosts[1].run("umount /opt")

    assert gpuprov("rollback") == (0, ["6.0", "6.0"])
    assert gpuprov("rollback") == (0, ["6.1", "6.1"])


def test_a_restore_installs_no_third_version(lab):
    host, request = lab.host("ubuntu20.04"), ("--cuda", "11.2", "--no-verify")
    run(lab, host, "apply", *request, "--cudnn", "8.1.0")
    # As if the build that the host has had since left the repository.
    host.run("sed -i 's/8.1.0.77-1/8.1.0.11-1/' /var/lib/dpkg/status /var/lib/gpuprov/sets/cudnn")
    host.fail_script("libcudnn8", once=True)

    outcome = run(lab, host, "apply", *request, "--cudnn", "8.1.1", code=1)

    assert "libcudnn8 8.1.0.11-1" in outcome.said("restore-failed") and "libcudnn8" not in host.packages()
    assert "`rollback --allow package-missing`" in outcome.said("restore-failed")
    run(lab, host, "rollback", "--allow", "package-missing", "--no-verify")
    assert host.packages()["libcudnn8"].startswith("8.1.0.77-1")


def test_the_script_of_a_change_that_never_began_goes_with_the_next_change(lab):
    host, abandoned = lab.host("ubuntu20.04"), "/var/lib/gpuprov/changes/20260101T000000Z-cut0/script"
    host.write(abandoned, "a mirror's password")

    run(lab, host, *NEW)

    assert not host.exists(abandoned)


def test_a_file_that_rpm_was_unpacking_at_a_power_cut_leaves_with_its_release(lab):
    host = lab.host("ubi9")
    run(lab, host, "apply", "--rocm", "6.1", "--no-verify")
    for name in ("librocblas.so;6b36232a", "notes;draft"):
        host.write(f"/opt/rocm-6.1.0/lib/{name}", "half")

    run(lab, host, "remove", "rocm")

    assert host.run("find /opt -type f").stdout == "/opt/rocm-6.1.0/lib/notes;draft\n"
