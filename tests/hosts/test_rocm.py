"""ROCm is installed, pinned, upgraded, downgraded and removed over SSH."""

import pytest

from tests.hosts.support import (
    apply,
    as_user,
    assert_package_manager_works,
    assert_survives_an_upgrade,
    both_managers,
    run,
    status_of,
    target_of,
    trees,
    unchanged,
)

STACK = ("roc", "hip", "hsa", "amdgpu", "miopen", "rccl", "comgr")


def test_the_plan_is_exact_and_the_install_stays_put(lab):
    host = lab.host("ubuntu20.04", gpus=["mi210"])
    before = host.packages()
    with unchanged(host):
        plan = run(lab, host, "plan", "--rocm", "6.1", "--exit-code", code=3)
    assert plan.status == "pending"
    assert all(package["download_bytes"] > 0 for package in plan.packages)
    assert any("+/opt/rocm/lib" in change["diff"] for change in plan.changes)
    assert not trees(host, "/tmp/gpuprov*")

    done = apply(lab, host, "--rocm", "6.1")

    arrived = {name: version for name, version in host.packages().items() if before.get(name) != version}
    assert arrived == {package["name"]: package["to"] for package in plan.packages}
    assert done.packages == plan.packages
    assert arrived["rocm-dev"] == "6.1.0.60100-82~20.04"
    assert {"rocblas", "miopen-hip", "rccl", "hip-runtime-amd", "amdgpu-dkms"} <= arrived.keys()
    assert as_user(host, "readlink -f $(command -v rocminfo)") == "/opt/rocm-6.1.0/bin/rocminfo"
    assert {"video", "render"} <= set(as_user(host, "id -nG").split())
    assert done.reboot_required
    assert "rocm: rocminfo sees every gpu" in done.results("skipped")

    host.add_vendor_sources(rocm="6.2.4")
    assert_survives_an_upgrade(host, *STACK)
    host.reboot()
    checked = run(lab, host, "verify", "--rocm", "6.1")
    assert {check["result"] for check in checked.checks} == {"passed"}
    assert not checked.reboot_required
    assert run(lab, host, "plan", "--rocm", "6.1", "--exit-code").status == "ok"


@pytest.mark.parametrize(
    ("kernel", "driver"), [("5.4.0-150-generic", "kernel"), ("4.15.0-112-generic", "dkms")]
)
def test_3_5_1_installs_on_18_04_with_no_python_curl_or_gpg(lab, kernel, driver):
    host = lab.host("ubuntu18.04", gpus=["rx580"], kernel=kernel)
    assert host.run("command -v python3 python curl gpg lspci", check=False).stdout == ""

    done = apply(lab, host, "--rocm", "3.5.1", "--reboot")

    assert done.stack == {"rocm": "3.5.1", "amd_driver": driver}
    assert ("rock-dkms" in host.packages()) == (driver == "dkms")
    assert "gfx803" in as_user(host, "rocminfo")
    assert "/opt/rocm/hip/lib" in as_user(host, "echo $LD_LIBRARY_PATH")


def test_ubi9_goes_from_6_0_to_6_1_and_back(lab):
    host = lab.host("ubi9", gpus=["mi210"])
    host.install_perl_modules("6.0")
    apply(lab, host, "--rocm", "6.0")
    first = host.packages()
    assert "amdgpu-dkms" not in first

    with unchanged(host):
        plan = run(lab, host, "plan", "--rocm", "6.1")
    assert apply(lab, host, "--rocm", "6.1").packages == plan.packages
    assert host.packages()["rocm-core"] == "6.1.0.60100-82.el9"
    assert trees(host) == ["/opt/rocm", "/opt/rocm-6.1.0"]

    apply(lab, host, "--rocm", "6.0")
    assert host.packages() == first
    assert trees(host) == ["/opt/rocm", "/opt/rocm-6.0.0"]
    assert target_of(host, "/opt/rocm") == "/opt/rocm-6.0.0"
    host.add_vendor_sources(rocm="6.2.4")
    assert_survives_an_upgrade(host, *STACK)
    assert_package_manager_works(host)


