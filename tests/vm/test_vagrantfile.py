"""The Vagrantfile as real Vagrant reads it, with what cannot be booted here: VirtualBox and passthrough."""

import json
import shutil
from pathlib import Path

import pytest

from gpuprov.core.resources import VAGRANT
from tests.lab import LabError

pytestmark = [pytest.mark.vm, pytest.mark.timeout(1800)]


@pytest.fixture
def describe(lab, toolbox):
    project = shutil.copytree(VAGRANT, lab.directory / "project", ignore=shutil.ignore_patterns(".vagrant"))
    script = shutil.copy(Path(__file__).with_name("describe.rb"), lab.directory)

    def read(settings):
        (project / "settings.yml").write_text(settings)
        return json.loads(toolbox.run("env", f"HOME={lab.home}", f"VAGRANT_CWD={project}", "ruby", script))

    return read


def test_each_default_is_a_distributions_file_with_a_grown_disk(describe):
    machines = describe("")

    boxes = {name: machine for name, machine in machines.items() if machine["box"]}
    assert len({machine["box"] for machine in boxes.values()}) == len(boxes) == 14
    assert {name.split()[1] for name in machines.keys() - boxes.keys()} == {"virtualbox"}
    assert all(machine["url"][0].startswith("https://") for machine in boxes.values())
    assert all(machine["disks"] == [64] for machine in boxes.values())
    assert "/focal/" in machines["ubuntu20.04 virtualbox"]["url"][0]
    assert "GenericCloud" in machines["rhel9 libvirt"]["url"][0]


def test_a_users_box_is_left_as_it_is(describe):
    machines = describe("os: ubi9\nbox: {name: mine/el9}\n").values()

    assert [(each["box"], each["disks"], each["provisioners"]) for each in machines] == [
        ("mine/el9", [], 0)
    ] * 2


def test_settings_reach_both_providers(describe):
    settings = 'os: rhel9\nmemory: 8192\npci: ["0001:3b:00.1"]\nbox: {url: "file:///a.box", sha256: "%s"}\n'

    machines, other = describe(settings % "aa" + "disk: 100\n"), describe(settings % "bb")

    libvirt, virtualbox = machines.pop("rhel9 libvirt"), machines.pop("rhel9 virtualbox")
    assert not machines
    assert (libvirt["url"], libvirt["sha256"], libvirt["memory"]) == (["file:///a.box"], "aa", 8192)
    (card,) = libvirt["pci"]
    assert [card[part] for part in ("domain", "bus", "slot", "function")] == ["0x0001", "0x3b", "0x00", "0x1"]
    assert ["pre-boot", ["modifyvm", "id", "--memory", "8192"]] in virtualbox["changes"]
    assert libvirt["disks"] == virtualbox["disks"] == [100]
    assert libvirt["box"] != other["rhel9 libvirt"]["box"]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ("memroy: 1024", "unknown key memroy"),
        ("box: {sha265: aa}", "unknown key sha265"),
        ("disk: 64G", 'disk: "64G" is not a whole number'),
    ],
)
def test_a_misspelt_setting_is_named(describe, settings, message):
    with pytest.raises(LabError, match=message):
        describe(settings)
