"""Exported user-data under real cloud-init, systemd and DKMS, and then a change of driver with no reboot."""

import time

import pytest

from tests.vm.disk import MIRROR
from tests.vm.qemu import Guest
from tests.vm.repositories import publish_driver
from tests.vm.toolbox import wait_for

pytestmark = [pytest.mark.vm, pytest.mark.timeout(3600)]


def first_boot_result(guest):
    result = guest.run("cat /var/lib/gpuprov/first-boot.result").stdout
    return result if result.startswith(("ok", "failed")) else ""


def boots(guest):
    return len(guest.run("journalctl --quiet --list-boots").stdout.splitlines())


def loaded_driver(guest):
    """Its version, once DKMS has confirmed that it built that one."""
    version = guest.run("cat /sys/module/nvidia/version").stdout.strip()
    (built,) = guest.run("dkms status").stdout.splitlines()
    assert built.startswith(f"nvidia/{version}, ") and built.endswith("installed")
    return version


def test_user_data_leads_through_one_reboot_to_a_verified_host(lab, toolbox):
    publish_driver(lab.mirror)
    request = ["--cuda", "12.2", "--nvidia-mirror", f"{MIRROR}/nvidia"]
    request += ["--trusted-keys", ",".join(lab.trusted_keys)]
    exported = lab.gpuprov("export", "cloud-init", "--os", "ubuntu20.04", "--gpu", "t4", *request)
    assert exported.code == 0, exported

    def gpuprov(*arguments):
        result = lab.gpuprov(*arguments, "-i", guest.inventory, *request, "--json", timeout=1500)
        assert result.code == 0, str(result)
        return result.json["hosts"]["guest"]

    started = time.monotonic()
    guest = Guest(lab, toolbox, exported.stdout)
    wait_for(lambda: guest.run("true").code == 0, "the first login", 600)
    result = wait_for(lambda: first_boot_result(guest), "the first boot's result", 1500, pause=15)
    print(f"first boot: {time.monotonic() - started:.0f} s")

    assert result.startswith("ok"), guest.run("tail -n 100 /var/log/gpuprov/first-boot.log").output
    assert (boots(guest), loaded_driver(guest)) == (2, "535.216.01")
    assert guest.run("ip route show default").output == ""
    assert guest.run("systemctl is-system-running --wait").stdout == "running\n"
    assert "status: done" in guest.run("cloud-init status").stdout

    checks = gpuprov("verify")["checks"]
    assert {check["result"] for check in checks if "nvidia" in check["name"]} == {"passed"}
    status = gpuprov("status")
    assert (status["first_boot"], status["reboot_required"], status["pinned"]) == (
        result.strip(),
        False,
        True,
    )
    again = gpuprov("apply", "--no-verify")
    assert (again["status"], again["packages"], again["changes"]) == ("ok", [], [])

    started = time.monotonic()
    moved = gpuprov("apply", "--nvidia-driver", "570")
    print(f"change of driver: {time.monotonic() - started:.0f} s")

    assert (moved["status"], moved["reboot_required"]) == ("changed", False)
    assert {check["result"] for check in moved["checks"] if "nvidia" in check["name"]} == {"passed"}
    assert (boots(guest), loaded_driver(guest)) == (2, "570.211.01")
    assert first_boot_result(guest) == result
