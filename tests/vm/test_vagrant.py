"""`gpuprov vagrant`, from an installed wheel, with real Vagrant and libvirt."""

import hashlib
import json
import shutil
import signal
import sys
from functools import partial

import pytest

from tests.lab import LabError, checkout, isolation
from tests.lab.cache import digest, run
from tests.vm import images
from tests.vm.disk import MIRROR
from tests.vm.libvirt import (
    build_box,
    machines,
    mirror_for_guests,
    own_settings,
    publish_default,
    redirect_defaults,
    root_file_system,
    start_libvirt,
    vagrant,
    virsh,
)
from tests.vm.toolbox import wait_for

pytestmark = [pytest.mark.vm, pytest.mark.timeout(3600)]

DATA = "site/gpuprov/_data/vagrant"
KEPT = "state/gpuprov/vagrant/ubuntu20.04"


@pytest.fixture
def environment(lab, toolbox):
    programs, site = lab.directory / "bin", lab.directory / "site"
    programs.mkdir()
    toolbox.lend("vagrant", programs)
    with isolation.machine_network():
        run(sys.executable, "-m", "pip", "install", "--no-deps", "--target", site, checkout.TOP)
    redirect_defaults(lab.directory / DATA, lab.mirror)
    variables = {"PATH": f"{programs}:{lab.environment['PATH']}", "PYTHONPATH": str(site), "USER": "root"}
    # A warm start would run the checkout, whose defaults lead to the distributions' own sites.
    lab.warm = False
    where = [sys.executable, "-c", "from gpuprov.core.resources import VAGRANT; print(VAGRANT)"]
    assert (
        run(*where, env=lab.environment | variables, cwd=lab.directory).decode()
        == f"{lab.directory / DATA}\n"
    )
    start_libvirt(toolbox)
    with mirror_for_guests(lab.mirror):
        yield variables


@pytest.fixture
def request_flags(lab):
    return [
        *("vagrant", "test", "--os", "ubuntu20.04", "--rocm", "3.5.1", "--json"),
        *("--amd-mirror", f"{MIRROR}/amd", "--trusted-keys", ",".join(lab.trusted_keys)),
        *("--memory", "1024", "--cpus", "1", "--timeout", "2m"),
    ]


def assert_nothing_is_left(lab, toolbox):
    assert machines(toolbox) == []
    volumes = toolbox.run("ls", "/var/lib/libvirt/images").split()
    assert [name for name in volumes if "vagrant_box_image" not in name] == []
    assert list((lab.home / "state/gpuprov/vagrant").iterdir()) == []


def test_a_downgrade_is_tried_on_a_machine_that_is_then_listed_and_destroyed(
    lab, toolbox, environment, request_flags
):
    installed = digest(lab.directory / "site")
    publish_default(lab.directory / DATA, lab.mirror, "ubuntu20.04", images.image(images.UBUNTU).read_bytes())

    flags = [*request_flags, "--vagrantfile", own_settings(lab), "--from", "rocm=3.8", "--keep"]
    result = lab.gpuprov(*flags, env=environment, timeout=3000)

    assert result.code == 0, str(result)
    stages = {stage["name"]: stage for stage in result.json["stages"]}
    print({name: stage["seconds"] for name, stage in stages.items()})
    assert list(stages) == ["up", "identify", "apply --from", "apply", "apply again", "upgrade", "verify"]
    moves = {each["name"]: (each["from"], each["to"]) for each in stages["apply"]["host"]["packages"]}
    assert moves["rocm-dev"] == ("3.8.0-30", "3.5.1-34")
    assert [each["name"] for each in stages["upgrade"]["host"]["packages"]] == ["outdated"]
    assert "passed" in {check["result"] for check in stages["verify"]["host"]["checks"]}
    assert digest(lab.directory / "site") == installed
    (machine,) = machines(toolbox)
    assert "1048576 KiB" in virsh(toolbox, "dominfo", machine)
    assert root_file_system(lab, toolbox, lab.home / KEPT, "ubuntu20.04") == (
        "ext4",
        pytest.approx(63, abs=1),
    )
    assert result.json["warnings"] == []

    listed = lab.gpuprov("vagrant", "inventory", env=environment)
    assert listed.code == 0, listed
    (lab.directory / "vms.yml").write_text(listed.stdout)
    status = lab.gpuprov("status", "-i", "vms.yml", "--json", env=environment)
    assert status.json["hosts"]["ubuntu20.04"]["stack"] == {"rocm": "3.5.1"}, status
    assert not (lab.home / ".ssh/known_hosts").exists()

    assert lab.gpuprov("vagrant", "destroy", "ubuntu20.04", env=environment).code == 0
    assert_nothing_is_left(lab, toolbox)


def test_a_users_box_without_cloud_init_grows_to_the_size_asked(lab, toolbox, environment, request_flags):
    box, own = build_box(lab)
    checksum = run("sha256sum", box).split()[0].decode()
    flags = ["--box-url", box, "--box-sha256", checksum, "--vagrantfile", own, "--disk", "12", "--keep"]

    result = lab.gpuprov(*request_flags, *flags, env=environment, timeout=3000)

    assert result.code == 0, str(result)
    kept = lab.home / KEPT
    assert root_file_system(lab, toolbox, kept, "ubuntu20.04") == ("xfs", pytest.approx(12, abs=0.2))
    (kept / "settings.yml").write_text(
        json.dumps(json.loads((kept / "settings.yml").read_text()) | {"disk": 20})
    )
    with pytest.raises(LabError, match="the provider left the disk at 12 GB, not 20"):
        vagrant(lab, toolbox, kept, "provision")


def test_a_wrong_checksum_and_ctrl_c_leave_no_machine(lab, toolbox, environment, request_flags):
    image = shutil.copy(images.image(images.UBUNTU), lab.directory / "my #1.img")
    request_flags += ["--image", image, "--vagrantfile", own_settings(lab)]
    wrong = hashlib.sha256(b"another box").hexdigest()
    refused = lab.gpuprov(*request_flags, "--box-sha256", wrong, env=environment)
    assert refused.code == 1, refused
    assert f"not {wrong}" in refused.json["stages"][0]["error"]

    # A test run in the background would hand on its deafness to the signal.
    listen = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    process = lab.popen(*request_flags, env=environment, preexec_fn=listen)
    wait_for(lambda: process.poll() is not None or virsh(toolbox, "list", "--name"), "a machine", 600)
    process.send_signal(signal.SIGINT)
    result = lab.finish(process)

    assert result.code == 130, str(result)
    outcomes = [(stage["name"], stage["result"]) for stage in result.json["stages"]]
    assert outcomes == [("up", "interrupted"), ("destroy", "passed")]
    assert_nothing_is_left(lab, toolbox)
