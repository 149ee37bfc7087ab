namespace: gpuprov
name: gpu
version: 0.1.0
description: Install, pin, downgrade and verify ROCm, CUDA and cuDNN from a playbook
readme: README.md
authors: [The gpuprov maintainers]
license: [MIT]
tags: [linux, infrastructure, gpu, rocm, cuda]
