"""ROCm from 7.11 is seen, installed and pinned, and a host moves between it and the old layout."""

import pytest

from tests.export.exporting import assert_apply_finds_nothing, export, run_script
from tests.hosts.support import (
    apply,
    as_user,
    assert_package_manager_works,
    assert_survives_an_upgrade,
    refused,
    run,
    status_of,
    target_of,
    trees,
)
from tests.lab import Package


def amdrocm(host):
    return {name: version for name, version in host.packages().items() if name.startswith("amdrocm")}


def assert_no_file_is_missing(host):
    verify = "dpkg --verify" if host.system.apt else "rpm -Va --nodeps"
    assert not [line for line in host.run(verify, check=False).stdout.splitlines() if "/opt/" in line]


@pytest.mark.parametrize("system", ["ubuntu22.04", "ubi9"])
def test_from_the_old_layout_to_the_new_and_back(lab, system):
    host = lab.host(system, gpus=["mi210"], container=True)
    run(lab, host, "apply", "--rocm", "6.1", "--no-verify")
    old = {name: version for name, version in host.packages().items() if "60100" in version}
    # The file keeps the old home there, and dpkg would unpack through a link to it.
    host.write("/opt/rocm-6.1.0/notes.txt", "mine")

    done = apply(lab, host, "--rocm", "10.0")

    assert "rocm: hipcc compiles a kernel" in done.results("passed")
    assert as_user(host, "readlink -f $(command -v hipcc)") == "/opt/rocm/core-10.0/bin/hipcc"
    assert host.run("find /opt/rocm-6.1.0 -mindepth 1").stdout == "/opt/rocm-6.1.0/notes.txt\n"
    assert set(amdrocm(host).values()) == {"10.0.0-4"}
    assert {name.rpartition("-")[2] for name in amdrocm(host) if "-gfx" in name} == {"gfx90a"}
    assert "rocm-dev" not in host.packages()
    assert_survives_an_upgrade(host, "amdrocm")

    run(lab, host, "rollback")

    assert old.items() <= host.packages().items() and not amdrocm(host)
    assert (trees(host), target_of(host, "/opt/rocm")) == (
        ["/opt/rocm", "/opt/rocm-6.1.0"],
        "/opt/rocm-6.1.0",
    )
    assert_no_file_is_missing(host)
    assert_package_manager_works(host)


def test_an_install_by_hand_is_seen_adopted_replaced_and_removed(lab):
    host = lab.host("ubuntu24.04", gpus=["mi210"], container=True)
    host.install_by_hand(rocm="7.14")
    by_hand = amdrocm(host)
    (release,) = {version.partition("-")[0].removesuffix(".0") for version in by_hand.values()}
    assert status_of(lab, host).stack["rocm"] == release

    adopted = run(lab, host, "apply", "--rocm", release)
    assert not [package for package in adopted.packages if package["from"]]

    apply(lab, host, "--rocm", "10.1")
    assert trees(host, "/opt/rocm/core-*.*") == ["/opt/rocm/core-10.1"]

    run(lab, host, "remove", "rocm")
    assert (amdrocm(host), trees(host)) == ({}, [])


def test_each_patch_release_of_one_index_can_be_had(lab):
    host = lab.host("ubuntu24.04", gpus=["mi210"], container=True)

    for release, version in (("7.14.1", "7.14.1"), ("7.14", "7.14.0")):
        run(lab, host, "apply", "--rocm", release)
        assert {each.partition("-")[0] for each in amdrocm(host).values()} == {version}
        assert run(lab, host, "plan", "--rocm", "auto").status == "ok"

    assert "7.14.1" in refused(lab, host, "--rocm", "7.14.9").blockers["package-missing"]["message"]


def test_a_directory_that_a_package_owns_is_never_moved_aside(lab):
    host = lab.host("ubuntu22.04", gpus=["mi210"], container=True)
    host.add_packages(Package("our-plugin", "1.0", files={"/opt/rocm/plugins/ours.so": "ours"}))

    assert "our-plugin" in refused(lab, host, "--rocm", "6.1").blockers["path-owned"]["message"]

    forced = run(lab, host, "apply", "--rocm", "6.1", "--allow", "path-owned", code=1)
    script = run_script(host, export(lab, "script", "--os", "22.04", "--rocm", "6.1", "--container"))
    assert "step-failed" in forced.blockers
    assert script.code == 1 and "path-owned" in script.output
    assert_no_file_is_missing(host)


def test_an_export_of_the_new_layout_leaves_nothing_to_apply(lab):
    host = lab.host("ubuntu24.04", gpus=["mi210"], container=True)
    request = ("--os", "24.04", "--gpu", "mi210", "--container", "--rocm")

    result = run_script(host, export(lab, "script", *request, "7.14"))

    assert result.code == 0, result
    assert set(amdrocm(host).values()) == {"7.14.0-3"}
    assert_apply_finds_nothing(lab, host, "--rocm", "7.14")
    host.run("rm /var/lib/gpuprov/sets/rocm")
    assert "other-release" in run_script(host, export(lab, "script", *request, "7.2")).output
