# Families of package names, by which AMD's installed packages are recognised. amd_repositories.yml has those to install.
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
  # The packages of 7.11 and later.
  amdrocm: {globs: amdrocm*, evidence: ROCm/TheRock}
  # What the catalog's `packages` do not bring. A change of release asks for these again.
  rocm-extras:
    evidence: AMD's repository metadata for 6.2 to 7.2; ROCm/TheRock
    globs:
      - hipfort migraphx miopen-hip-gfx*kdb miopen-opencl miopengemm mivisionx omniperf omnitrace rdc rocal
      - rocdecode rocjpeg rocm-bandwidth-test rocm-validation-suite rocprofiler-compute rocprofiler-systems rocshmem
      - rpp rocm rocm-developer-tools rocm-hip-sdk rocm-ml-sdk rocm-opencl-sdk rocm-openmp-sdk
      - amdrocm-hiptensor amdrocm-hpc amdrocm-hpc-sdk amdrocm-rocalution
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
  amd-driver:
    globs: rock-dkms rock-dkms-firmware amdgpu-dkms amdgpu-dkms-firmware amdgpu-dkms-headers
    evidence: "ROCm/ROCm#1044, #1107"
  # AMD's builds of libdrm and Mesa, which ROCm pulls in and which its graphics driver may need too.
  amd-graphics:
    globs: amdgpu-core libdrm-amdgpu libdrm-amdgpu-* libdrm2-amdgpu mesa-amdgpu-*
    evidence: "ROCm/ROCm#5963; the dependencies in AMD's repository metadata for 6.4 to 7.2"
  # Meta packages that depend on the driver, and so are removed with it.
  amd-driver-metas: {globs: "rocm-dkms rocm-dkms[0-9]* amdgpu", evidence: "ROCm/ROCm#1614"}
