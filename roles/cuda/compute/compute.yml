# How `verify --compute` builds its programs for CUDA. {home} is the toolkit's directory.
vendor: nvidia
compilers: []
visibility: [CUDA_VISIBLE_DEVICES]
environment:
  # Number the GPUs as nvidia-smi does, and keep fp32 products in fp32.
  CUDA_DEVICE_ORDER: PCI_BUS_ID
  NVIDIA_TF32_OVERRIDE: "0"
driver_dirs: [/usr/local/nvidia/lib64]
runtime:
  - cudart.c
  - -I{home}/include
  - -I{home}/include/cccl
  - -L{home}/lib64
  - -lcudart
gemm:
  library: cuBLAS
  build: [cublas.c, -lcublas]
batchnorm:
  library: cuDNN
  build: [cudnn.c, -lcudnn]
  role: cudnn
