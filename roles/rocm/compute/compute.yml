# How `verify --compute` builds its programs for ROCm. {home} is the release's directory.
vendor: amd
# Tried after gcc and g++.
compilers: ["{home}/llvm/bin/clang", "{home}/llvm/bin/clang++"]
visibility: [ROCR_VISIBLE_DEVICES, HIP_VISIBLE_DEVICES, CUDA_VISIBLE_DEVICES, GPU_DEVICE_ORDINAL]
environment: {}
runtime:
  - hip.c
  # Older headers know the platform as HCC, and older releases keep HIP in a directory of its own.
  - -D__HIP_PLATFORM_AMD__
  - -D__HIP_PLATFORM_HCC__
  - -I{home}/include
  - -I{home}/hip/include
  - -L{home}/lib
  - -L{home}/hip/lib
  - {argument: -lamdhip64, releases: 3.5..}
  - {argument: -lhip_hcc, releases: ..3.3}
gemm:
  library: rocBLAS
  build: [rocblas.c, -lrocblas]
batchnorm:
  library: MIOpen
  build: [miopen.c, -lMIOpen]
