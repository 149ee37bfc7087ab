# NVIDIA's driver as Debian packages it, by BRANCH@PLATFORM. Such a platform takes no driver from NVIDIA's repository.
archive_drivers:
  535@debian12:
    proprietary: nvidia-kernel-dkms
    open: nvidia-open-kernel-dkms
    module: nvidia-current
    # nvvm is what compiles PTX for a newer card.
    packages: nvidia-smi libcuda1 libnvidia-cfg1 libnvidia-nvvm4 firmware-nvidia-gsp
    desktop: nvidia-driver
    # These have sources and versions of their own. NVIDIA's repository has later builds under the same names.
    tools: {nvidia-persistenced: 535.*|*, nvidia-modprobe: 535.*|*}
    components: contrib non-free non-free-firmware
    evidence: Debian's archive
  470@debian12:
    like: 535@debian12
    proprietary: nvidia-tesla-470-kernel-dkms
    open: ""
    module: nvidia-tesla-470
    packages: nvidia-tesla-470-smi libnvidia-tesla-470-cuda1 libnvidia-tesla-470-cfg1 libnvidia-tesla-470-nvvm4
    desktop: nvidia-tesla-470-driver
  550@debian13:
    like: 535@debian12
    tools: {nvidia-persistenced: 550.*|*, nvidia-modprobe: 570.*|*}
  535@debian13:
    like: 550@debian13
    proprietary: nvidia-tesla-535-kernel-dkms
    open: ""
    module: nvidia-tesla-535
    packages:
      - nvidia-tesla-535-smi libnvidia-tesla-535-cuda1 libnvidia-tesla-535-cfg1 libnvidia-tesla-535-nvvm4
      - firmware-nvidia-tesla-535-gsp
    desktop: nvidia-tesla-535-driver

names:
  nvidia-driver-debian:
    evidence: Debian's archive
    globs:
      - "*-nvidia-tesla* libnvidia-tesla* nvidia-tesla-* nvidia-kernel-dkms nvidia-kernel-open-dkms nvidia-kernel-support"
      - nvidia-open-kernel-* nvidia-alternative nvidia-legacy-check nvidia-support glx-alternative-nvidia
      - firmware-nvidia-gsp nvidia-smi nvidia-cuda-mps nvidia-powerd nvidia-suspend-common nvidia-vdpau-driver
      - nvidia-egl-common nvidia-egl-icd nvidia-opencl-common nvidia-opencl-icd nvidia-vulkan-common
      - nvidia-vulkan-icd nvidia-libopencl1 libcuda1 libcudadebugger1 libnvcuvid1 libnvoptix1 libegl-nvidia0
      - libgl1-nvidia-glvnd-glx libgles-nvidia[12] libglx-nvidia0 libnvidia-allocator1 libnvidia-api1
      - libnvidia-eglcore libnvidia-glcore libnvidia-glvkspirv libnvidia-ml1 libnvidia-ngx1 libnvidia-nvvm4
      - libnvidia-opticalflow1 libnvidia-pkcs11-openssl3 libnvidia-ptxjitcompiler1 libnvidia-rtcore
  # With one of these a host has a desktop, which needs the driver's graphics too once nouveau is off.
  display-servers: {globs: xserver-xorg-core xwayland, evidence: Debian's archive}