def test_packages_with_one_version_in_two_releases_move_too(lab):
    host = lab.host("ubuntu18.04", gpus=["rx580"])
    host.install_by_hand(rocm="3.5")
    version = host.packages()["llvm-amdgpu"]

    apply(lab, host, "--rocm", "3.5.1")

    assert host.packages()["llvm-amdgpu"] == version
    assert trees(host) == ["/opt/rocm", "/opt/rocm-3.5.1"]
    host.add_vendor_sources(rocm="3.5")
    host.upgrade()
    assert trees(host) == ["/opt/rocm", "/opt/rocm-3.5.1"]


def test_an_upgrade_across_the_drivers_renaming_and_back(lab):
    host = lab.host("ubuntu20.04", gpus=["mi100"], kernel="5.4.0-42-generic")
    host.install_by_hand(rocm="4.0", amd_driver=True)

    apply(lab, host, "--rocm", "5.4.1", "--amd-driver", "dkms")
    assert [name for name in host.packages() if name.endswith("-dkms")] == ["amdgpu-dkms"]
    assert trees(host) == ["/opt/rocm", "/opt/rocm-5.4.1"]

    apply(lab, host, "--rocm", "4.0", "--amd-driver", "dkms")
    assert [name for name in host.packages() if "amdgpu" in name and name != "llvm-amdgpu"] == []
    assert trees(host, "/etc/apt/*/gpuprov-amdgpu*") == []
    assert_package_manager_works(host)


def test_amds_rocminfo_wins_over_ubuntus_higher_version_and_a_rollback_returns_that(lab):
    host = lab.host("ubuntu22.04", gpus=["mi210"])
    host.install("rocminfo")
    assert host.packages()["rocminfo"] == "5.0.0-1"

    apply(lab, host, "--rocm", "5.7.1")

    assert host.packages()["rocminfo"].startswith("1.0.0.50701")
    assert_survives_an_upgrade(host, *STACK)

    run(lab, host, "rollback")
    assert host.packages()["rocminfo"] == "5.0.0-1"
    assert status_of(lab, host).stack["rocm"] == "5.0.0"

    run(lab, host, "remove", "rocm")
    assert "rocminfo" not in host.packages()


@pytest.mark.parametrize(("system", "release"), [("ubuntu24.04", "7.2"), ("rocky9", "6.2.4")])
def test_later_systems_come_from_the_same_data(lab, system, release):
    host = lab.host(system, gpus=["mi210"])
    if system == "rocky9":
        host.install("epel-release")

    done = apply(lab, host, "--rocm", release, "--reboot", "--allow", "repository-disabled")

    assert host.packages()["rocm-core"].startswith(release)
    assert {check["result"] for check in done.checks} == {"passed"}


@both_managers
def test_the_same_release_is_adopted_and_then_removed_without_trace(lab, system):
    host = lab.host(system, gpus=["mi210"], container=True)
    host.install_by_hand(rocm="6.1")
    installed = host.packages()

    adopted = apply(lab, host, "--rocm", "6.1")
    assert all(package["from"] is None for package in adopted.packages)
    assert installed.items() <= host.packages().items()

    assert run(lab, host, "remove", "rocm").status == "changed"
    assert not [
        name for name in host.packages() if any(word in name for word in STACK) and "procps" not in name
    ]
    assert trees(host) == []
    assert [path for path in host.snapshot() if path.startswith("/etc") and "gpuprov" in path] == []
    assert host.run("grep -rs gpuprov /etc/dnf/plugins", check=False).stdout == ""
    assert_package_manager_works(host)
    with unchanged(host):
        assert run(lab, host, "remove", "rocm").status == "ok"


