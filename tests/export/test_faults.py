"""What goes wrong under a script, on both package managers."""

import pytest

from tests.export.exporting import (
    A100,
    MOTD,
    assert_apply_finds_nothing,
    export,
    run_script,
    runs_in,
    write_role,
)
from tests.hosts.test_faults import HOLD_DPKG
from tests.lab import Package, key, two_keys

KEY = "/amd/rocm/rocm.gpg.key"
both_managers = pytest.mark.parametrize("system", ["ubuntu20.04", "ubi9"])


def rocm_script(lab, system):
    return export(lab, "script", "--os", system, "--rocm", "6.1", "--container")


def assert_refused(host, script, said):
    before = host.snapshot()
    result = run_script(host, script)
    assert result.code == 1 and said in result.stderr, result
    assert host.snapshot() == before


@both_managers
def test_every_key_in_the_file_must_be_trusted(lab, system):
    host, script = lab.host(system, container=True), rocm_script(lab, system)
    dockerfile = export(lab, "dockerfile", "--os", system, "--rocm", "6.1")
    (adding_keys,) = [run for run in runs_in(dockerfile) if "add_key" in run]
    amd, stranger = key("amd"), key("stranger")
    bad = [stranger.armored, two_keys(), amd.binary + stranger.binary, b"<html>", b""]

    for content in bad:
        with lab.mirror.substitute(KEY, content):
            assert_refused(host, script, "key-untrusted")
    with lab.mirror.substitute(KEY, amd.expired):
        assert_refused(host, script, "expired")
    for content in bad:
        with lab.mirror.substitute(KEY, content):
            result = host.run(adding_keys, check=False)
            assert result.code == 1 and "key-untrusted" in result.stdout, result
    with lab.mirror.substitute(KEY, amd.binary):
        host.run(adding_keys)


@pytest.mark.parametrize(("system", "said"), [("ubuntu20.04", "GPG error"), ("ubi9", "key-untrusted")])
def test_packages_that_another_key_signed_are_refused(lab, system, said):
    host = lab.host(system, container=True)
    add = lab.mirror.add_apt_repository if host.system.apt else lab.mirror.add_rpm_repository
    # The host itself trusts the key that signed them.
    repository = {"name": "own", "url": add("own/tools", [Package("tool")], key="os")}
    trust = {"key_url": lab.mirror.url + KEY, "fingerprints": key("amd").fingerprint}
    write_role(lab, [{"repository": repository | trust}, {"packages": {"name": "tool"}}])

    assert_refused(host, export(lab, "script", *MOTD, "--os", system), said)


@both_managers
def test_nothing_changes_until_all_is_downloaded(lab, system):
    lab.mirror.corrupt("/amd/*/rocblas[-_]*")

    assert_refused(lab.host(system, container=True), rocm_script(lab, system), "mirror-failed")


def test_dnf_removes_nothing_and_moves_no_locked_package(lab):
    host = lab.host("ubi9")
    host.add_packages(Package("file", "0.1-1"), Package("rival", conflicts=["rocm-dev"]), install=False)
    host.install("file-0.1", "rival", "python3-dnf-plugin-versionlock")
    host.run("dnf versionlock add file")
    write_role(lab, [{"packages": {"name": ["file=[1-9]*"]}}])

    assert_refused(host, rocm_script(lab, "ubi9"), "foreign-removal: the change would remove rival")
    assert_refused(host, export(lab, "script", *MOTD, "--os", "ubi9"), "package-held: file is held")


def test_dnf_finishes_after_a_cut_and_takes_a_failed_change_off(lab):
    cut, failing = lab.hosts(2, "ubi9")
    script = rocm_script(lab, "ubi9")
    failing.fail_script("rocblas", message="error: the stand-in broke")
    cut.pause_script("rocblas")
    cut.write("/root/gpu.sh", script)
    cut.spawn("sh /root/gpu.sh")

    failed = run_script(failing, script)
    cut.wait_for_pause()
    cut.power_cut()
    cut.clear_faults()
    lab.mirror.stop()
    resumed = run_script(cut, script)

    assert failed.code == 1 and "package-failed" in failed.stderr, failed
    assert "rocm-core" not in failing.packages()
    assert resumed.code == 0, resumed
    assert_apply_finds_nothing(lab, cut, "--rocm", "6.1")


def test_it_waits_for_the_package_lock_and_outlives_its_login(lab):
    host = lab.host("ubuntu20.04", container=True)
    host.write("/root/gpu.sh", rocm_script(lab, "ubuntu20.04"))
    host.pause_script("rocblas")
    holder = host.spawn(f"exec {HOLD_DPKG}")
    host.wait_until("grep -q WRITE /proc/locks")

    # The reader goes away, as a lost login does.
    host.spawn("sh /root/gpu.sh | { head -n 1 >/root/said; }")
    host.wait_until("grep -s 'waiting for the package lock' /root/said")
    host.run(f"kill {holder}")
    host.wait_for_pause()
    host.run("kill -HUP -$(ps -o pgid= -C dpkg | head -n 1 | xargs)")
    host.clear_faults()

    host.wait_until("test -e /etc/profile.d/zz-gpuprov-rocm.sh && flock -n /run/gpuprov.lock true")
    assert_apply_finds_nothing(lab, host, "--rocm", "6.1")


def test_it_finishes_a_change_that_apply_left(lab):
    host = lab.host("ubuntu20.04", container=True)
    host.pause_script("rocblas")
    applying = lab.popen("apply", "-i", lab.inventory(host), "--rocm", "6.1")
    host.wait_for_pause()
    applying.kill()
    host.power_cut()
    host.clear_faults()
    lab.mirror.stop()

    result = run_script(host, rocm_script(lab, "ubuntu20.04"))

    assert result.code == 0, result
    assert_apply_finds_nothing(lab, host, "--rocm", "6.1")


def test_a_driver_needs_room_in_boot(lab):
    host = lab.host("ubuntu20.04", gpus=["a100"])
    host.small_disk("/boot", free_kb=50_000)

    assert_refused(host, export(lab, "script", *A100), "disk-space: /boot needs 101 MiB free")


def test_a_failed_build_is_named_and_another_loaded_branch_is_a_failure(lab):
    host = lab.host("ubuntu20.04", gpus=["t4"])
    script = export(lab, "script", "--os", "ubuntu20.04", "--gpu", "t4", "--nvidia-driver", "470")
    host.fail_script("dkms", "build", message="nv.c:1:2: error: no such field")

    assert "nv.c:1:2: error: no such field" in run_script(host, script).stderr
    assert host.run("dpkg --audit").stdout == ""
    host.clear_faults()
    assert "a reboot is owed" in run_script(host, script).stdout
    host.reboot()
    host.run(
        "echo 535.183.01 >/sys/module/nvidia/version; printf '#!/bin/sh\\necho GPU 0' >/usr/bin/nvidia-smi"
    )

    assert "check-failed: the loaded nvidia is 535.183.01" in run_script(host, script).stderr
