# The vendors, their signing keys, and what the probe looks at for them.
vendors:
  amd:
    title: AMD
    pci: "1002"
    site: https://repo.radeon.com
    not_gpus: 515e 4752 5159  # the display chips of old server boards
    evidence: AMD's install guides; pci.ids
  nvidia:
    title: NVIDIA
    pci: 10de
    site: https://developer.download.nvidia.com
    switches: 1af1 22a3
    evidence: NVIDIA's container images; pci.ids

keys:
  # The copies inside the release directories have expired; this one is renewed.
  amd: {file: rocm/rocm.gpg.key, fingerprint: CA8BB4727A47B4D09B4EE8969386B48A1A693C5C, evidence: "ROCm/ROCm#1538"}
  amd-core:
    {file: rocm.gpg, fingerprint: D0F004A0025A1145C7807FCD0701EAC4D5E02107, evidence: "ROCm/TheRock, build_repo_package.py"}
  nvidia-apt: {file: 3bf863cc.pub, fingerprint: EB693B3035CD5710E231E123A4B469963BF863CC, evidence: "NVIDIA/cuda-repo-management#4"}
  nvidia-debian13:
    {file: 8793F200.pub, fingerprint: 02182E60104FCDC26EAE1B8597A5D4CB8793F200, repos: debian13,
     evidence: "NVIDIA/cuda-repo-management#39; fingerprint from third parties"}
  nvidia-ubuntu2604:
    {file: 60DF8A40.pub, fingerprint: 14BAFBC7562AD710CA04E69905FBB6DA60DF8A40, repos: ubuntu2604,
     evidence: fingerprint from third parties}
  nvidia-rhel10: {file: CDF6BA43.pub, repos: rhel10, evidence: NVIDIA/gpu-driver-container}
  nvidia-dnf: {file: D42D0685.pub, fingerprint: 610C7B14E068A878070DA4E99CD0A493D42D0685, evidence: NVIDIA's container images; fingerprint from third parties}
  nvidia-ml: {file: 7fa2af80.pub, fingerprint: AE09FE4BBD223A84B2CCFCE3F60F4B3D7FA2AF80, evidence: "NVIDIA/nvidia-docker#1631"}

watch:
  # The loader adds the links and homes of the repositories.
  paths:
    - /lib/firmware/amdgpu /lib/modules/*/kernel/drivers/gpu/drm/amd/amdgpu/amdgpu.ko*
    - /usr/local/lib/libcudnn.so.[0-9]
    - /usr/bin/nvidia-uninstall /usr/bin/nvidia-gridd /usr/bin/nvidia-smi /etc/yum.repos.d/ubi.repo
    - /usr/local/nvidia/lib64/libcuda.so.1
  files: /proc/driver/nvidia/version /var/lib/gpuprov/cudnn-links /var/lib/gpuprov/modulefiles/*
  modules: amdgpu nvidia nouveau
  libraries: libcudnn.so libcuda.so
  devices: /dev/kfd /dev/dri/renderD* /dev/nvidia[0-9]* /dev/nvidia-uvm
  # What marks the bridges to the switches of B200's and B300's boards (NVIDIA/gpu-driver-container).
  vpd: SW_MNG
  kernel_log: "kfd.*(skipped device|not supported)|NVRM: |(amdgpu|nvidia).*([Ee]rror|[Ff]ailed|Unknown symbol)|module.* (is rejected|is restricted)"
  package_log: "nvidia-(driver|dkms|utils)|libnvidia-compute|amdgpu-dkms|rock-dkms"
