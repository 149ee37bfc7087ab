"""The two Debian roots: the guest's, and one for QEMU, libvirt and Vagrant.

The tools live in a root of their own because installing libvirt can upgrade this machine's systemd.
"""

from tests.lab.cache import cached, digest, run
from tests.lab.isolation import machine_network
from tests.lab.roots import debian_mirror

GUEST = """
systemd-sysv udev dbus kmod e2fsprogs iproute2 procps openssh-server sudo cloud-init
linux-image-cloud-amd64 linux-headers-cloud-amd64 dkms cloud-guest-utils fdisk xfsprogs grub-pc-bin
shim-signed grub-efi-amd64-signed
"""
TOOLS = """
qemu-system-x86 qemu-utils genisoimage e2fsprogs netcat-openbsd vagrant vagrant-libvirt libvirt-daemon-system
libvirt-clients dnsmasq-base iproute2 openssh-client python3 procps systemd-sysv ovmf
"""
OPTIONS = ["--variant=apt", "--mode=root", "--dpkgopt=force-unsafe-io"]


def _root(name, packages):
    def build(target):
        root, include = target / "root", f"--include={','.join(packages.split())}"
        with machine_network():
            run("unshare", "--mount", "mmdebstrap", *OPTIONS, include, "bookworm", root, *debian_mirror())
        (root / "etc/resolv.conf").write_text("")
        target.chmod(0o700)  # it holds setuid programs that get no updates

    return cached(name, digest(OPTIONS, packages.split()), build) / "root"


def guest_root():
    return _root("vm-guest", GUEST)


def tools_root():
    return _root("vm-tools", TOOLS)
