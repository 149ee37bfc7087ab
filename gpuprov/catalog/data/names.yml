# Families of package names, by which installed packages are recognised. repositories.yml has the names to install.
names:
  # Each name also matches with -dev, -devel, -rpath, -asan or -dbgsym, and with the release appended.
  rocm:
    evidence: package lists in ROCm/ROCm issues; AMD's repository metadata for 6.2 to 7.2
    globs:
      - amd-smi-lib aomp-amdgpu aomp-amdgpu-tests atmi comgr composablekernel half hip hip-base hip-doc
      - hip-hcc hip-rocclr hip-runtime-amd hip-samples hipblas hipblas-common hipblaslt hipcc hipcub hipfft
      - hipfort hipify-clang hiprand hipsolver hipsparse hipsparselt hiptensor hsa-amd-aqlprofile
      - hsa-ext-rocr hsa-rocr hsakmt-roct llvm-amdgpu migraphx miopen-hip miopen-hip-gfx*kdb miopen-opencl
      - miopengemm mivisionx omniperf omnitrace openmp-extras openmp-extras-runtime rccl rdc rocal
      - rocalution rocblas rocdecode rocfft rocjpeg rocm rocm-bandwidth-test rocm-clang-ocl rocm-cmake
      - rocm-core rocm-dbgapi rocm-debug-agent rocm-developer-tools rocm-device-libs rocm-dkms rocm-gdb
      - rocm-hip rocm-hip-libraries rocm-hip-runtime rocm-hip-sdk rocm-language-runtime rocm-libs rocm-llvm
      - rocm-ml-libraries rocm-ml-sdk rocm-ocl-icd rocm-ocltst rocm-opencl rocm-opencl-icd-loader
      - rocm-opencl-runtime rocm-opencl-sdk rocm-openmp rocm-openmp-sdk rocm-smi rocm-smi-lib rocm-smi-lib64
      - rocm-utils rocm-validation-suite rocminfo rocmtools rocprim rocprofiler rocprofiler-compute
      - rocprofiler-plugins rocprofiler-register rocprofiler-sdk rocprofiler-sdk-rocpd rocprofiler-sdk-roctx
      - rocprofiler-systems rocrand rocshmem rocsolver rocsparse rocthrust roctracer rocwmma rpp
  # Meta packages, whose versions begin with the ROCm release.
  rocm-metas: {globs: rocm-dev rocm-libs rocm-utils rocm-dkms rocm-core, evidence: "ROCm/ROCm#1183"}
  # The distributions' own builds. Where AMD has the name too, the version or the files tell them apart.
  distribution-rocm:
    evidence: the package indexes of Debian 12 and 13; packages.fedoraproject.org for EPEL 9
    globs:
      - amd-dbgapi-dev amd-smi hipcc hipify-clang hipify-perl rocm-cmake rocm-device-libs rocm-device-libs-[0-9][0-9]
      - rocm-opencl rocm-opencl-icd rocm-runtime rocm-runtime-devel rocm-smi rocminfo
      - libamd-comgr* libamd-smi* libamdhip64-* libhipblas* libhipcub-* libhipfft* libhiprand* libhiprtc*
      - libhipsolver* libhipsparse* libhsa-runtime* libhsakmt* liboam1 liboam-dev librccl* librocalution*
      - librocblas* librocfft* librocm-* librocprim-* librocrand* librocsolver* librocsparse* librocthrust-* libroctx*
  # With one of these, the distribution's packages count as an installed ROCm. Their versions are ROCm's.
  distribution-rocm-runtimes:
    globs: hipcc libamdhip64-[0-9] libhsa-runtime64-[0-9] rocm-runtime rocminfo
    evidence: as distribution-rocm
  distribution-cuda: {globs: nvidia-cuda-toolkit, evidence: Debian's archive}
  amd-driver:
    globs: rock-dkms rock-dkms-firmware amdgpu-dkms amdgpu-dkms-firmware amdgpu-dkms-headers
    evidence: "ROCm/ROCm#1044, #1107"
  # AMD's builds of libdrm and Mesa, which ROCm pulls in and which its graphics driver may need too.
  amd-graphics:
    globs: amdgpu-core libdrm-amdgpu libdrm-amdgpu-* libdrm2-amdgpu mesa-amdgpu-*
    evidence: "ROCm/ROCm#5963; the dependencies in AMD's repository metadata for 6.4 to 7.2"
  # Meta packages that depend on the driver, and so are removed with it.
  amd-driver-metas: {globs: "rocm-dkms rocm-dkms[0-9]* amdgpu", evidence: "ROCm/ROCm#1614"}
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
  # Ubuntu's signed modules. They leave with the driver, but follow the kernel and so are never pinned.
  nvidia-precompiled: {globs: linux-modules-nvidia-* linux-objects-nvidia-*, evidence: NVIDIA/gpu-driver-container; third-party scripts}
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
    globs: "cuda-*-{xy} libcu*-{xy} libnpp*-{xy} libnv*-{xy} gds-tools-{xy} cuda-toolkit-{xy}-config-common"
    evidence: googlecolab/backend-info
  cudnn: {globs: "libcudnn[0-9]* cudnn[0-9]* cudnn", evidence: NVIDIA's container images}
  nccl: {globs: libnccl2 libnccl libnccl-dev libnccl-devel libnccl-static, evidence: NVIDIA's container images}
  # The first is installed, unless a repository has `container_toolkit`.
  nvidia-container-toolkit:
    globs: nvidia-container-toolkit nvidia-container-toolkit-base libnvidia-container-tools libnvidia-container1
    evidence: NVIDIA/cloud-native-docs
