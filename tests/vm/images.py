"""Disks that boot by themselves, with GRUB on a BIOS, laid out as the distributions' cloud images are."""

import shutil
import struct
from dataclasses import dataclass

from tests.lab.cache import cached, digest, run
from tests.vm.bootstrap import guest_root, tools_root
from tests.vm.disk import ADD_ACCOUNT, SET_UP, account_files, copy_root, disk, system_files

GIGABYTES = 3
GRUB_SECTOR, ROOT_SECTOR = 2048, 16384
ROOT_MEGABYTES = GIGABYTES * 1024 - 16
GRUB_CONFIG = """search --no-floppy --label --set=root rootfs
linux /vmlinuz root=LABEL=rootfs rw console=ttyS0 quiet mitigations=off {arguments}
initrd /initrd.img
boot
"""
# With two sources, cloud-init has to find its seed, as on a real image. Neither asks a metadata service.
CLOUD_CONFIG = (
    "datasource_list: [NoCloud, ConfigDrive]\nlocale: false\n"
    "apt: {preserve_sources_list: true}\nssh_genkeytypes: [ed25519]\n"
)


@dataclass(frozen=True)
class Layout:
    file_system: str
    grub_partition: int
    root_partition: int
    box: bool = False
    """It has Vagrant's account, and neither cloud-init nor growpart."""


# The root is last on the disk in both, whatever its number.
UBUNTU = Layout("ext4", grub_partition=14, root_partition=1)
ROCKY = Layout("xfs", grub_partition=1, root_partition=4)
ROCKY_BOX = Layout("xfs", grub_partition=1, root_partition=4, box=True)


def image(layout):
    """A compressed qcow2 file."""
    files = system_files() | {"/etc/fstab": f"LABEL=rootfs / {layout.file_system} defaults 0 0\n"}
    if layout.box:
        files |= account_files((disk() / "authorized_keys").read_text())
        script = f"{SET_UP}{ADD_ACCOUNT}rm /usr/bin/growpart\n"
    else:
        del files["/etc/systemd/network/wired.network"]
        files["/etc/cloud/cloud.cfg.d/99-test.cfg"] = CLOUD_CONFIG
        script = f"{SET_UP}rm /etc/ssh/ssh_host_*\n"
    grub = GRUB_CONFIG.format(arguments="cloud-init=disabled" * layout.box)

    def build(target):
        copy_root(target / "root", files, script)
        _partition(target, layout)
        _install_grub(target, grub)
        _run_in(tools_root(), target, "qemu-img convert -c -O qcow2 disk.raw image.qcow2")
        shutil.rmtree(target / "root")
        for name in ("disk.raw", "root.raw", "core.img", "grub.cfg"):
            (target / name).unlink()

    key = digest(str(guest_root()), files, script, grub, layout, GIGABYTES)
    return cached("vm-image", key, build) / "image.qcow2"


def _run_in(root, directory, script):
    """Runs another root's programs on the directory."""
    enter = 'mount --bind "$2" "$1/mnt" && exec chroot "$1" env -C /mnt PATH=/usr/sbin:/usr/bin sh -ec "$3"'
    run("unshare", "--mount", "--net", "sh", "-c", enter, "-", root, directory, script)


def _partition(target, layout):
    run("truncate", f"--size={GIGABYTES}G", target / "disk.raw")
    run("truncate", f"--size={ROOT_MEGABYTES}M", target / "root.raw")
    table = (
        "label: gpt\n"
        f"disk.raw{layout.grub_partition}: start={GRUB_SECTOR}, size=4M, "
        "type=21686148-6449-6E6F-744E-656564454649\n"
        f"disk.raw{layout.root_partition}: start={ROOT_SECTOR}, size={ROOT_MEGABYTES}M\n"
    )
    _run_in(guest_root(), target, f"echo '{table}' | sfdisk --quiet disk.raw")
    if layout.file_system == "ext4":
        run("mke2fs", "-q", "-t", "ext4", "-L", "rootfs", "-d", target / "root", target / "root.raw")
    else:
        _run_in(guest_root(), target, "mkfs.xfs -q -L rootfs root.raw")
        fill = "mount -o loop root.raw /mnt && cp --archive root/. /mnt && umount /mnt"
        run("unshare", "--mount", "sh", "-c", fill, cwd=target)
    place = ("bs=1M", f"seek={ROOT_SECTOR // 2048}", "conv=notrunc,sparse")
    run("dd", "if=root.raw", "of=disk.raw", *place, cwd=target)


def _install_grub(target, config):
    """As grub-bios-setup would, which wants a block device."""
    (target / "grub.cfg").write_text(config)
    modules = "biosdisk part_gpt ext2 xfs search linux boot"
    _run_in(guest_root(), target, f"grub-mkimage -O i386-pc -p /boot/grub -c grub.cfg -o core.img {modules}")
    boot = bytearray((guest_root() / "usr/lib/grub/i386-pc/boot.img").read_bytes()[:440])
    core = bytearray((target / "core.img").read_bytes())
    # Each stage holds the sector of the next.
    struct.pack_into("<Q", boot, 0x5C, GRUB_SECTOR)
    struct.pack_into("<Q", core, 0x1F4, GRUB_SECTOR + 1)
    with (target / "disk.raw").open("r+b") as disk:
        disk.write(boot)
        disk.seek(GRUB_SECTOR * 512)
        disk.write(core)
