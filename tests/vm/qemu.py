"""One emulated machine that boots from user-data, and can reach the lab's mirror alone."""

import subprocess

import yaml

from tests.lab import Result
from tests.vm.disk import CARD_SLOT, KERNEL_ARGUMENTS, MIRROR_ADDRESS, MIRROR_PORT, disk

SSH_PORT = 2222
# cloud-init makes new host keys.
ANY_HOST_KEY = "-o StrictHostKeyChecking=no -o UserKnownHostsFile=/dev/null"


class Guest:
    def __init__(self, lab, toolbox, user_data, firmware=()):
        """`firmware` has QEMU's arguments for a boot loader. Without, it boots the first kernel."""
        base, here = disk(), lab.directory
        self._key, self.console, self.inventory = base / "key", here / "console.log", here / "guest.yml"
        (here / "seed").mkdir()
        (here / "seed/user-data").write_text(user_data)
        (here / "seed/meta-data").write_text("instance-id: first\n")
        toolbox.run(
            "genisoimage", "-quiet", "-o", here / "seed.iso", "-V", "cidata", "-J", "-r", here / "seed"
        )
        toolbox.run("qemu-img", "create", "-f", "qcow2", "-F", "raw", "-b", base / "disk.raw", here / "disk")
        network = (
            f"user,model=virtio-net-pci,restrict=on,ipv6=off,net={MIRROR_ADDRESS}/24",
            f"hostfwd=tcp:127.0.0.1:{SSH_PORT}-:22",
            f"guestfwd=tcp:{MIRROR_ADDRESS}:{MIRROR_PORT}-cmd:nc -N 127.0.0.1 {lab.mirror.port}",
        )
        direct = ("-kernel", base / "vmlinuz", "-initrd", base / "initrd", "-append", KERNEL_ARGUMENTS)
        # GRUB was seen to hang after a warm reset of this firmware, so each boot gets a new QEMU.
        cold_boots = ("sh", "-c", 'while "$@" -no-reboot; do :; done', "-") if firmware else ()
        toolbox.start(
            *cold_boots,
            *("qemu-system-x86_64", "-accel", "tcg", "-m", "1536", "-nodefaults", "-display", "none"),
            *("-serial", f"file:{self.console}", "-nic", ",".join(network)),
            *("-device", "virtio-rng-pci", "-device", f"pci-testdev,addr={CARD_SLOT}"),
            *("-drive", f"file={here}/disk,if=virtio,cache=unsafe"),
            *("-drive", f"file={here}/seed.iso,if=virtio,format=raw,readonly=on"),
            *(firmware or direct),
        )
        login = {
            "ansible_host": "127.0.0.1",
            "ansible_port": SSH_PORT,
            "ansible_user": "vagrant",
            "ansible_ssh_private_key_file": str(self._key),
            "ansible_ssh_common_args": ANY_HOST_KEY,
        }
        self.inventory.write_text(yaml.safe_dump({"all": {"hosts": {"guest": login}}}))

    def run(self, script):
        """As root. The exit code is 255 while the guest is down."""
        options = f"-F none -o BatchMode=yes -o ConnectTimeout=20 -o ServerAliveInterval=20 {ANY_HOST_KEY}"
        ssh = ["ssh", "-q", *options.split(), "-i", self._key, "-p", str(SSH_PORT), "vagrant@127.0.0.1"]
        return Result.of(
            subprocess.run([*ssh, "sudo sh"], input=script.encode(), capture_output=True, check=False)
        )
