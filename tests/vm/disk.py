"""The guest's disk: Debian with real systemd, cloud-init and DKMS, posing as Ubuntu 20.04."""

import shutil

from tests.lab import GPUS, SYSTEMS, Package, identity, key
from tests.lab.cache import cached, digest, run
from tests.lab.debs import deb
from tests.lab.package import write_files
from tests.vm.bootstrap import guest_root

SYSTEM = SYSTEMS["ubuntu20.04"]
GIGABYTES = 6
# This machine's address on the network that Vagrant makes for libvirt. Plain QEMU imitates it.
MIRROR_ADDRESS, MIRROR_PORT = "192.168.121.1", 8080
MIRROR = f"http://{MIRROR_ADDRESS}:{MIRROR_PORT}"
KERNEL_ARGUMENTS = "root=/dev/vda rw console=ttyS0 quiet mitigations=off"
CARD, CARD_SLOT = GPUS["t4"], "1e.0"
OUTDATED = Package("outdated", "1.0-1")

# QEMU cannot change a device's ids, so files are mounted over those of its PCI test device.
POSE_AS_GPU = f"""[Unit]
DefaultDependencies=no
Before=sysinit.target
ConditionPathExists=/sys/bus/pci/devices/0000:00:{CARD_SLOT}

[Service]
Type=oneshot
RemainAfterExit=yes
ExecStart=mount --bind /.lab/card/vendor /sys/bus/pci/devices/0000:00:{CARD_SLOT}/vendor
ExecStart=mount --bind /.lab/card/device /sys/bus/pci/devices/0000:00:{CARD_SLOT}/device
ExecStart=mount --bind /.lab/card/class /sys/bus/pci/devices/0000:00:{CARD_SLOT}/class

[Install]
WantedBy=sysinit.target
"""
# For a guest that boots through its firmware. A kernel's installation replaces the menu with GRUB's own.
GRUB_FILES = {
    "/boot/grub/grub.cfg": f"linux /vmlinuz {KERNEL_ARGUMENTS}\ninitrd /initrd.img\nboot\n",
    "/etc/default/grub": f'GRUB_TIMEOUT=0\nGRUB_TERMINAL=console\nGRUB_CMDLINE_LINUX="{KERNEL_ARGUMENTS}"\n',
    "/etc/initramfs-tools/modules": "virtio_pci\nvirtio_blk\next4\n",
}
ADD_ACCOUNT = """
useradd --create-home --shell /bin/bash --password '*' vagrant
mv /tmp/ssh /home/vagrant/.ssh
chown -R vagrant: /home/vagrant
"""
SET_UP = """
dpkg --install /tmp/outdated.deb
rm -f /etc/debian_version /etc/apt/apt.conf.d/*mmdebstrap /etc/apt/trusted.gpg.d/debian-*
systemctl enable systemd-networkd pose-as-gpu
systemctl mask apt-daily.timer apt-daily-upgrade.timer e2scrub_all.timer fstrim.timer
"""


def system_files():
    return {
        "/usr/lib/os-release": SYSTEM.os_release,
        "/etc/hostname": "testvm\n",
        "/etc/hosts": "127.0.0.1 localhost testvm\n",
        "/etc/fstab": "/dev/vda / ext4 defaults 0 0\n",
        "/etc/apt/sources.list": f"deb {MIRROR}/guest {SYSTEM.codename} main\n",
        "/etc/apt/trusted.gpg.d/lab.gpg": key("os").binary,
        # With only NoCloud, cloud-init asks no metadata service. Its locale module fails on this root.
        "/etc/cloud/cloud.cfg.d/99-test.cfg": (
            "datasource_list: [NoCloud]\nnetwork: {config: disabled}\nlocale: false\n"
            "apt: {preserve_sources_list: true}\nssh_genkeytypes: [ed25519]\n"
        ),
        "/etc/systemd/network/wired.network": (
            "[Match]\nName=e*\n[Network]\nDHCP=ipv4\nLinkLocalAddressing=no\nIPv6AcceptRA=no\n"
            "[DHCPv4]\nClientIdentifier=mac\nUseGateway=no\nUseDNS=no\n"
        ),
        # An initramfs is slow to make under emulation.
        "/etc/initramfs-tools/conf.d/small": "MODULES=list\nCOMPRESS=gzip\nCOMPRESSLEVEL=1\n",
        "/etc/systemd/system/pose-as-gpu.service": POSE_AS_GPU,
        "/.lab/card/vendor": f"0x{CARD.vendor}\n",
        "/.lab/card/device": f"0x{CARD.device}\n",
        "/.lab/card/class": f"0x{CARD.pci_class}\n",
        "/.lab/gpus": f"0000:00:{CARD_SLOT} {CARD.vendor} {CARD.device} {CARD.target} 0 999 - {CARD.name}\n",
        "/tmp/outdated.deb": deb(OUTDATED),
    }


def account_files(public_key):
    return {
        "/etc/sudoers.d/vagrant": "vagrant ALL=(ALL) NOPASSWD: ALL\n",
        "/tmp/ssh/authorized_keys": f"{public_key}\n",
    }


def copy_root(root, files, script):
    run("cp", "--archive", guest_root(), root)
    write_files(files, root)
    path = "PATH=/usr/sbin:/usr/bin"
    run("unshare", "--net", "env", "-i", path, shutil.which("chroot"), root, "sh", "-ec", script)


def disk():
    """A directory with `disk.raw`, `vmlinuz`, `initrd`, and vagrant's `key` and `authorized_keys`."""
    source, files, script = guest_root(), system_files() | GRUB_FILES, ADD_ACCOUNT + SET_UP

    def build(target):
        root = target / "root"
        private, public = identity.ssh_key()
        copy_root(root, files | account_files(public), script)
        (target / "key").touch(0o600)
        (target / "key").write_text(private)
        (target / "authorized_keys").write_text(public)
        shutil.copy(next(root.glob("boot/vmlinuz-*")), target / "vmlinuz")
        shutil.copy(next(root.glob("boot/initrd.img-*")), target / "initrd")
        run("mke2fs", "-q", "-t", "ext4", "-d", root, target / "disk.raw", f"{GIGABYTES}G")
        shutil.rmtree(root)

    return cached("vm-disk", digest(str(source), files, account_files(""), script, GIGABYTES), build)