def test_a_mixed_fleet_in_one_run(lab):
    hosts = [
        lab.host("ubuntu20.04", name="mi", gpus=["mi210"]),
        lab.host("ubuntu20.04", name="rx", gpus=["rx580"]),
        lab.host("ubuntu20.04", name="nv", gpus=["a100"]),
        lab.host("ubuntu20.04", name="cpu"),
        lab.host("ubuntu20.04", name="off"),
    ]
    inventory = lab.inventory(*hosts)
    hosts[-1].close()

    with unchanged(hosts[1]), unchanged(hosts[2]):
        result = lab.gpuprov("apply", "-i", inventory, "--rocm", "6.1", "--json")

    found = result.json["hosts"]
    assert result.code == 1
    assert [found[host.name]["status"] for host in hosts] == [
        "changed",
        "refused",
        "skipped",
        "changed",
        "unreachable",
    ]
    (lone,) = (finding for finding in found["cpu"]["findings"] if finding["code"] == "no-gpu")
    assert lone["message"].endswith("Other hosts of this run have GPUs.")
    assert "--limit '!cpu'" in lone["remedy"]
    rest = lab.gpuprov("plan", "-i", inventory, "--rocm", "6.1", "--limit", "!cpu", "--json")
    assert list(rest.json["hosts"]) == ["mi", "rx", "nv", "off"]
    alone = lab.gpuprov("plan", "-i", inventory, "--rocm", "6.1", "--limit", "cpu")
    assert "No GPU was found" in alone.stdout
    assert "Other hosts" not in alone.stdout
    assert "amdgpu-dkms" in hosts[0].packages()
    assert "amdgpu-dkms" not in hosts[3].packages()
    assert lab.gpuprov("apply", "-i", inventory, "--rocm", "6.1", "--limit", "nv").code == 1
    assert lab.gpuprov("apply", "-i", inventory, "--rocm", "6.1", "--limit", "mi,nv").code == 0


def test_local_works_through_sudo(lab):
    host = lab.host("ubuntu22.04", gpus=["mi210"])
    arguments = ("apply", "--local", "--rocm", "6.1", "--amd-driver", "kernel", "--json", *lab.mirror_flags)

    first, second = (host.gpuprov(*arguments, user=host.user) for _ in range(2))

    assert [[each["status"] for each in result.json["hosts"].values()] for result in (first, second)] == [
        ["changed"],
        ["ok"],
    ]
    assert "gfx90a" in as_user(host, "rocminfo")


@pytest.mark.remedy("check-failed")
def test_verify_sees_each_kind_of_damage_and_apply_mends_it(lab):
    host = lab.host("ubuntu20.04", gpus=["mi210"])
    arguments = ("--rocm", "6.1", "--amd-driver", "kernel")
    run(lab, host, "apply", *arguments)
    host.run(
        "apt-mark unhold rocblas; ln -sfn /usr /opt/rocm; gpasswd -d ops render; gpasswd -d ops video;"
        "rm /etc/profile.d/*gpuprov* /etc/ld.so.conf.d/*rocm*; ldconfig"
    )

    with unchanged(host):
        damaged = run(lab, host, "verify", *arguments, code=1)
    assert set(damaged.results("failed")) == {
        "rocm: packages are pinned",
        "rocm: link points at the release",
        "rocm: variables name the release",
        "rocm: login shell finds the release",
        "rocm: loader finds the release",
        "rocm: ordinary user can open the device",
        "rocm: rocminfo sees every gpu",
        "rocm: hip starts",
    }

    lab.mirror.requests.clear()
    mended = apply(lab, host, *arguments)
    assert (mended.packages, mended.results("failed"), lab.mirror.requests) == ([], [], [])

    host.run("dpkg --purge --force-depends --force-hold rocfft")
    assert "rocm: packages are pinned" in run(lab, host, "verify", code=1).results("failed")
    assert [package["name"] for package in apply(lab, host, *arguments).packages] == ["rocfft"]
