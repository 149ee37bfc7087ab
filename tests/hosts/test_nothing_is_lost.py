"""What is the user's survives a change, and the way back survives a failure."""

import pytest

from tests.hosts.support import assert_package_manager_works, run, status_of, target_of, trees, unchanged
from tests.lab import Package

OLD, NEW = ("--rocm", "6.0"), ("--rocm", "6.1")


def test_links_to_a_larger_disk_and_edited_configuration_survive(lab):
    host = lab.host("ubuntu20.04")
    host.write("/data/opt/matlab/licence", "mine")
    host.write("/data/thesis", "mine")
    host.run("rm -rf /opt; ln -s /data/opt /opt; ln -s /data /var/cache/gpuprov")
    host.install_by_hand(rocm="6.0")
    host.write("/etc/rocblas.conf", "edited\n")
    host.run(
        "echo /etc/rocblas.conf >>/var/lib/dpkg/info/rocblas.list;"
        r"sed -i '/^Package: rocblas$/a Conffiles:\n /etc/rocblas.conf 0' /var/lib/dpkg/status"
    )

    run(lab, host, "apply", *NEW)

    assert target_of(host, "/opt/rocm") == "/data/opt/rocm-6.1.0"
    assert host.run("cat /var/lib/gpuprov/changes/*/backup/etc/rocblas.conf").stdout == "edited\n"
    assert not [version for version in host.packages().values() if "60000" in version]

    run(lab, host, "remove", "rocm")

    assert host.read("/opt/matlab/licence") == "mine"
    assert trees(host, "/var/cache/gpuprov/*") == ["/var/cache/gpuprov/opt", "/var/cache/gpuprov/thesis"]


@pytest.mark.remedy("change-failed", "package-failed", "restore-failed")
def test_failed_changes_leave_the_rollback_point_alone(lab):
    host = lab.host("ubuntu20.04")
    host.install_by_hand(rocm="6.0")
    host.add_packages(Package("viewer", depends=["rocblas"]))
    host.fail_script("rocblas", once=True)
    with lab.mirror.missing("/amd/rocm/apt/6.0/*"):
        outcome = run(lab, host, "apply", *NEW, code=1)
    assert "viewer lacks the stack" in outcome.said("restore-failed")
    assert "change-failed" in status_of(lab, host).blockers

    run(lab, host, "apply", *NEW)
    assert status_of(lab, host).code == 0
    host.fail_script("rocblas", once=True)
    assert "restored" in run(lab, host, "apply", "--rocm", "6.2.4", code=1).warnings
    assert trees(host) == ["/opt/rocm", "/opt/rocm-6.1.0"]

    run(lab, host, "rollback")
    assert trees(host) == ["/opt/rocm", "/opt/rocm-6.0.0"]
    assert "viewer" in host.packages()
    assert_package_manager_works(host)


def test_a_restore_brings_back_what_can_be_had_and_names_the_rest(lab):
    host = lab.host("ubuntu20.04")
    host.install_by_hand(rocm="6.0")
    host.add_packages(Package("plugin", files={"/opt/rocm-6.0.0/lib/plugin.so": ""}))
    host.run("rm /etc/apt/sources.list.d/local-plugin.list")
    host.fail_script("rocblas", once=True)

    assert "but for plugin" in run(lab, host, "apply", *NEW, code=1).said("restored")

    assert host.packages()["rocm-libs"].startswith("6.0.0")
    assert_package_manager_works(host)


def test_the_users_driver_holds_and_link_outlast_gpuprov(lab):
    host = lab.host("ubuntu20.04", gpus=["t4"], headers=True)
    host.install("nvidia-driver-470-server")
    host.run("mkdir -p /usr/local/cuda-9.0/lib64; ln -s cuda-9.0 /usr/local/cuda")
    host.reboot()
    driver = {name for name in host.packages() if "nvidia" in name}

    run(lab, host, "apply", "--cuda", "12.2", "--cudnn", "none")
    run(lab, host, "rollback")
    run(lab, host, "remove", "cuda")
    assert driver <= host.packages().keys()
    assert target_of(host, "/usr/local/cuda") == "/usr/local/cuda-9.0"

    host.run("apt-mark hold nvidia-driver-470-server")
    run(lab, host, "apply", "--cuda", "11.2", "--cudnn", "none")
    assert "not by gpuprov" in run(lab, host, "plan", "--cuda", "12.2", code=1).said("package-held")
    run(lab, host, "remove", "cuda")
    assert host.run("apt-mark showhold").stdout == "nvidia-driver-470-server\n"


def test_after_a_power_cut_jobs_are_respected_and_a_deleted_change_is_no_trap(lab):
    host = lab.host("ubuntu20.04", gpus=["mi210"])
    request = (*NEW, "--amd-driver", "kernel")
    host.pause_script("rocblas")
    process = lab.popen("apply", "-i", lab.inventory(host), *request)
    host.wait_for_pause()
    host.power_cut()
    lab.finish(process)
    pid = host.spawn("exec sleep 300 </dev/kfd")

    assert [finding["code"] for finding in status_of(lab, host).findings] == ["change-unfinished"]
    with unchanged(host):
        assert "gpu-busy" in run(lab, host, "apply", *request, code=1).blockers

    host.run(f"kill {pid}; rm -r /var/lib/gpuprov/changes/*")
    assert run(lab, host, "apply", *request).results("failed") == []
    assert_package_manager_works(host)


def test_on_dnf_the_plan_keeps_secrets_and_minds_only_its_own_business(lab):
    host = lab.host("ubi9")
    host.add_vendor_sources(rocm="6.0")
    host.run("sed -i '/^enabled/a password=Sup3rSecret' /etc/yum.repos.d/rocm.repo")
    host.add_packages(Package("myapp", depends=["libfoo"]), Package("libfoo"))
    host.run("rpm -e --nodeps libfoo; rm /etc/yum.repos.d/local-myapp.repo")
    host.write("/etc/dnf/plugins/versionlock.conf", "[main]\nenabled = 0\nlocklist = /etc/locks\n")
    host.write("/etc/locks", "openssl-1:3.0.7-1.*\n")

    plan = run(lab, host, "plan", *NEW)

    assert "Sup3rSecret" not in plan.result.output
    assert "password=***" in plan.result.stdout
    assert "myapp" not in [package["name"] for package in plan.packages]
    assert "/etc/locks" in plan.said("locks-enabled")


def test_a_change_that_stops_before_it_begins_leaves_the_rollback_point_alone(lab):
    host = lab.host("ubuntu20.04")
    run(lab, host, "apply", *NEW)
    point = host.read("/var/lib/gpuprov/rollback.yml")
    host.add_packages(Package("monitor"), install=False)
    host.fail_script("monitor")
    host.install("monitor", check=False)

    assert "packages-unconfigured" in run(lab, host, "apply", "--rocm", "6.0", code=1).blockers

    assert host.read("/var/lib/gpuprov/rollback.yml") == point
    assert "change-failed" not in status_of(lab, host).blockers
