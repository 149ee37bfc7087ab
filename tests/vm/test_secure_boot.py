"""Real Secure Boot: OVMF with Microsoft's keys, and Debian's signed shim, GRUB and kernels."""

import shutil
import sys
from pathlib import Path

import pytest

from tests.lab.cache import run
from tests.lab.debian_archive import KEYRING, Archive
from tests.lab.signing import flags, write_pair
from tests.vm.bootstrap import guest_root, tools_root
from tests.vm.disk import MIRROR
from tests.vm.qemu import Guest
from tests.vm.repositories import publish_driver
from tests.vm.toolbox import wait_for

pytestmark = [pytest.mark.vm, pytest.mark.timeout(3600)]

SHIM = "605dab50-e046-4300-abb6-3dd810dd8b23"
UPDATES = Archive("bookworm", ("linux-image-cloud-amd64 linux-headers-cloud-amd64",), security=True)


def firmware(directory, certificate):
    """QEMU's arguments for a machine whose owner has enrolled the certificate."""
    boot, variables = directory / "esp/EFI/BOOT", directory / "variables.fd"
    boot.mkdir(parents=True)
    shutil.copy(guest_root() / "usr/lib/shim/shimx64.efi.signed", boot / "BOOTX64.EFI")
    shutil.copy(guest_root() / "usr/lib/grub/x86_64-efi-signed/grubx64.efi.signed", boot / "grubx64.efi")
    (boot.parent / "debian").mkdir()
    (boot.parent / "debian/grub.cfg").write_text(
        "search --file --set=root /boot/grub/grub.cfg\n"
        "set prefix=($root)/boot/grub\nconfigfile $prefix/grub.cfg\n"
    )
    stock = tools_root() / "usr/share/OVMF/OVMF_VARS_4M.ms.fd"
    enrol = ("--add-mok", SHIM, certificate)
    run(Path(sys.executable).with_name("virt-fw-vars"), "-i", stock, "-o", variables, *enrol)
    return (
        *("-machine", "q35,smm=on", "-global", "driver=cfi.pflash01,property=secure,value=on"),
        *("-drive", "if=pflash,format=raw,readonly=on,file=/usr/share/OVMF/OVMF_CODE_4M.secboot.fd"),
        *("-drive", f"if=pflash,format=raw,file={variables}"),
        *("-drive", f"if=none,id=esp,format=raw,readonly=on,file=fat:{directory}/esp"),
        *("-device", "virtio-blk-pci,drive=esp,addr=1d.0"),
    )


def test_a_site_signed_module_loads_under_secure_boot_after_a_kernel_update(lab, toolbox):
    publish_driver(lab.mirror)
    lab.mirror.serve("updates", UPDATES.directory())
    pair, stranger = write_pair(lab.directory), write_pair(lab.directory, "stranger")
    guest = Guest(lab, toolbox, "#cloud-config\n", firmware(lab.directory, pair[1]))
    wait_for(lambda: guest.run("cloud-init status --wait").code == 0, "the first login", 900)
    assert guest.run("mokutil --sb-state").stdout == "SecureBoot enabled\n"
    options = f"signed-by={KEYRING} check-valid-until=no target=Packages"
    guest.run(f"echo 'deb [{options}] {MIRROR}/updates {UPDATES.name} main' >>/etc/apt/sources.list")
    old = guest.run("uname -r").stdout.strip()

    def gpuprov(command, *arguments, code=0):
        mirror = ("--nvidia-mirror", f"{MIRROR}/nvidia", "--trusted-keys", ",".join(lab.trusted_keys))
        request = ("-i", guest.inventory, "--nvidia-driver", "535", *mirror, "--timeout", "5m", "--json")
        result = lab.gpuprov(command, *request, *arguments, timeout=2400)
        assert result.code == code, str(result)
        return result.json["hosts"]["guest"]

    assert "secure-boot" in [each["code"] for each in gpuprov("plan", *flags(stranger), code=1)["findings"]]

    done = gpuprov("apply", *flags(pair), "--upgrade-kernel", "newest", "--reboot")

    new = guest.run("uname -r").stdout.strip()
    assert done["stack"]["kernel"] == new != old, "does Debian's security archive have a later kernel today?"
    assert {check["result"] for check in done["checks"]} == {"passed"}
    assert "[integrity]" in guest.run("cat /sys/kernel/security/lockdown").stdout
    assert guest.run("cat /sys/module/nvidia/version").stdout == "535.216.01\n"
    for kernel in (old, new):
        assert guest.run(f"modinfo -k {kernel} -F signer nvidia").stdout == "site\n"
    assert gpuprov("apply", *flags(pair), "--upgrade-kernel", new, "--no-verify")["status"] == "ok"

    # GRUB's own menu, and an owner who prefers the old kernel.
    guest.run("grub-editenv - set 'next_entry=1>2'")
    (blocker,) = gpuprov("plan", *flags(pair), "--upgrade-kernel", new, code=1)["findings"]
    assert blocker["code"] == "kernel-not-default" and f"starts {old}" in blocker["message"]
