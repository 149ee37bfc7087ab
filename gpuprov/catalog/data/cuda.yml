# CUDA toolkits. `update` is the last that was seen. `driver` is the one that came with the toolkit;
# `floor` is the oldest that runs its programs. The toolkits for Debian are those whose installers for it
# third-party scripts download.
cuda:
  "10.0":
    {update: 10.0.130, repos: ubuntu1804, driver: "410.48", floor: "410.48", gcc: 7, cudnn: 7.3..7.6, default_cudnn: 7,
     nccl_in_ml: true, devel: dev, evidence: NVIDIA's container images and release notes; NixOS/nixpkgs}
  # 10.1 and 10.2 share the name libcublas10, and 10.1's build is numbered 10.2.1 (NVIDIA/nvidia-docker#1143).
  "10.1": {like: "10.0", update: 10.1.243, repos: ubuntu1804 rhel8, driver: "418.39", floor: "418.39", gcc: 8, cudnn: 7.5..8.0, cublas: 10.2.1.*}
  "10.2": {like: "10.1", update: 10.2.89, driver: "440.33", floor: "440.33", cudnn: 7.6.5..8.7, default_cudnn: 8, cublas: "10.2.[23].*", nccl_in_ml: false}
  "11.0": {like: "10.2", update: 11.0.3, repos: ubuntu1804 ubuntu2004 rhel8, driver: 450.51.06, floor: 450.36.06, gcc: 9, cudnn: "8.0", cublas: "", devel: devel}
  "11.1": {like: "11.0", update: 11.1.1, driver: "455.32", floor: 450.80.02, gcc: 10, cudnn: 8.0.4..8.0.5, nccl_in_ml: true}
  "11.2": {like: "11.1", update: 11.2.2, driver: 460.32.03, cudnn: "8.1"}
  "11.3": {like: "11.2", update: 11.3.1, driver: 465.19.01, cudnn: 8.2.0..8.2.1, nccl_in_ml: false}
  "11.4": {like: "11.3", update: 11.4.4, driver: 470.82.01, cudnn: 8.2.2..8.2.4}
  "11.5": {like: "11.3", update: 11.5.2, driver: 495.29.05, cudnn: "8.3"}
  "11.6": {like: "11.3", update: 11.6.2, driver: 510.47.03, gcc: 11, cudnn: "8.4"}
  "11.7": {like: "11.6", update: 11.7.1, repos: ubuntu1804 ubuntu2004 ubuntu2204 rhel8, driver: 515.48.07, cudnn: "8.5"}
  "11.8": {like: "11.7", update: 11.8.0, repos: ubuntu1804 ubuntu2004 ubuntu2204 rhel8 rhel9, driver: 520.61.05, cudnn: 8.6..9}
  "12.0": {like: "11.8", update: 12.0.1, driver: 525.60.13, floor: 525.60.13, gcc: 12, cudnn: 8.8..9}
  "12.1": {like: "12.0", update: 12.1.1, driver: 530.30.02, cudnn: 8.9..9}
  "12.2": {like: "12.1", update: 12.2.2, repos: ubuntu2004 ubuntu2204 rhel8 rhel9, driver: 535.54.03}
  "12.3": {like: "12.2", update: 12.3.2, repos: ubuntu2004 ubuntu2204 debian12 rhel8 rhel9, driver: 545.23.06, cudnn: 9, default_cudnn: 9}
  "12.4": {like: "12.3", update: 12.4.1, driver: 550.54.14, gcc: 13}
  "12.5": {like: "12.4", update: 12.5.1, repos: ubuntu2004 ubuntu2204 ubuntu2404 debian12 rhel8 rhel9, driver: 555.42.02}
  "12.6": {like: "12.5", update: 12.6.3, driver: 560.28.03}
  "12.8": {like: "12.5", update: 12.8.2, driver: "570.26", gcc: 14}
  "12.9": {like: "12.8", update: 12.9.1, driver: 575.51.03}
  "13.0": {like: "12.9", update: 13.0.2, repos: ubuntu2204 ubuntu2404 debian12 rhel8 rhel9 rhel10, driver: 580.65.06, floor: 580, gcc: 15, cudnn: 9.12..9}
  "13.1":
    {like: "13.0", update: 13.1.2, repos: ubuntu2204 ubuntu2404 debian12 debian13 rhel9, unproven: rhel10, driver: 590.44.01, avoid: true,
     evidence: googlecolab/backend-info; NVIDIA's container images and release notes}
  "13.2": {like: "13.1", update: 13.2.2, driver: 595.45.04, avoid: true}
  "13.3":
    {like: "13.2", update: 13.3.1, repos: ubuntu2204 ubuntu2404 ubuntu2604 debian13 rhel9, unproven: debian12 rhel10, driver: 610.43.02,
     avoid: true}
  "13.4":
    {like: "13.3", update: 13.4.2, repos: ubuntu2404 ubuntu2604 rhel9 rhel10, unproven: ubuntu2204 debian12 debian13, driver: 615.71.09,
     gcc: 16, avoid: true, evidence: "pytorch/pytorch pull 196560; stackhpc/ansible-slurm-appliance; third-party scripts"}
