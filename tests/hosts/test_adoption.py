"""`adopt` on stacks that were installed by hand."""

import pytest
import yaml

from tests.hosts.support import assert_survives_an_upgrade, mirror_off, run, status_of, unchanged

pytestmark = pytest.mark.timeout(600)
PINS = ("/etc/apt/preferences.d", "/var/lib/gpuprov", "/var/log", "/var/lib/dpkg")


def variables_of(lab, host):
    return yaml.safe_load((lab.directory / "host_vars" / f"{host.name}.yml").read_text())


def test_a_mixed_fleet_is_pinned_as_it_is_with_no_repository(lab):
    amd, nvidia = lab.host("ubuntu20.04", gpus=["mi210"]), lab.host("ubuntu20.04", gpus=["a100"])
    bare = lab.host("ubuntu20.04")
    amd.install_by_hand(rocm="6.0")
    nvidia.install_by_hand(cuda="11.2", cudnn="8.1.0.77-1+cuda11.2", nvidia_driver="470")
    nvidia.reboot()
    inventory, packages = lab.inventory(amd, nvidia, bare), (amd.packages(), nvidia.packages())

    with mirror_off(lab), unchanged(amd), unchanged(nvidia):
        assert lab.gpuprov("adopt", "-i", inventory, "--check", "-o", "host_vars").code == 0
    with mirror_off(lab), unchanged(amd, ignoring=PINS), unchanged(nvidia, ignoring=PINS):
        result = lab.gpuprov("adopt", "-i", inventory, "-o", "host_vars", "--json")
        again = lab.gpuprov("adopt", "-i", inventory, "-o", "host_vars", "--json")

    assert [each["status"] for each in result.json["hosts"].values()] == ["changed", "changed", "skipped"]
    assert [each["status"] for each in again.json["hosts"].values()] == ["ok", "ok", "skipped"]
    assert f"Wrote {amd.name}.yml, {nvidia.name}.yml in host_vars" in result.stderr
    assert "Wrote" not in again.stderr
    assert (amd.packages(), nvidia.packages()) == packages
    assert variables_of(lab, amd)["gpuprov_rocm"] == "6.0"
    assert variables_of(lab, nvidia).items() >= {"gpuprov_cuda": "11.2", "gpuprov_cudnn": "8.1.0"}.items()
    assert status_of(lab, amd).pinned and status_of(lab, nvidia).pinned
    assert_survives_an_upgrade(nvidia, "cuda", "cudnn", "nvidia")
    assert run(lab, nvidia, "verify").results("failed") == []
    for host in (amd, nvidia):
        inexact = [
            each for each in result.json["hosts"][host.name]["findings"] if each["code"] == "adoption-inexact"
        ]
        done = run(lab, host, "apply")
        moved = done.packages
        assert moved or any("still pinned" in each["diff"] for each in done.changes), done
        assert bool(moved) == bool(inexact) and not [each for each in moved if each["from"]], moved


def test_on_dnf_only_the_versionlock_plugin_arrives_and_every_toolkit_is_pinned(lab):
    host = lab.host("rocky9", container=True)
    host.install_by_hand(cuda="11.8")
    host.install("cuda-toolkit-12-2")

    adopted = run(lab, host, "adopt")

    assert [each["name"] for each in adopted.packages] == ["python3-dnf-plugin-versionlock"]
    assert adopted.variables["gpuprov_cuda"] == "12.2,11.8"
    assert_survives_an_upgrade(host, "11-8", "12-2")
    (change,) = run(lab, host, "history").history
    assert change["command"] == "adopt"
    assert change["from"] == change["to"] == {"cuda": "12.2", "also_cuda": "11.8"}


@pytest.mark.remedy("adoption-inexact")
def test_a_part_of_a_stack_is_pinned_and_said_to_be_one(lab):
    host = lab.host("ubuntu20.04", container=True)
    host.install_by_hand(rocm="6.1", packages=["rocminfo"])

    assert "adoption-inexact" in run(lab, host, "adopt", "-o", "host_vars").warnings

    assert run(lab, host, "apply").status == "changed"
    assert run(lab, host, "adopt").warnings == {}


@pytest.mark.remedy("variables-unwritten")
def test_a_hosts_own_variables_are_not_replaced(lab):
    host = lab.host("ubuntu20.04", container=True)
    host.install_by_hand(cuda="11.8")
    own = lab.directory / "host_vars" / f"{host.name}.yaml"
    own.parent.mkdir()
    own.write_text("rack: 4\n")

    assert "gpuprov_cuda: 11.8" in run(lab, host, "adopt", "-o", "host_vars", code=1).said(
        "variables-unwritten"
    )
    assert [(each.name, each.read_text()) for each in own.parent.iterdir()] == [(own.name, "rack: 4\n")]

    assert run(lab, host, "adopt", "-o", "elsewhere").status == "ok"
    assert (lab.directory / "elsewhere" / f"{host.name}.yml").exists()
