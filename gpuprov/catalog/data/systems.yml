# Operating systems. `kernel` is the oldest that a fresh, patched host is taken to run.
systems:
  ubuntu18.04:
    {title: Ubuntu 18.04, releases: ubuntu-18.04, manager: apt, platform: ubuntu18.04, codename: bionic,
     nvidia_repo: ubuntu1804, kernel: 5.4.0-150, gcc: 7, compilers: 7 8, pythons: 3.6 3.7 3.8,
     amd_directory: ubuntu1804, amd_firmware: linux-firmware, extra_modules: linux-modules-extra,
     dkms_takes_shims_key: true, unconfirmed: kernel dkms_takes_shims_key,
     evidence: the vendors' install guides; canonical/ubuntu-for-developers-docs; googlecolab/backend-info}
  ubuntu20.04:
    {like: ubuntu18.04, title: Ubuntu 20.04, releases: ubuntu-20.04, platform: ubuntu20.04, codename: focal,
     derivatives: pop-20.04 linuxmint-20*, signed_modules: true,
     amd_directory: ubuntu2004, nvidia_repo: ubuntu2004, borrows: ubuntu1804, gcc: 9, compilers: 7 8 9 10, pythons: 3.8 3.9}
  ubuntu22.04:
    {like: ubuntu18.04, title: Ubuntu 22.04, releases: ubuntu-22.04, platform: ubuntu22.04, codename: jammy,
     derivatives: pop-22.04 linuxmint-21*, signed_modules: true, unconfirmed: kernel,
     amd_directory: ubuntu2204, nvidia_repo: ubuntu2204, kernel: 5.15.0, gcc: 11, compilers: 9 10 11 12,
     dkms_gcc: 12, pythons: "3.10"}
  ubuntu24.04:
    {like: ubuntu18.04, title: Ubuntu 24.04, releases: ubuntu-24.04, platform: ubuntu24.04, codename: noble,
     derivatives: pop-24.04 linuxmint-22*, signed_modules: true, dkms_takes_shims_key: false, unconfirmed: kernel,
     amd_directory: ubuntu2404, nvidia_repo: ubuntu2404, kernel: 6.8.0, gcc: 13, compilers: 9 10 11 12 13 14, pythons: "3.12"}
  # From Linux 7.0, Ubuntu has no linux-modules-extra.
  ubuntu26.04:
    {like: ubuntu18.04, title: Ubuntu 26.04, releases: ubuntu-26.04, platform: ubuntu26.04, codename: resolute,
     amd_directory: ubuntu2604, nvidia_repo: ubuntu2604, kernel: 7.0.0, gcc: 15, compilers: 14 15, pythons: "3.14",
     extra_modules: "", signed_modules: true, dkms_takes_shims_key: false, unconfirmed: pythons, evidence: AMD's compatibility matrix; packages.ubuntu.com}
  # AMD points Debian at its Ubuntu suites.
  debian12:
    {title: Debian 12, releases: debian-12, manager: apt, platform: debian12, codename: bookworm, amd_suite: jammy,
     amd_directory: debian12, nvidia_repo: debian12, kernel: 6.1.0, gcc: 12, compilers: 11 12, pythons: "3.11",
     amd_firmware: firmware-amd-graphics, kernels_without_drm: "*-cloud-amd64", nvidia_unseen: nccl,
     evidence: Debian's package indexes and kernel configurations; ROCm/rocm-install-on-linux}
  # Debian 13 has no `borrows`: its apt refuses the key of NVIDIA's other repositories, which is bound with SHA-1.
  debian13:
    {like: debian12, title: Debian 13, releases: debian-13, platform: debian13, codename: trixie, amd_suite: noble,
     amd_directory: debian13, nvidia_repo: debian13, kernel: 6.12.0, gcc: 14, compilers: 12 13 14, pythons: "3.13", refuses_sha1: true,
     nvidia_unseen: nccl nvidia_container_toolkit,
     evidence: "Debian's package indexes; ROCm/rocm-install-on-linux; NVIDIA/cuda-repo-management#34, #45"}
  rhel9:
    {title: RHEL 9, releases: rhel-9* rocky-9* almalinux-9* centos-9*, manager: dnf, platform: el9,
     amd_directory: rhel9, nvidia_repo: rhel9, borrows: rhel8, kernel: 5.14.0, gcc: 11, pythons: 3.9 3.11 3.12,
     extra_modules: kernel-modules, unconfirmed: extra_modules,
     evidence: the vendors' install guides; Red Hat's guide to dynamic programming languages}
  # UBI calls itself RHEL. It is told apart by its marker, or by having no kernel of its own.
  ubi9: {like: rhel9, title: UBI 9, releases: rhel-9*, drivers: false, desktop: false, marker: /etc/yum.repos.d/ubi.repo,
    evidence: opendatahub-io/notebooks}
  rhel10:
    {like: rhel9, title: RHEL 10, releases: rhel-10* rocky-10* almalinux-10* centos-10*, platform: el10,
     amd_directory: rhel10, nvidia_repo: rhel10, borrows: "", kernel: 6.12.0, gcc: 14, pythons: "3.12",
     unconfirmed: extra_modules gcc pythons,
     evidence: AMD's compatibility matrix; NVIDIA/gpu-driver-container}
  ubi10: {like: rhel10, title: UBI 10, releases: rhel-10*, drivers: false, desktop: false, marker: /etc/yum.repos.d/ubi.repo}
