"""The faults of docs/guarantees.md, while the controller fetches and hands over."""

import signal

import pytest

from tests.airgap.support import CONTROLLER, big_package, cut_off, packages_sent, role_for
from tests.hosts.support import (
    Outcome,
    assert_package_manager_works,
    both_managers,
    mirror_off,
    refused,
    run,
    unchanged,
)
from tests.lab import key

NEW = ("--rocm", "6.1", *CONTROLLER)
KEY = "/amd/rocm/rocm.gpg.key"
HALF_ARRIVED = "find /var/cache/gpuprov -name 'big*' -size +1900k | grep -q ."


@both_managers
def test_a_faulty_mirror_or_key_changes_nothing_and_is_named(lab, system):
    host, mirror, package = lab.host(system), lab.mirror, "/amd/*/6.1/*rocblas[_-]4*"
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
        assert mirror.amd in outcome.said("mirror-failed") and named in outcome.said("mirror-failed")
    stranger = key("stranger")
    with mirror.substitute(KEY, stranger.armored):
        assert stranger.fingerprint in refused(lab, host, *NEW).said("key-untrusted")
        outcome = refused(lab, host, *NEW, "--trusted-keys", stranger.fingerprint)
    assert outcome.blockers.keys() == {"mirror-failed" if host.system.apt else "key-untrusted"}

    assert run(lab, host, "apply", *NEW).status == "changed"


@pytest.mark.parametrize("resumes", [True, False])
def test_a_download_that_breaks_off_goes_on(lab, resumes):
    host = lab.host("ubuntu20.04")
    role, lab.mirror.resumes = role_for(lab, host, [big_package(4)], "[big]"), resumes

    with lab.mirror.break_off("*/big_*", times=1), lab.mirror.missing("/site/Packages*", 503, times=3):
        run(lab, host, "apply", *role, *CONTROLLER)

    (sent,) = packages_sent(lab).values()
    assert round(sent / 10**6) == (4 if resumes else 6) and "big" in host.packages()


@pytest.mark.parametrize(
    ("system", "fault"),
    [("ubuntu20.04", "link"), ("ubuntu20.04", "ctrl-c"), ("ubi9", "kill"), ("ubuntu20.04", "power")],
)
def test_an_interrupted_transfer_resumes_on_both_legs(lab, system, fault):
    host = lab.host(system)
    role, lab.mirror.resumes = (*role_for(lab, host, [big_package(4)], "[big]"), *CONTROLLER), True
    with unchanged(host, ignoring=("/var/cache/gpuprov",)), lab.mirror.stall("*/big[_-]*"):
        process = lab.popen("apply", "-i", lab.inventory(host), *role, "--json", "--timeout", "4")
        # The host has the first half while the controller still waits for the second.
        host.wait_until(HALF_ARRIVED)
        if fault == "link":
            host.drop_connections()
        elif fault == "power":
            host.power_cut()
            host.run("dd if=/dev/zero of=$(ls /var/cache/gpuprov/*/big*) bs=4k seek=9 count=1 conv=notrunc")
        else:
            process.send_signal(signal.SIGINT if fault == "ctrl-c" else signal.SIGKILL)
        assert lab.finish(process).code != 0
    lab.mirror.sent.clear()

    with cut_off(lab):
        done = run(lab, host, "apply", *role)

    assert [round(count / 10**6) for count in packages_sent(lab).values()] == [2]
    assert "downloaded 2 MB" in done.result.stderr
    assert ("downloaded 4 MB" in done.result.stderr) == (fault == "power")
    assert "big" in host.packages()


def test_a_disk_that_fills_during_the_transfer_is_named(lab):
    host = lab.host("ubuntu20.04")
    host.small_disk("/var/cache/gpuprov", free_kb=10_000)
    role = (*role_for(lab, host, [big_package(4)], "[big]"), *CONTROLLER)
    with lab.mirror.stall("*/big_*"):
        process = lab.popen("apply", "-i", lab.inventory(host), *role, "--json")
        host.wait_until(HALF_ARRIVED)
        host.small_disk("/var/cache/gpuprov", free_kb=100)

    assert "No space left" in Outcome(lab.finish(process), host.name).said("disk-space")
    assert "big" not in host.packages()
    host.small_disk("/var/cache/gpuprov", free_kb=10_000)
    assert run(lab, host, "apply", *role).status == "changed"


@both_managers
def test_a_power_cut_in_mid_change_is_repaired_with_no_controllers_cache(lab, system):
    host = lab.host(system)
    host.pause_script("miopen-hip")
    process = lab.popen("apply", "-i", lab.inventory(host), *NEW)
    host.wait_for_pause()
    host.power_cut()
    assert lab.finish(process).code == 1

    lab.gpuprov("cache", "--clear")
    with mirror_off(lab):
        assert run(lab, host, "apply", *NEW).status == "changed"
    assert host.packages()["rocm-core"].startswith("6.1")


def test_a_failed_change_is_undone_through_the_controller(lab):
    host = lab.host("ubuntu20.04")
    host.install_by_hand(rocm="6.0")
    host.fail_script("rocblas", once=True)

    with cut_off(lab):
        outcome = run(lab, host, "apply", *NEW, code=1)

    assert "restored" in outcome.warnings and host.packages()["rocm-core"].startswith("6.0")
    assert_package_manager_works(host)


def test_an_index_cannot_put_a_file_outside_its_copy(lab):
    host, mirror = lab.host("ubi9"), lab.mirror
    role, path = role_for(lab, host, [big_package(0)], "[big]"), "/site/repodata/repomd.xml"
    climbing = mirror.read(path).replace(b'href="repodata/', b'href="../../../../site/repodata/')

    with mirror.substitute(path, climbing):
        outcome = refused(lab, host, *role, *CONTROLLER)

    assert "outside its repository" in outcome.said("mirror-failed")
