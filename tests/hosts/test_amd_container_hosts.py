"""AMD's driver and container toolkit, with no ROCm. The hosts have Debian's real jq."""

import json

import pytest

from tests.hosts.support import (
    apply,
    assert_survives_an_upgrade,
    host_with_dkms_in_reach,
    refused,
    run,
    trees,
)
from tests.hosts.test_container_hosts import install_engines
from tests.lab import Package

TOOLKIT = ("--roles", "amd_container_toolkit")
DRIVER = ("--rocm", "6.1", "--profile", "driver")
CDI, DOCKER = "/etc/cdi/amd.json", "/etc/docker/daemon.json"
CHECK = "amd_cdi: cdi files fit the driver"
pytestmark = pytest.mark.timeout(600)
both_managers = pytest.mark.parametrize("system", ["ubuntu22.04", "rocky9"])


def host_with_jq(lab, system):
    host = host_with_dkms_in_reach(lab, system, gpus=["mi210"], real="jq")
    if not host.system.apt:
        host.add_packages(Package("jq"))
    return host


@both_managers
def test_the_toolkit_comes_with_a_cdi_file_and_leaves_other_vendors_files_behind(lab, system):
    host = host_with_jq(lab, system)
    host.write("/etc/cdi/other.yaml", "kind: vendor.com/device\n")

    done = apply(lab, host, *DRIVER, "--amd-driver", "dkms", *TOOLKIT, "--reboot")

    assert CHECK in done.results("passed")
    assert "/dev/dri/renderD128" in host.read(CDI)
    assert trees(host) == []
    assert_survives_an_upgrade(host, "amd")
    host.run(f"sed -i s/renderD128/renderD129/ {CDI} /var/lib/gpuprov/amd-cdi.json")
    assert run(lab, host, "verify", code=1).results("failed") == [CHECK]
    host.reboot()
    assert CHECK in run(lab, host, "verify").results("passed")

    run(lab, host, "remove", "rocm")
    assert "amd-container-toolkit" not in host.packages()
    assert host.run(
        "find /etc/cdi /etc/systemd /usr/local/sbin -name '*amd*' -o -name 'other*'"
    ).stdout.split() == ["/etc/cdi/other.yaml"]

    run(lab, host, "rollback")
    assert "amd-container-toolkit" in host.packages()


@both_managers
def test_docker_is_configured_on_request_and_its_settings_outlive_an_update(lab, system):
    host = host_with_jq(lab, system)
    install_engines(host)
    host.write(DOCKER, '{"data-root": "/data", "features": {"buildkit": true}}\n')
    run(lab, host, "apply", *TOOLKIT)
    assert lab.gpuprov("lock", "-i", lab.inventory(host), "-o", "gpu.lock").code == 0
    assert "runtimes" not in json.loads(host.read(DOCKER))

    apply(lab, host, *TOOLKIT, "--container-runtime", "docker")
    settings = json.loads(host.read(DOCKER))
    assert settings == {
        "data-root": "/data",
        "features": {"buildkit": True, "cdi": True},
        "runtimes": {"amd": {"path": "amd-container-runtime", "args": []}},
    }

    lock = lab.directory / "gpu.lock"
    lock.write_text(lock.read_text().replace("1.3.0", "1.2.0"))
    host.write("/etc/cdi/other.yaml", "kind: vendor.com/device\n")
    assert [each["to"] for each in apply(lab, host, "--lock", lock).packages] == ["1.2.0-1"]
    assert json.loads(host.read(DOCKER)) == settings
    assert host.exists("/etc/cdi/other.yaml")

    run(lab, host, "remove", "rocm")
    assert json.loads(host.read(DOCKER)) == settings | {"runtimes": {}}


def test_a_hand_made_file_is_renewed_only_where_it_cannot_work(lab):
    host = host_with_jq(lab, "ubuntu22.04")
    run(lab, host, "apply", *TOOLKIT)
    host.run(f"sed -i s/all/mine/ {CDI}")
    assert run(lab, host, "apply", *TOOLKIT).status == "ok"

    host.run(f"""sed -i 's/"major": 1,/"major": 235,/' {CDI}""")
    theirs = host.read(CDI)
    apply(lab, host, *DRIVER, "--reboot")

    assert (host.read(f"{CDI}.before-gpuprov"), "235" in host.read(CDI)) == (theirs, False)

    host.write(
        "/etc/cdi/mine.yaml", "kind: amd.com/gpu\ndeviceNodes:\n- major: 1\n  path: /dev/dri/renderD199\n"
    )
    assert run(lab, host, "verify", *DRIVER, code=1).results("failed") == [CHECK]
    apply(lab, host, *DRIVER)
    assert "renderD128" in host.read("/etc/cdi/mine.yaml")


@pytest.mark.remedy("driver-missing")
def test_the_toolkit_waits_for_a_loaded_driver(lab):
    host = host_with_jq(lab, "ubuntu22.04")
    host.run("rmmod amdgpu")
    assert "driver-missing" in refused(lab, host, *DRIVER, *TOOLKIT).blockers

    run(lab, host, "apply", *DRIVER, "--amd-driver", "dkms", "--reboot")
    assert CHECK in run(lab, host, "apply", *DRIVER, *TOOLKIT).results("passed")


def test_a_system_without_it_is_refused_and_a_host_without_amds_cards_is_passed_over(lab):
    old, other = lab.host("ubuntu20.04", gpus=["mi210"]), lab.host("ubuntu22.04", gpus=["a100"])

    assert "not for Ubuntu 20.04" in refused(lab, old, *TOOLKIT).said("not-published")
    passed = run(lab, other, "apply", *TOOLKIT)
    assert (passed.packages, passed.notes) == (
        [],
        ["This host has no GPU of AMD's, so it does not get AMD's container toolkit."],
    )
