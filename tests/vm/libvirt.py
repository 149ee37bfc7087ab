"""Real Vagrant and libvirt, with the lab's mirror in the place of the distributions' sites."""

import contextlib
import hashlib
import json
import shutil
import threading
from http.server import ThreadingHTTPServer

import yaml

from tests.lab import LabError
from tests.lab.cache import run
from tests.lab.mirror import Handler
from tests.vm import images
from tests.vm.disk import MIRROR_PORT, disk
from tests.vm.toolbox import wait_for

# The machine may have no KVM, and the network leads nowhere.
OWN_SETTINGS = """Vagrant.configure("2") do |config|
  config.vm.boot_timeout = 900
  config.vm.provider :libvirt do |libvirt|
    libvirt.driver = "qemu"
    libvirt.cpu_mode = "custom"
    libvirt.cpu_model = "qemu64"
    libvirt.graphics_type = "none"
    libvirt.management_network_mode = "none"
  end
end
"""
QEMU_CONF = 'namespaces = []\nuser = "root"\ngroup = "root"\ndynamic_ownership = 0\ncgroup_controllers = []\n'


def own_settings(lab, more=""):
    (lab.directory / "own.rb").write_text(OWN_SETTINGS + more)
    return lab.directory / "own.rb"


def build_box(lab):
    """A box as users have them, and a Vagrantfile with the settings that it needs."""
    parts = lab.directory / "box"
    parts.mkdir()
    shutil.copy(images.image(images.ROCKY_BOX), parts / "box.img")
    metadata = {"provider": "libvirt", "format": "qcow2", "virtual_size": images.GIGABYTES}
    (parts / "metadata.json").write_text(json.dumps(metadata))
    run("tar", "-C", parts, "-cf", lab.directory / "local.box", "metadata.json", "box.img")
    shutil.rmtree(parts)
    key = f'Vagrant.configure("2") {{ |config| config.ssh.private_key_path = "{disk()}/key" }}\n'
    return lab.directory / "local.box", own_settings(lab, key)


def redirect_defaults(project, mirror):
    """Changes only the scheme and host of each address in this copy of boxes.yml."""
    boxes = project / "boxes.yml"
    boxes.write_text(boxes.read_text().replace("https://", f"{mirror.url}/"))


def publish_default(project, mirror, system, image):
    """The image, among others in a list of checksums in its distribution's form."""
    default = yaml.safe_load((project / "boxes.yml").read_text())[system]["libvirt"]
    name = default["image"].rpartition("/")[2]
    algorithm, form = {
        "SHA256SUMS": (hashlib.sha256, "{sum} *{name}\n"),
        "SHA512SUMS": (hashlib.sha512, "{sum}  {name}\n"),
        f"{name}.CHECKSUM": (hashlib.sha256, "# {name}: {size} bytes\nSHA256 ({name}) = {sum}\n"),
    }[default["checksums"].rpartition("/")[2]]
    files = {f"minimal-{name}": b"before", name: image, f"{name}.manifest": b"after"}
    lines = [
        form.format(name=each, size=len(data), sum=algorithm(data).hexdigest())
        for each, data in files.items()
    ]
    mirror.add_file(default["image"].removeprefix(mirror.url), image)
    mirror.add_file(default["checksums"].removeprefix(mirror.url), "".join(lines))


def vagrant(lab, toolbox, project, *arguments):
    variables = (f"HOME={lab.home}", f"VAGRANT_CWD={project}", "USER=root", "VAGRANT_CHECKPOINT_DISABLE=1")
    return toolbox.run("env", *variables, "VAGRANT_DEFAULT_PROVIDER=libvirt", "vagrant", *arguments)


def root_file_system(lab, toolbox, project, machine):
    """Its type, and its size in GB."""
    answer = vagrant(lab, toolbox, project, "ssh", machine, "--no-tty", "-c", "findmnt -nbo FSTYPE,SIZE /")
    kind, size = answer.split()[-2:]
    return kind, int(size) / 2**30


def machines(toolbox):
    return virsh(toolbox, "list", "--all", "--name").split()


def virsh(toolbox, *arguments):
    return toolbox.run("virsh", "--quiet", "--connect", "qemu:///system", *arguments).strip()


def start_libvirt(toolbox):
    def answers():
        with contextlib.suppress(LabError):
            return virsh(toolbox, "version")

    toolbox.run("sh", "-c", 'printf %s "$1" >>/etc/libvirt/qemu.conf', "-", QEMU_CONF)
    toolbox.start("virtlogd")
    toolbox.start("libvirtd")
    wait_for(answers, "libvirtd", 120)


@contextlib.contextmanager
def mirror_for_guests(mirror):
    """The mirror on every address of the lab's network, since libvirt's bridge does not exist yet."""
    with ThreadingHTTPServer(("", MIRROR_PORT), Handler) as server:
        server.owner = mirror
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield
        finally:
            server.shutdown()
