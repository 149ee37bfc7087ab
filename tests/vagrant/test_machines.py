"""What becomes of machines when things go wrong, and what is refused before one is made."""

import json
import os
import signal
import subprocess
import sys
import time

import pytest

from gpuprov.core.resources import VAGRANT
from gpuprov.core.yamlfile import load_yaml
from gpuprov.vagrant.inventory import login_of

TEST = ("test", "--os", "ubuntu20.04", "--rocm", "3.5.1")


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--os", "ubuntu20.4x"], "there is no system"),
        (["--os", ""], "--os: name a system"),
        (["--os", "ubi9"], "for ubi9, pass --box or --box-url"),
        (["--rocm", "3.4.9"], "there is no ROCm 3.4.9"),
        (["--from", "3.8"], "such as rocm=3.8"),
        (["--from", "rcom=3.8"], "Did you mean rocm?"),
        (["--from", "rocm=3.4.9"], "--from: there is no ROCm 3.4.9"),
        (["--from", "cudnn=8.0"], "it must name a stack"),
        (["--from", "rocm=3.8", "--from", "rocm=4.0"], "given twice"),
        (["--pci", "3:0"], "such as 03:00.0"),
        (["--pci", "03:00.0", "--provider", "virtualbox"], "needs the libvirt provider"),
        (["--box-url", "missing.box"], "neither a URL nor a file"),
        (["--box-sha256", "abc"], "64 hexadecimal digits"),
        (["--box", "mine", "--box-sha256", "a" * 64], "goes with --box-url"),
        (["--box", "mine", "--box-checksums", __file__], "goes with --box-url"),
        (["--box-checksums", __file__, "--box-sha256", "a" * 64], "either it or --box-sha256"),
        (["--image", "missing.img"], "--image: 'missing.img' is neither a URL nor a file"),
        (["--image", __file__, "--box-url", __file__], "either it or --box-url"),
        (["--image", __file__, "--provider", "virtualbox"], "a cloud image needs the libvirt provider"),
        (["--os", "debian12", "--provider", "virtualbox"], "debian12 has no default box for virtualbox"),
        (["--provider", "virtualbox"], "Install VirtualBox"),
    ],
)
def test_bad_input_makes_no_machine(gpuprov, vagrant, flags, message):
    result = gpuprov(*TEST, *flags, "--json")

    assert result.code == 2, result
    assert message in result.json["error"]
    assert vagrant.calls == vagrant.left == []


def test_it_says_what_to_install(gpuprov, vagrant):
    vagrant.set("no-plugin")
    assert "vagrant plugin install vagrant-libvirt" in gpuprov(*TEST).stderr

    (vagrant.bin / "vagrant").unlink()
    assert "Vagrant is not installed" in gpuprov(*TEST).stderr


def test_a_failed_start_is_explained_and_destroyed(gpuprov, vagrant, tmp_path, monkeypatch):
    vagrant.set("up.fails")
    monkeypatch.chdir(tmp_path)
    (tmp_path / "my #1.box").touch()

    result = gpuprov(*TEST, "--box-url", "my #1.box", "--pci", "03:00.0", "--disk", "0", "--json")

    assert result.code == 1
    assert result.json["stages"][0]["error"] == "`vagrant up` failed: It broke, at http://boxes/a."
    assert (vagrant.calls, vagrant.left) == (["up", "destroy"], [])
    assert json.loads((vagrant.bin / "settings.yml").read_text()) == {
        "os": "ubuntu20.04",
        "provider": "libvirt",
        "box": {"url": str(tmp_path / "my #1.box")},
        "disk": 0,
        "pci": ["03:00.0"],
    }


def test_a_root_that_cannot_grow_is_named_as_the_cause(gpuprov, vagrant):
    vagrant.set("up.fails", "on-lvm")

    error = gpuprov(*TEST, "--box", "mine", "--disk", "99", "--json").json["stages"][0]["error"]

    assert error.startswith("cannot grow the root file system: it is on LVM or encrypted. ")


def test_every_default_is_a_distributions_own_file_with_its_checksums():
    sites = ("https://cloud-images.ubuntu.com/", "https://cloud.debian.org/", "https://dl.rockylinux.org/")
    defaults = load_yaml(VAGRANT / "boxes.yml")

    for providers in defaults.values():
        for provider, box in providers.items():
            file = "image" if provider == "libvirt" else "url"
            assert box.keys() == {file, "checksums"}
            assert box[file].startswith(sites)
            assert box[file].rpartition("/")[0] == box["checksums"].rpartition("/")[0]


def test_a_machine_that_was_never_made_needs_no_destroying(gpuprov, vagrant):
    vagrant.set("up.fails", "destroy.fails", "no-box")

    assert gpuprov(*TEST).code == 1
    assert vagrant.left == []


def test_a_machine_that_cannot_be_destroyed_is_not_forgotten(gpuprov, vagrant):
    vagrant.set("up.fails", "destroy.fails")

    assert "gpuprov vagrant destroy ubuntu20.04`" in gpuprov(*TEST).stdout
    assert "gpuprov vagrant destroy ubuntu20.04-2`" in gpuprov(*TEST).stdout
    assert gpuprov("destroy", "--all").code == 1
    assert gpuprov("destroy", "../vagrant").code == gpuprov("destroy").code == 2
    assert vagrant.left == ["ubuntu20.04", "ubuntu20.04-2"]

    (vagrant.bin / "destroy.fails").unlink()
    assert gpuprov("destroy", "ubuntu20.04-2").code == 0
    assert vagrant.left == ["ubuntu20.04"]


def test_a_machine_that_is_down_is_not_listed(gpuprov, vagrant):
    vagrant.set("up.fails", "no-box")
    gpuprov(*TEST, "--keep")

    result = gpuprov("inventory")

    assert (result.code, result.stdout) == (1, "")
    assert "no machine is running" in result.stderr
    assert vagrant.calls == ["up", "status"]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGHUP])
def test_an_interrupt_destroys_the_machine_and_a_second_does_not_stop_that(vagrant, number):
    vagrant.set("up.waits", "destroy.waits")
    with subprocess.Popen(
        [sys.executable, "-m", "gpuprov", "vagrant", *TEST, "--json"],
        env=vagrant.environment,
        stdout=subprocess.PIPE,
        start_new_session=True,
        # A test run in the background would hand on its deafness to these signals.
        preexec_fn=lambda: signal.signal(number, signal.SIG_DFL),
    ) as process:
        for command in ("up", "destroy"):
            while process.poll() is None and not (vagrant.bin / f"{command}.is-waiting").exists():
                time.sleep(0.02)
            os.killpg(process.pid, number)
        (vagrant.bin / "destroy.waits").unlink()
        stages = json.load(process.stdout)["stages"]

    assert process.returncode == 130
    assert [(each["name"], each["result"]) for each in stages] == [
        ("up", "interrupted"),
        ("destroy", "passed"),
    ]
    assert vagrant.left == []


def test_a_remote_hypervisor_and_checked_host_keys_carry_over():
    login = login_of(
        "Host a\n  HostName 192.168.121.9\n  User vagrant\n  Port 22\n"
        "  IdentityFile /one\n  IdentityFile /two\n  ProxyCommand ssh 'kvm' -W %h:%p\n"
    )

    assert (login.address, login.port, login.user) == ("192.168.121.9", 22, "vagrant")
    assert login.ssh_args[1::2] == (
        "IdentityFile=/one",
        "IdentityFile=/two",
        "ProxyCommand=ssh 'kvm' -W %h:%p",
    )
