"""The Vagrantfile under plain `vagrant up`: the default images, their checksums, and the disk."""

import shutil

import pytest

from gpuprov.core.resources import VAGRANT
from tests.lab import LabError
from tests.vm import images
from tests.vm.libvirt import (
    machines,
    own_settings,
    publish_default,
    redirect_defaults,
    root_file_system,
    start_libvirt,
    vagrant,
)

pytestmark = [pytest.mark.vm, pytest.mark.timeout(3600)]

STOP_BEFORE_BOOT = 'Vagrant.configure("2") { |c| c.trigger.before(:up) { |t| t.ruby { abort "stopped" } } }\n'


@pytest.fixture
def project(lab, toolbox):
    directory = shutil.copytree(VAGRANT, lab.directory / "project", ignore=shutil.ignore_patterns(".vagrant"))
    redirect_defaults(directory, lab.mirror)
    start_libvirt(toolbox)
    return directory


def test_rockys_layout_grows_and_boots_again(lab, toolbox, project):
    publish_default(project, lab.mirror, "rhel9", images.image(images.ROCKY).read_bytes())
    (project / "settings.yml").write_text(f"memory: 1024\ncpus: 1\nvagrantfiles: [{own_settings(lab)}]\n")

    vagrant(lab, toolbox, project, "up", "rhel9")
    grown = root_file_system(lab, toolbox, project, "rhel9")
    lab.mirror.stop()
    vagrant(lab, toolbox, project, "reload", "rhel9")

    assert grown == root_file_system(lab, toolbox, project, "rhel9") == ("xfs", pytest.approx(64, abs=1))
    look = "cloud-init status; cat .ssh/authorized_keys"
    state = vagrant(lab, toolbox, project, "ssh", "rhel9", "--no-tty", "-c", look)
    assert "status: done" in state and "insecure" not in state
    vagrant(lab, toolbox, project, "destroy", "--force", "rhel9")
    assert machines(toolbox) == []


def test_only_a_download_that_matches_its_publishers_list_becomes_a_box(lab, toolbox, project):
    toolbox.run("qemu-img", "create", "-f", "qcow2", lab.directory / "empty.qcow2", "1G")
    empty = (lab.directory / "empty.qcow2").read_bytes()
    (project / "stop.rb").write_text(STOP_BEFORE_BOOT)
    (project / "settings.yml").write_text("vagrantfiles: [stop.rb]\n")
    systems = ["debian13", "rhel10", "ubuntu26.04"]
    for system in systems:
        publish_default(project, lab.mirror, system, empty)

    def up(system, message):
        with pytest.raises(LabError, match=message):
            vagrant(lab, toolbox, project, "up", system)

    def boxes():
        return [line.split("-")[1] for line in vagrant(lab, toolbox, project, "box", "list").splitlines()]

    for system in systems:
        with lab.mirror.substitute("*64.[qi]*[2g]", empty + b"x"):
            up(system, "has the checksum [0-9a-f]+, not")
    with lab.mirror.substitute("*/SHA512SUMS", "<html>Moved</html>"):
        up("debian13", "has no SHA-256 or SHA-512 checksum for debian-13-generic-amd64.qcow2")
    up("debian12", "cannot fetch http://127.0.0.1:[0-9]+/.*/SHA512SUMS")
    publish_default(project, lab.mirror, "debian12", b"no disk")
    up("debian12", "debian-12-generic-amd64.qcow2 is not a qcow2 image")
    assert toolbox.run("find", lab.home / ".vagrant.d", "-name", "*.img") == ""

    for system in systems:
        up(system, "stopped")
    assert boxes() == systems
    lab.mirror.stop()
    up("debian13", "stopped")


def test_a_ready_box_is_held_against_its_list_too(lab, toolbox, project):
    lab.mirror.add_file("boxes/a.box", "a box")
    lab.mirror.add_file("boxes/a.box.CHECKSUM", f"SHA256 (a-20260525.box) = {'5e' * 32}\n")
    url = f"{lab.mirror.url}/boxes/a.box"
    (project / "settings.yml").write_text(f"os: rhel9\nbox:\n  url: {url}\n  checksums: {url}.CHECKSUM\n")

    with pytest.raises(LabError, match=f"Expected: {'5e' * 32}"):
        vagrant(lab, toolbox, project, "up")
