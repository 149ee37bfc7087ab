"""After any fault the host is as it was, or one rerun away from the request."""

import signal

import pytest

from tests.hosts.support import (
    Outcome,
    apply,
    assert_package_manager_works,
    both_managers,
    mirror_off,
    read_until,
    refused,
    run,
    target_of,
    trees,
    unchanged,
)
from tests.lab import Package, key, two_keys

KEY = "/amd/rocm/rocm.gpg.key"
OLD, NEW = ("--rocm", "6.0"), ("--rocm", "6.1")
# The fcntl locks that dpkg and rpm take.
HOLD_DPKG = """perl -e 'open F, ">>/var/lib/dpkg/lock-frontend";
    fcntl F, 6, $lock = pack "sslqqi", 1 or die; sleep 99'"""
HOLD_RPM = """python3 -c 'import fcntl, time
fcntl.lockf(file := open("/var/lib/rpm/.rpm.lock", "a"), fcntl.LOCK_EX); time.sleep(99)'"""


def host_with_6_0(lab, system):
    host = lab.host(system)
    host.install_by_hand(rocm="6.0")
    return host


def assert_has(host, release):
    assert host.packages()["rocm-core"].startswith(f"{release}.0")
    assert trees(host) == ["/opt/rocm", f"/opt/rocm-{release}.0"]
    assert target_of(host, "/opt/rocm") == f"/opt/rocm-{release}.0"
    assert_package_manager_works(host)


def start(lab, host, *arguments):
    return lab.popen("apply", "-i", lab.inventory(host), *arguments, "--json")


@both_managers
@pytest.mark.remedy("mirror-failed")
def test_a_faulty_mirror_changes_nothing_and_is_named(lab, system):
    host, mirror = host_with_6_0(lab, system), lab.mirror
    package = "/amd/*/6.1/*rocblas[_-]4*"
    faults = [
        (mirror.down, "/amd/*", KEY),
        (mirror.missing, "/amd/rocm/*/6.1/*", "/6.1"),
        (mirror.missing, package, "rocblas"),
        (mirror.corrupt, package, "rocblas"),
        (mirror.stall, package, "rocblas"),
    ]
    for inject, paths, named in faults:
        with inject(paths):
            outcome = refused(lab, host, *NEW, "--timeout", "2" if inject == mirror.stall else "30")
        assert mirror.amd in outcome.said("mirror-failed")
        assert named in outcome.said("mirror-failed")

    apply(lab, host, *NEW)
    assert_has(host, "6.1")


@both_managers
def test_only_the_right_key_is_trusted(lab, system):
    host, mirror = lab.host(system), lab.mirror
    stranger = key("stranger")
    for content, code, named in [
        (key("amd").expired, "key-expired", KEY),
        (stranger.armored, "key-untrusted", stranger.fingerprint),
        (two_keys(), "key-untrusted", stranger.fingerprint),
        (b"<html>Please log in</html>", "key-untrusted", "not an OpenPGP"),
    ]:
        with mirror.substitute(KEY, content):
            assert named in refused(lab, host, *NEW).said(code)
    assert key("amd").fingerprint in refused(lab, host, *NEW, gpuprov_trusted_keys=None).said("key-untrusted")

    # A trusted key that did not sign the repository proves nothing.
    with mirror.substitute(KEY, stranger.armored):
        outcome = refused(lab, host, *NEW, "--trusted-keys", stranger.fingerprint)
    assert outcome.blockers.keys() == {"mirror-failed" if host.system.apt else "key-untrusted"}


@both_managers
def test_a_small_disk_is_found_before_the_download(lab, system):
    host = lab.host(system)
    host.small_disk("/opt", free_kb=100)

    said = refused(lab, host, *NEW).said("disk-space")

    assert said.startswith("/opt has")
    assert "short" in said
    assert not [path for path in lab.mirror.requests if path.endswith((".deb", ".rpm"))]


@pytest.mark.parametrize(
    ("system", "fault"), [("ubuntu20.04", "link"), ("ubuntu20.04", "ctrl-c"), ("ubi9", "kill")]
)
@pytest.mark.remedy("change-running", "connection-lost", "interrupted")
def test_a_change_finishes_without_its_controller_and_a_rerun_attaches(lab, system, fault):
    host = host_with_6_0(lab, system)
    host.pause_script("rocblas")
    first = start(lab, host, *NEW)
    host.wait_for_pause()

    if fault == "link":
        host.drop_connections()
    else:
        first.send_signal(signal.SIGINT if fault == "ctrl-c" else signal.SIGKILL)
    ended = lab.finish(first)
    if fault != "kill":
        assert ended.code == (130 if fault == "ctrl-c" else 1), ended
        assert "carries on" in ended.json["hosts"][host.name]["findings"][0]["remedy"]

    assert "the same apply again" in run(lab, host, "plan", *NEW).said("change-running")
    with mirror_off(lab):
        second = start(lab, host, *NEW)
        assert "finishing an earlier change" in read_until(second, "earlier change")
        host.clear_faults()
        assert lab.finish(second).code == 0
    assert_has(host, "6.1")
    assert len(trees(host, "/var/lib/gpuprov/changes/*")) == 1


@both_managers
@pytest.mark.parametrize(("package", "script"), [("rocblas", "prerm"), ("miopen-hip", "postinst")])
@pytest.mark.remedy("change-unfinished")
def test_a_power_cut_in_mid_change_is_repaired_from_the_cached_files(lab, system, package, script):
    host = host_with_6_0(lab, system)
    host.pause_script(package, script)
    process = start(lab, host, *NEW)
    host.wait_for_pause()

    host.power_cut()

    assert lab.finish(process).code == 1
    assert "change-unfinished" in run(lab, host, "plan", *NEW).warnings
    with mirror_off(lab):
        assert run(lab, host, "apply", *NEW).status == "changed"
    assert_has(host, "6.1")


