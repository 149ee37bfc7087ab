# Families of package names, by which NVIDIA's installed packages are recognised. nvidia_repositories.yml has those to install.
names:
  nvidia-driver:
    evidence: googlecolab/backend-info; NVIDIA/yum-packaging-nvidia-driver and -dkms-nvidia
    globs:
      - cuda-drivers cuda-drivers-* nvidia-open nvidia-open-* nvidia-driver nvidia-driver-* nvidia-dkms
      - nvidia-dkms-* nvidia-headless* nvidia-kernel-common* nvidia-kernel-source* nvidia-utils*
      - nvidia-compute-utils* nvidia-firmware* nvidia-modprobe nvidia-settings nvidia-persistenced
      - nvidia-xconfig nvidia-fabricmanager* nvidia-fabric-manager nvidia-kmod-common nvidia-libXNVCtrl*
      - libnvidia-cfg* libnvidia-common* libnvidia-compute* libnvidia-decode* libnvidia-encode*
      - libnvidia-extra* libnvidia-fbc* libnvidia-gl libnvidia-gl-* libnvidia-gpucomp* libnvidia-ifr1*
      - libnvidia-ml libnvidia-nscq* libxnvctrl0 xserver-xorg-video-nvidia* xorg-x11-nvidia kmod-nvidia-*
  # Modules that are built for one kernel, such as Ubuntu's signed ones. Each build needs one version of the driver.
  nvidia-precompiled:
    globs: linux-modules-nvidia-* linux-objects-nvidia-* kmod-nvidia-[0-9]* kmod-nvidia-open-[0-9]* nvidia-open-kmod
    evidence: NVIDIA/gpu-driver-container; NVIDIA/yum-packaging-precompiled-kmod
  # The rpm with NVML, which nvidia-smi needs. Each name obsoletes the one before.
  nvidia-nvml:
    globs: nvidia-driver-NVML libnvidia-ml nvidia-driver-common
    evidence: NVIDIA/yum-packaging-nvidia-driver; users' logs
  # The packages that bring the kernel module. A host with only the libraries has no driver.
  nvidia-module:
    evidence: as nvidia-driver
    globs:
      - nvidia-dkms nvidia-dkms-* kmod-nvidia-* nvidia-kernel-common* nvidia-driver nvidia-driver-[0-9][0-9][0-9]*
      - nvidia-headless* cuda-drivers-[0-9]* nvidia-kernel-dkms nvidia-kernel-open-dkms nvidia-open-kernel-dkms
      - nvidia-tesla-*-kernel-dkms
  # Meta packages that depend on cuda-drivers, and so are removed with it.
  nvidia-driver-metas:
    globs: cuda cuda-[0-9]*-[0-9] cuda-runtime-[0-9]* cuda-demo-suite-[0-9]*
    evidence: forums.developer.nvidia.com topic 238891
  # {xy} stands for the toolkit, as in 11-8.
  cuda:
    globs: "cuda-*-{xy} libcu*-{xy} libnpp*-{xy} libnv*-{xy} gds-tools-{xy} cccl-{xy} cuda-toolkit-{xy}-config-common"
    evidence: googlecolab/backend-info
  # Parts of every toolkit whose names differ between releases. A change of release need not ask for them again.
  cuda-renamed:
    globs:
      - "*cublas-* *cufft-* *curand-* *cusolver-* *cusparse-* *npp-* *nvjpeg-* *cccl-* *nvvm-* *-dev-* *-devel-*"
      - cuda-crt-* cuda-sanitizer-* cuda-license-* cuda-misc-headers-*
    evidence: googlecolab/backend-info
  cudnn: {globs: "libcudnn[0-9]* cudnn[0-9]* cudnn", evidence: NVIDIA's container images}
  nccl: {globs: libnccl2 libnccl libnccl-dev libnccl-devel libnccl-static, evidence: NVIDIA's container images}
  # The first is installed, unless a repository has `container_toolkit`.
  nvidia-container-toolkit:
    globs: nvidia-container-toolkit nvidia-container-toolkit-base libnvidia-container-tools libnvidia-container1
    evidence: NVIDIA/cloud-native-docs
  distribution-cuda: {globs: nvidia-cuda-toolkit, evidence: Debian's archive}
  # NVIDIA's rpms have the same files as these two.
  nvidia-driver-rpmfusion:
    {packager: RPM Fusion, globs: akmod-nvidia* xorg-x11-drv-nvidia*, irreplaceable: true,
     evidence: "gridhead/nvidia-auto-installer-for-fedora-linux#44"}
  nvidia-driver-elrepo: {packager: ELRepo, globs: nvidia-x11-drv*, irreplaceable: true, evidence: ELRepo's spec file}
  # Pop!_OS gives its own repository priority 1001, and its system76-driver-nvidia depends on the driver.
  nvidia-driver-pop:
    {packager: System76, globs: nvidia-driver-* nvidia-dkms-* nvidia-kernel-* libnvidia-compute-*, versions: "*pop[0-9]*",
     irreplaceable: true, evidence: "pop-os/shop#270; pop-os/pop#2485; pop-os/system76-driver#228"}
  cuda-pop: {packager: System76, globs: system76-cuda* system76-cudnn*, evidence: system76/docs}
  # These two use Ubuntu's names, so a change of driver replaces them as it does Ubuntu's.
  nvidia-lambda:
    {packager: Lambda Stack, globs: nvidia-* libnvidia-* libcu* libnccl*, versions: "*lambda*", evidence: users' logs}
  nvidia-driver-ppa:
    {packager: the graphics-drivers PPA, globs: nvidia-driver-* nvidia-dkms-* libnvidia-compute-*, versions: "*~gpu*",
     evidence: users' logs}
