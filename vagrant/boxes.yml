# Where each system's machine comes from, by provider: a cloud `image` in qcow2, or the `url` of a box.
# The publishers replace these files, so each goes with their list of `checksums` and not with one sum.
#
# The images boot with BIOS firmware, by Canonical's and Debian's build scripts, and by Rocky's kickstart for 9
# and a partition listing of 10. Canonical has made no box since 24.04. Debian's `generic` image is the one
# whose kernel has graphics drivers.
#
# Unconfirmed: none has been downloaded or booted. The addresses are from Lima's templates and from public scripts.
# That the boxes are in the lists beside them is inferred from the images.
ubuntu18.04:
  libvirt:
    image: https://cloud-images.ubuntu.com/releases/bionic/release/ubuntu-18.04-server-cloudimg-amd64.img
    checksums: https://cloud-images.ubuntu.com/releases/bionic/release/SHA256SUMS
  virtualbox:
    url: https://cloud-images.ubuntu.com/bionic/current/bionic-server-cloudimg-amd64-vagrant.box
    checksums: https://cloud-images.ubuntu.com/bionic/current/SHA256SUMS
ubuntu20.04:
  libvirt:
    image: https://cloud-images.ubuntu.com/releases/focal/release/ubuntu-20.04-server-cloudimg-amd64.img
    checksums: https://cloud-images.ubuntu.com/releases/focal/release/SHA256SUMS
  virtualbox:
    url: https://cloud-images.ubuntu.com/focal/current/focal-server-cloudimg-amd64-vagrant.box
    checksums: https://cloud-images.ubuntu.com/focal/current/SHA256SUMS
ubuntu22.04:
  libvirt:
    image: https://cloud-images.ubuntu.com/releases/jammy/release/ubuntu-22.04-server-cloudimg-amd64.img
    checksums: https://cloud-images.ubuntu.com/releases/jammy/release/SHA256SUMS
  virtualbox:
    url: https://cloud-images.ubuntu.com/jammy/current/jammy-server-cloudimg-amd64-vagrant.box
    checksums: https://cloud-images.ubuntu.com/jammy/current/SHA256SUMS
ubuntu24.04:
  libvirt:
    image: https://cloud-images.ubuntu.com/releases/noble/release/ubuntu-24.04-server-cloudimg-amd64.img
    checksums: https://cloud-images.ubuntu.com/releases/noble/release/SHA256SUMS
ubuntu26.04:
  libvirt:
    image: https://cloud-images.ubuntu.com/releases/resolute/release/ubuntu-26.04-server-cloudimg-amd64.img
    checksums: https://cloud-images.ubuntu.com/releases/resolute/release/SHA256SUMS
debian12:
  libvirt:
    image: https://cloud.debian.org/images/cloud/bookworm/latest/debian-12-generic-amd64.qcow2
    checksums: https://cloud.debian.org/images/cloud/bookworm/latest/SHA512SUMS
debian13:
  libvirt:
    image: https://cloud.debian.org/images/cloud/trixie/latest/debian-13-generic-amd64.qcow2
    checksums: https://cloud.debian.org/images/cloud/trixie/latest/SHA512SUMS
rhel9:
  libvirt:
    image: https://dl.rockylinux.org/pub/rocky/9/images/x86_64/Rocky-9-GenericCloud-Base.latest.x86_64.qcow2
    checksums: https://dl.rockylinux.org/pub/rocky/9/images/x86_64/Rocky-9-GenericCloud-Base.latest.x86_64.qcow2.CHECKSUM
  virtualbox:
    url: https://dl.rockylinux.org/pub/rocky/9/images/x86_64/Rocky-9-Vagrant-Vbox.latest.x86_64.vagrant.virtualbox.box
    checksums: https://dl.rockylinux.org/pub/rocky/9/images/x86_64/Rocky-9-Vagrant-Vbox.latest.x86_64.vagrant.virtualbox.box.CHECKSUM
rhel10:
  libvirt:
    image: https://dl.rockylinux.org/pub/rocky/10/images/x86_64/Rocky-10-GenericCloud-Base.latest.x86_64.qcow2
    checksums: https://dl.rockylinux.org/pub/rocky/10/images/x86_64/Rocky-10-GenericCloud-Base.latest.x86_64.qcow2.CHECKSUM
  virtualbox:
    url: https://dl.rockylinux.org/pub/rocky/10/images/x86_64/Rocky-10-Vagrant-Vbox.latest.x86_64.vagrant.virtualbox.box
    checksums: https://dl.rockylinux.org/pub/rocky/10/images/x86_64/Rocky-10-Vagrant-Vbox.latest.x86_64.vagrant.virtualbox.box.CHECKSUM
