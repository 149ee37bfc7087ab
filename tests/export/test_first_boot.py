"""User-data on the lab's hosts, which have no cloud-init: its three modules are played in their order."""

import pytest
import yaml

from gpuprov.core.settings import Settings
from gpuprov.export.request import Request, resolve_request
from gpuprov.export.script import first_boot_script
from tests.export.exporting import (
    A100,
    MOTD,
    RESULT,
    assert_apply_finds_nothing,
    export,
    write_files_and_runcmd,
    write_role,
)
from tests.hosts.support import run, status_of

SCRIPT = "/var/lib/gpuprov/first-boot.sh"
UNIT = "/etc/systemd/system/multi-user.target.wants/gpuprov-first-boot.service"


def place_script(lab, host, *, reboot=True, **request):
    mirrors = {"amd_mirror": lab.mirror.amd, "nvidia_mirror": lab.mirror.nvidia}
    settings = Settings(**request.pop("settings"), **mirrors, trusted_keys=tuple(lab.trusted_keys))
    resolved, _ = resolve_request(Request(settings=settings, **request))
    host.write(SCRIPT, first_boot_script(resolved, reboot=reboot))


def test_user_data_in_the_clear_needs_no_python(lab):
    host = lab.host("ubuntu20.04")
    write_role(lab, [{"file": {"path": "/etc/greeting", "content": "\thello \n\n"}}])

    write_files_and_runcmd(host, yaml.safe_load(export(lab, "cloud-init", *MOTD, "--max-bytes", "65535")))

    assert host.read(RESULT) == "ok motd: installed and checked\n"
    assert host.read("/etc/greeting") == "\thello \n\n"


def test_user_data_runs_through_its_reboot(lab):
    host = lab.host("ubuntu20.04", gpus=["a100"])
    (lab.directory / "own.yml").write_text("#cloud-config\nruncmd: ['ls /usr/local/cuda/bin >/root/seen']\n")
    config = yaml.safe_load(export(lab, "cloud-init", *A100, "--merge", "own.yml"))
    reboot_is_due = config["power_state"]["condition"]

    write_files_and_runcmd(host, config)

    assert "nvcc" in host.read("/root/seen")
    assert host.boots == 1
    host.run(reboot_is_due)
    host.reboot()
    assert host.read(RESULT).startswith("ok cuda 11.0")
    assert host.run(reboot_is_due, check=False).code
    assert not host.exists(UNIT)
    assert "Rebuild the initramfs" in host.read("/var/log/gpuprov/first-boot.log")
    assert_apply_finds_nothing(lab, host, *A100[4:])


def test_on_el9_without_a_reboot_the_checks_follow_the_next_boot(lab):
    host = lab.host("rocky9", gpus=["a100"], kernels=["5.14.0-427.42.1.el9_4.x86_64"])
    host.install("epel-release")
    place_script(lab, host, reboot=False, os="rocky9", gpus=("a100",), settings={"cuda": "12.2"})

    host.run(f"sh {SCRIPT}")

    assert host.read(RESULT).startswith("ok ")
    assert "a reboot is owed" in host.read(RESULT)
    host.reboot()
    assert host.read(RESULT).endswith("installed and checked\n")
    assert_apply_finds_nothing(lab, host, "--cuda", "12.2")


def test_it_waits_for_the_network_and_resumes_after_a_power_cut(lab):
    host = lab.host("ubuntu20.04", gpus=["rx580"])
    place_script(lab, host, os="ubuntu20.04", gpus=("rx580",), settings={"rocm": "3.5.1"})
    lab.mirror.stop()

    host.spawn(f"sh {SCRIPT}")

    host.wait_until("grep -s 'waiting for the network' /var/log/gpuprov/first-boot.log")
    assert host.read(RESULT).startswith("running")
    assert "\nBefore=cloud-final.service\n" in host.read(UNIT)
    host.machine.power_off()
    lab.mirror.start()
    host.machine.power_on()
    assert host.read(RESULT).startswith("ok rocm 3.5.1")


@pytest.mark.remedy("first-boot-failed")
def test_status_shows_a_failure(lab):
    host = lab.host("ubuntu20.04", gpus=["mi210"])
    place_script(lab, host, os="ubuntu20.04", gpus=("rx580",), settings={"rocm": "3.5.1"})

    assert host.run(f"sh {SCRIPT}", check=False).code == 1

    assert not host.exists(UNIT)
    findings = lab.gpuprov("status", "-i", lab.inventory(host), "--json").json["hosts"][host.name]["findings"]
    assert "gpu-mismatch" in {each["code"]: each["message"] for each in findings}["first-boot-failed"]

    run(lab, host, "apply", "--rocm", "6.1", "--amd-driver", "kernel", "--no-verify")
    assert "first-boot-failed" not in status_of(lab, host).blockers


def test_a_shutdown_during_the_installation_is_no_failure_and_the_next_boot_resumes(lab):
    host = lab.host("ubuntu20.04", gpus=["rx580"])
    place_script(lab, host, os="ubuntu20.04", gpus=("rx580",), settings={"rocm": "3.5.1"})
    host.pause_script("rocblas")
    script = host.spawn(f"exec sh {SCRIPT}")
    host.wait_for_pause()

    # As systemd ends a unit.
    host.run(f"kill -TERM {script} $(pgrep -x apt-get)")
    host.wait_until("flock -n /run/gpuprov.lock true")

    assert host.read(RESULT).startswith("running")
    host.clear_faults()
    lab.mirror.stop()
    host.power_cut()
    assert host.read(RESULT).startswith("ok rocm 3.5.1")
