# NVIDIA's repositories: URLs, keys, package names and homes. docs/catalog.md lists the placeholders.
# A key is NAME@SCOPE. A host takes the row for its system, else the directory's, else its package manager's.
nvidia_repositories:
  cuda@apt:
    url: "{site}/compute/cuda/repos/{repo}/x86_64"
    # NVIDIA's cuda-keyring has the suite `/` and a key file of its own. apt stops at one suite under two keys.
    suite: ./
    signing_key: nvidia-apt
    key_url: "{url}/{file}"
    link: /usr/local/cuda
    home: /usr/local/cuda-{release}
    bin_dirs: bin
    library_dirs: lib64
    toolkit: cuda-toolkit-{xy}
    toolkit_parts: cuda-cudart-{xy} cuda-nvcc-{xy}
    devel: cuda-compiler-{xy} cuda-libraries-{xy} cuda-libraries-dev-{xy} cuda-command-line-tools-{xy}
    devel_parts: cuda-nvml-dev-{xy}
    # Not cuda-runtime-{xy}, which brings the newest driver.
    runtime: cuda-libraries-{xy}
    cublas: libcublas10 libcublas-dev
    cudnn:
      - releases: ..8
        runtime: libcudnn{major}
        headers: libcudnn{major}-dev
        members: libcudnn{major}-*
        version_suffix: +cuda{tag}
      - releases: 9..
        runtime: libcudnn{major}-cuda-{cuda_major}
        headers: libcudnn{major}-dev-cuda-{cuda_major}
        header_parts: libcudnn{major}-headers-cuda-{cuda_major}
        members: libcudnn{major}-*-cuda-{cuda_major}
    nccl: libnccl2 libnccl-dev
    nccl_version: 2.*+cuda{release}
    # Ubuntu's archive has the fallbacks.
    proprietary: {packages: "{meta}", fallback: "nvidia-driver-{branch}"}
    open: {packages: "{meta}", fallback: "nvidia-driver-{branch}-open"}
    fabric_manager: "{fabric_deb}"
    subnet_manager: {needs: nvlsm infiniband-diags, modules: mlx5_ib ib_umad}
    evidence: NVIDIA's container images; NVIDIA/gpu-driver-container
  cuda@dnf:
    like: cuda@apt
    suite: ""
    signing_key: nvidia-dnf
    # The toolkit's meta package needs Nsight's windows, and so X11's libraries and Java (opendatahub-io/notebooks).
    headless_toolkit: cuda-compiler-{xy} cuda-libraries-{xy} cuda-libraries-{devel}-{xy} cuda-command-line-tools-{xy}
    headless_parts: cuda-nvml-{devel}-{xy}
    devel: cuda-compiler-{xy} cuda-libraries-{xy} cuda-libraries-{devel}-{xy} cuda-command-line-tools-{xy}
    devel_parts: cuda-nvml-{devel}-{xy}
    cublas: libcublas10 libcublas-devel
    cudnn:
      - releases: ..8
        runtime: libcudnn{major}
        headers: libcudnn{major}-devel
        members: libcudnn{major}-*
        version_suffix: .cuda{tag}
      - releases: 9..
        runtime: libcudnn{major}-cuda-{cuda_major}
        headers: libcudnn{major}-devel-cuda-{cuda_major}
        header_parts: libcudnn{major}-headers-cuda-{cuda_major}
        members: libcudnn{major}-*-cuda-{cuda_major}
    nccl: libnccl libnccl-devel
    proprietary:
      packages: nvidia-driver nvidia-driver-cuda kmod-nvidia-latest-dkms {nvml_rpm}
      stream: nvidia-driver:{branch}-dkms
    open:
      packages: nvidia-driver nvidia-driver-cuda kmod-nvidia-open-dkms {nvml_rpm}
      # The open modules have C++, and their rpm did not ask for a compiler (NVIDIA/open-gpu-kernel-modules#805).
      needs: gcc-c++
      stream: nvidia-driver:{branch}-open
    fabric_manager: "{fabric_rpm}"

  # The machine-learning repositories, which other tables write as ml/DIRECTORY. They have old cuDNN and NCCL.
  nvidia-ml@apt:
    like: cuda@apt
    url: "{site}/compute/machine-learning/repos/{repo}/x86_64"
    signing_key: nvidia-ml
    required: false
  nvidia-ml@dnf:
    like: cuda@dnf
    url: "{site}/compute/machine-learning/repos/{repo}/x86_64"
    signing_key: nvidia-ml
    required: false
