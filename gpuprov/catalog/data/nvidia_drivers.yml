# Branches of NVIDIA's driver. `auto` takes the oldest that fits: a `maintained` one, which still gets fixes for new
# kernels, or else a `preferred` one, which was patched for long. `repos` are those in which the branch was seen, or
# whose toolkit came with it and depends on it. EL 9.8's kernels are 5.14.0-687, and have the interfaces of later ones.
branches:
  410:
    {repos: [], unproven: ubuntu1804, proprietary: cuda-drivers, fabric_deb: "nvidia-fabricmanager-{branch}",
     fabric_rpm: nvidia-fabric-manager, nvml_rpm: nvidia-driver-NVML, evidence: CUDA release notes}
  418: {like: 410}
  440: {like: 410, repos: ubuntu1804, unproven: [], evidence: CUDA release notes; users' logs}
  450: {like: 440, repos: ubuntu1804 ubuntu2004, proprietary: "cuda-drivers-{branch}", evidence: NVIDIA/ansible-role-nvidia-driver}
  455: {like: 450}
  460: {like: 450}
  465: {like: 450}
  470: {like: 450, preferred: true, archives: ubuntu22.04}
  495: {like: 450}
  510: {like: 450}
  # Linux 6.4 took dumb_destroy away. The last sources of 515, 520 and 530 still set it.
  515:
    {like: 450, repos: ubuntu1804 ubuntu2004 ubuntu2204, unproven: rhel9, fails_on: 6.4..,
     evidence: "googlecolab/backend-info; NVIDIA/open-gpu-kernel-modules#501"}
  520: {like: 515, repos: ubuntu1804 ubuntu2004 ubuntu2204 rhel9, unproven: []}
  # Linux 6.15 took EXTRA_CFLAGS and del_timer_sync away, and 6.19 in_irq. The last sources of these branches use them.
  525: {like: 520, fails_on: 6.15.. 5.14.0-687..5.14.0-999, unconfirmed: fails_on, evidence: googlecolab/backend-info}
  530: {like: 520}
  535: {like: 525, repos: ubuntu2004 ubuntu2204 rhel9, preferred: true, fails_on: 6.19.., evidence: NVIDIA/gpu-driver-container}
  545: {like: 525, repos: ubuntu2004 ubuntu2204 rhel9, evidence: CUDA release notes}
  550: {like: 545, preferred: true, unproven: ubuntu2404, evidence: NVIDIA/gpu-driver-container}
  555: {like: 545, repos: ubuntu2004 ubuntu2204 ubuntu2404 rhel9}
  # From 560 the driver's other rpms depend on NVML's, which is named libnvidia-ml.
  560: {like: 555, open: "nvidia-open-{branch}", nvml_rpm: "", evidence: NVIDIA/gpu-driver-container}
  565: {like: 560, repos: ubuntu2004 ubuntu2204 rhel9, unproven: ubuntu2404}
  570: {like: 560, preferred: true, fails_on: 6.19..}
  575: {like: 560, fails_on: 6.16.. 5.14.0-687..5.14.0-999, unconfirmed: [], evidence: "NVIDIA/open-gpu-kernel-modules#881, #1176"}
  580:
    {like: 570, repos: ubuntu2204 ubuntu2404 rhel9 rhel10, maintained: true, fails_on: [], unconfirmed: [],
     fabric_deb: nvidia-fabricmanager, fabric_rpm: nvidia-fabricmanager}
  590:
    {like: 580, repos: ubuntu2204 ubuntu2404 rhel9, unproven: rhel10, maintained: false, preferred: false, fails_on: 6.19..,
     proprietary: cuda-drivers, open: nvidia-open, evidence: "NVIDIA's driver installation guide; GoogleCloudPlatform/ops-agent#2426"}
  595:
    {like: 590, repos: ubuntu2204 ubuntu2404 ubuntu2604 rhel9 rhel10, unproven: [], maintained: true, preferred: true, fails_on: [],
     evidence: NVIDIA/gpu-driver-container; stackhpc/ansible-slurm-appliance}
  610: {like: 595, maintained: false, preferred: false}
  # Only open modules: its cuda-drivers is an empty package.
  615:
    {like: 610, repos: ubuntu2604 rhel9, unproven: ubuntu2204 ubuntu2404 rhel10, proprietary: "",
     evidence: "cupy/cupy#10295; stackhpc/ansible-slurm-appliance#1033"}