@both_managers
def test_a_failing_package_script_brings_the_previous_stack_back(lab, system):
    host = host_with_6_0(lab, system)
    before = host.packages()
    host.fail_script("rocblas", message="cannot create the kernel cache", once=True)

    outcome = run(lab, host, "apply", *NEW, code=1)

    message = outcome.blockers["package-failed"]["message"]
    assert "cannot create the kernel cache" in message
    assert "cannot create the kernel cache" in host.read(message.rpartition(" ")[2].rstrip(")"))
    assert "restored" in outcome.warnings
    assert before.items() <= host.packages().items()
    assert_has(host, "6.0")


@pytest.mark.parametrize("system", ["ubuntu20.04", "rhel9"])
def test_a_failed_module_build_is_reported_by_its_first_error_and_undone(lab, system):
    host = lab.host(system, gpus=["mi210"])
    if system == "rhel9":
        host.install("epel-release")
    host.fail_script("dkms", "build", message="amdgpu_bios.c:194:9: error: implicit declaration of function")

    outcome = run(lab, host, "apply", *NEW, "--amd-driver", "dkms", "--allow", "repository-disabled", code=1)

    assert "amdgpu_bios.c:194" in " ".join(each["message"] for each in outcome.blockers.values())
    assert not {"amdgpu-dkms", "rocm-core"} & host.packages().keys()
    assert_package_manager_works(host)
    host.reboot()
    assert host.exists("/dev/kfd")


def test_a_stack_that_cannot_be_had_again_is_not_called_restored(lab):
    host = host_with_6_0(lab, "ubuntu20.04")
    host.fail_script("rocblas", once=True)

    with lab.mirror.missing("/amd/rocm/apt/6.0/*"):
        outcome = run(lab, host, "apply", *NEW, code=1)

    assert outcome.blockers.keys() == {"package-failed", "restore-failed"}
    assert_package_manager_works(host)
    assert run(lab, host, "rollback").status == "changed"
    assert_has(host, "6.0")


@both_managers
@pytest.mark.remedy("package-lock")
def test_the_holder_of_the_package_lock_is_named_awaited_and_left_alive(lab, system):
    host = lab.host(system)
    pid = host.spawn("exec " + (HOLD_DPKG if host.system.apt else HOLD_RPM))
    host.wait_until("grep -q WRITE /proc/locks")

    assert f"pid {pid}" in refused(lab, host, *NEW, "--lock-timeout", "1").said("package-lock")

    process = start(lab, host, *NEW)
    assert f"pid {pid}" in read_until(process, "holds the package lock")
    host.run(f"kill {pid}")
    assert lab.finish(process).code == 0
    assert_has(host, "6.1")


def test_a_hold_that_is_set_during_the_download_stops_the_change(lab):
    host = lab.host("ubuntu20.04")
    host.install_by_hand(rocm="6.0")
    before = host.packages()

    with lab.mirror.stall("/amd/*/rocblas_*") as download:
        process = lab.popen("apply", "-i", lab.inventory(host), "--rocm", "6.1", "--json")
        assert download.hit.wait(120)
        host.run("apt-mark hold rocblas")
    outcome = Outcome(lab.finish(process), host.name)

    assert (outcome.status, list(outcome.blockers)) == ("refused", ["package-held"])
    assert host.packages() == before


@pytest.mark.remedy("host-busy")
def test_a_second_run_waits_for_the_first_and_says_who_it_is(lab):
    host = lab.host("ubuntu20.04")
    with lab.mirror.stall("/amd/*rocblas_*", times=1) as stalled:
        first = start(lab, host, *NEW)
        assert stalled.hit.wait(60)
        impatient = run(lab, host, "apply", *NEW, "--lock-timeout", "1", code=1)
        assert f"pid {first.pid}" in impatient.said("host-busy")
        second = start(lab, host, *NEW)
        read_until(second, "another gpuprov run")

    assert [lab.finish(process).code for process in (first, second)] == [0, 0]
    assert_has(host, "6.1")
    assert len(trees(host, "/var/lib/gpuprov/changes/*")) == 1


@pytest.mark.remedy("packages-unconfigured")
def test_someone_elses_half_configured_package_is_finished_or_named(lab):
    host = lab.host("ubuntu20.04")
    host.fail_script("monitor")
    host.add_packages(Package("monitor"), install=False)
    host.install("monitor", check=False)

    outcome = run(lab, host, "apply", *NEW, code=1)
    assert "monitor" in outcome.said("packages-unconfigured")
    assert trees(host) == []

    host.clear_faults()
    apply(lab, host, *NEW)
    assert "monitor" in host.packages()
    with unchanged(host):
        run(lab, host, "status")


def test_the_room_for_a_modules_build_is_counted(lab):
    host = lab.host("ubuntu22.04", gpus=["t4"])
    host.small_disk("/var/lib/dkms", free_kb=100_000)

    refused = run(lab, host, "apply", "--nvidia-driver", "535", code=1)

    assert "for /var/lib/dkms" in refused.blockers["disk-space"]["message"] and "dkms" not in host.packages()
    assert run(lab, host, "plan", "--cuda", "11.8", "--nvidia-driver", "keep").blockers == {}
