# What scripts/check-live asks for, by name. docs/check-live.md lists the keys.
rocm-6.1-ubuntu20.04: {os: ubuntu20.04, rocm: 6.1}
rocm-6.1-ubuntu22.04: {os: ubuntu22.04, rocm: 6.1}
rocm-6.1-ubi9: {os: ubi9, rocm: 6.1}
rocm-6.1-torch-ubi9: {os: ubi9, rocm: 6.1, framework: torch==2.4, venv: /opt/app-root}

# ROCm 6.0's hipcc needs this package from CRB, which a UBI without a subscription very likely lacks.
rocm-6.0-ubi9: {os: ubi9, rocm: 6.0, allow: repository-disabled, may_lack: perl-File-BaseDir}
rocm-6.0-to-6.1-ubi9:
  {os: ubi9, before: {rocm: 6.0, allow: repository-disabled}, rocm: 6.1, may_lack: perl-File-BaseDir}
rocm-6.0-to-6.1-ubuntu22.04: {os: ubuntu22.04, before: {rocm: 6.0}, rocm: 6.1}

rocm-3.5.1-ubuntu18.04: {os: ubuntu18.04, rocm: 3.5.1}
rocm-3.5.1-ubuntu20.04: {os: ubuntu20.04, rocm: 3.5.1}
rocm-3.8-to-3.5.1-ubuntu20.04: {os: ubuntu20.04, before: {rocm: 3.8}, rocm: 3.5.1}

# The later layout, in AMD's other repositories. Without a GPU these take every target.
rocm-7.14-ubuntu22.04: {os: ubuntu22.04, rocm: 7.14}
rocm-10.0-ubuntu24.04: {os: ubuntu24.04, rocm: 10.0}

cuda-10.0-ubuntu18.04: {os: ubuntu18.04, cuda: 10.0, cudnn: 7.3.1}
cudnn-7.6.5-to-7.3.1-ubuntu18.04: {os: ubuntu18.04, before: {cuda: 10.0, cudnn: 7.6.5}, cuda: 10.0, cudnn: 7.3.1}
cuda-10.1-ubuntu20.04: {os: ubuntu20.04, cuda: 10.1, cudnn: 7.6}
cuda-10.2-ubuntu18.04: {os: ubuntu18.04, cuda: 10.2}
cuda-10.2-ubi9: {os: ubi9, cuda: 10.2}
cuda-11.0-ubuntu20.04: {os: ubuntu20.04, cuda: 11.0, cudnn: 8.0.2, roles: legacy_libs}
cuda-11.8-ubi9: {os: ubi9, cuda: 11.8}
cuda-12.8-ubuntu22.04: {os: ubuntu22.04, cuda: 12.8}
cuda-12.8-ubuntu24.04: {os: ubuntu24.04, cuda: 12.8}
cuda-12.8-ubi9: {os: ubi9, cuda: 12.8}
