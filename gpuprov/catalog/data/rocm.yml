# ROCm releases. `in_tree` is the kernel whose own amdgpu is as new as the release needs. From 4.5 it is
# the kernel that AMD's module was cut from; where no driver version was seen it follows a neighbour's.
# From 7.11 it is that of the oldest driver that AMD lists for the release, 30.10.
rocm:
  3.3.0:
    supported: ubuntu18.04
    unproven: ubuntu20.04
    suite: xenial
    build: 19
    packages: rocm-dev rocm-libs rocblas miopen-hip rccl
    runtime: hip-hcc rocminfo rocm-libs rocblas miopen-hip rccl
    optional: libnuma-dev libtinfo5 file kmod
    bin_dirs: bin profiler/bin opencl/bin
    library_dirs: lib lib64 hip/lib opencl/lib
    library_path: hip/lib
    driver_package: rock-dkms
    newest_kernel: "5.4"
    # Stable updates took pci_platform_rom away. The last good 5.4 that was seen is -53.
    fails_on: 4.15.0-126..4.15 5.4.0-54..5.4
    in_tree: "4.17"
    proven_kernel: "5.4"
    evidence: "release notes; ROCm/ROCm#836, #1163, #1307, #1333"
  3.5.0:
    {like: 3.3.0, build: 30, runtime: hip-rocclr rocminfo rocm-libs rocblas miopen-hip rccl, avoid: true,
     evidence: "release notes; ROCm/ROCm#1160, #1333"}
  3.5.1: {like: 3.5.0, build: 34, works: ubuntu20.04, unproven: [], evidence: "ROCm/ROCm#1183, #1333; boriswinner/RX580-rocM-tensorflow-ubuntu20.4-guide"}
  3.7.0: {like: 3.5.1, build: 20, supported: ubuntu18.04 ubuntu20.04, works: [], evidence: "release notes; ROCm/ROCm#1333"}
  3.8.0: {like: 3.7.0, build: 30, newest_kernel: "5.6"}
  3.9.0: {like: 3.8.0, build: 17}
  3.9.1: {like: 3.9.0, build: 19}
  3.10.0: {like: 3.9.0, build: 27, fails_on: [], evidence: "release notes; ROCm/ROCm#1367, #1372"}
  4.0.0: {like: 3.10.0, build: 23}
  4.0.1: {like: 4.0.0, avoid: true, evidence: release notes; third-party scripts}
  4.1.0: {like: 4.0.0, build: 26, evidence: release notes; ROCm/ROCm-docker}
  4.1.1: {like: 4.1.0}
  4.2.0: {like: 4.1.0, suite: ubuntu}
  4.3.0: {like: 4.2.0, newest_kernel: "5.8", unconfirmed: newest_kernel, evidence: "ROCm/ROCm#1582"}
  4.3.1: {like: 4.3.0}
  4.5.0:
    {like: 4.3.0, driver_package: amdgpu-dkms, driver: "21.40", in_tree: "5.11", newest_kernel: "5.11",
     bin_dirs: bin opencl/bin, library_path: [], proven_kernel: "", unconfirmed: [],
     # The meta package would do. The large ones are named so that they stay when a full host comes down to this.
     runtime: rocm-ml-libraries hip-runtime-amd rocminfo rocm-llvm rocblas hipblas hipsparse rocfft rocrand miopen-hip rccl,
     evidence: "release notes; ROCm/ROCm-docker; ROCm/ROCm#1614"}
  4.5.2: {like: 4.5.0, driver: 21.40.2}
  5.0.0: {like: 4.5.0, driver: "21.50", in_tree: "5.13", serves: 4.5..5.2, evidence: "AMD's 5.x install guides; ROCm/ROCm#1748"}
  5.0.1: {like: 5.0.0, driver: 21.50.1, avoid: true, evidence: AMD's driver install script; third-party scripts}
  5.0.2: {like: 5.0.1, driver: 21.50.2, avoid: true}
  5.1.0: {like: 5.0.0, driver: "22.10", newest_kernel: "5.13", serves: 4.5..5.3}
  5.1.1: {like: 5.1.0, driver: 22.10.1, avoid: true, evidence: AMD's driver install script; third-party scripts}
  5.1.3: {like: 5.1.0, driver: 22.10.3}
  5.2.0: {like: 5.1.0, driver: "22.20", in_tree: "5.16", serves: 5.0..5.4}
  5.2.1: {like: 5.2.0, driver: 22.20.1, evidence: AMD's 5.x install guides; a download in Arch's rocm-llvm-alt-bin}
  5.2.3: {like: 5.2.0, driver: 22.20.3}
  5.3.0:
    {like: 5.2.0, supported: ubuntu20.04 ubuntu22.04 el9, el_minors: "9.0", suite: "", el_directory: rhel,
     driver: "", packages: rocm-dev rocm-libs, optional: file kmod, bin_dirs: bin, library_dirs: lib lib64,
     el_needs: perl-File-BaseDir perl-URI-Encode, newest_kernel: "5.15", in_tree: "5.18", serves: 5.1..5.5,
     evidence: AMD's 5.x install guides}
  5.3.2: {like: 5.3.0}
  5.3.3: {like: 5.3.0}
  5.4.0: {like: 5.3.0, el_minors: "9.1", serves: 5.2..5.6}
  5.4.1: {like: 5.4.0}
  5.4.2: {like: 5.4.0}
  5.4.3: {like: 5.4.0}
  5.5.0: {like: 5.4.0, newest_kernel: "5.19", in_tree: "6.0", serves: 5.3..5.7, avoid: true, evidence: third-party scripts}
  5.5.1: {like: 5.5.0, el_minors: 9.1 9.2, evidence: AMD's 5.x install guides}
  5.5.3: {like: 5.5.1, avoid: true, evidence: third-party scripts and download lists}
  5.6.0: {like: 5.5.1, in_tree: "6.1", serves: 5.4..6.0}
  5.6.1: {like: 5.6.0}
  5.7.0: {like: 5.6.0, newest_kernel: "6.2", in_tree: "6.2", serves: 5.5..6.1}
  5.7.1: {like: 5.7.0}
  5.7.2: {like: 5.7.1, avoid: true, evidence: its driver in a user's log}
  5.7.3: {like: 5.7.1, avoid: true, evidence: third-party scripts and download lists}
  6.0.0:
    {like: 5.7.0, el_minors: 9.2 9.3, el_needs: perl-File-BaseDir, newest_kernel: "6.5", in_tree: "6.3", serves: 5.6..6.2,
     evidence: ROCm/rocm-install-on-linux}
  6.0.1: {like: 6.0.0}
  6.0.2: {like: 6.0.0}
  6.1.0:
    {like: 6.0.0, el_minors: 9.2 9.3 9.4, el_needs: [], in_tree: "6.7", serves: 5.7..6.4,
     evidence: ROCm/rocm-install-on-linux; opendatahub-io/notebooks}
  6.1.1: {like: 6.1.0}
  6.1.2: {like: 6.1.0}
  6.1.3: {like: 6.1.0, evidence: "ROCm/ROCm#3957"}
  6.1.5: {like: 6.1.0, avoid: true, evidence: AMD's compatibility matrix; third-party scripts}
  6.2.0:
    {like: 6.1.0, supported: ubuntu22.04 ubuntu24.04 el9, unproven: ubuntu20.04, el_minors: 9.3 9.4,
     el_directory: el, newest_kernel: "6.8", in_tree: "6.8", serves: 6.0..7.0,
     fails_on: 6.8.0-44..6.8, evidence: "ROCm/rocm-install-on-linux; ROCm/ROCm#3701"}
  6.2.1: {like: 6.2.0, fails_on: [], evidence: ROCm/rocm-install-on-linux}
  6.2.2: {like: 6.2.1}
  6.2.3: {like: 6.2.1}
  6.2.4: {like: 6.2.1}
  6.3.0: {like: 6.2.1, el_minors: 9.4 9.5, newest_kernel: "6.11", in_tree: "6.10", serves: 6.1..7.0, evidence: AMD's compatibility matrix}
  # Debian 12 lacks the libpython that rocm-gdb of earlier releases was seen to need (ROCm/ROCm#2524).
  6.3.1: {like: 6.3.0, supported: ubuntu22.04 ubuntu24.04 debian12 el9}
  6.3.2: {like: 6.3.1}
  6.3.3: {like: 6.3.1}
  6.3.4: {like: 6.3.1}
  6.4.0: {like: 6.3.1, unproven: [], in_tree: "6.12", serves: 6.1..7.2}
  6.4.1: {like: 6.4.0, el_minors: 9.4 9.5 9.6}
  # 6.4.1's module fails on 6.14 (ROCm/ROCm#5085), and this one on 6.15 (#5109).
  6.4.2: {like: 6.4.0, el_minors: 9.4 9.6, newest_kernel: "6.14", evidence: AMD's compatibility matrix; users' logs}
  6.4.3: {like: 6.4.2}
  6.4.4: {like: 6.4.2}
  7.0.0: {like: 6.4.2, driver: "30.10", graphics: "7.0", in_tree: "6.14", serves: 6.2..7.2, evidence: AMD's compatibility matrix and release notes}
  7.0.1: {like: 7.0.0, driver: 30.10.1, graphics: 7.0.1}
  7.0.2:
    {like: 7.0.1, driver: 30.10.2, graphics: 7.0.2, supported: ubuntu22.04 ubuntu24.04 debian12 debian13 el9 el10,
     el_minors: 9.4 9.6 10.0, serves: 6.2..10.1}
  7.1.0: {like: 7.0.2, driver: "30.20", graphics: "7.1", in_tree: "6.16", serves: 6.3..10.1}
  7.1.1: {like: 7.1.0, driver: 30.20.1, graphics: 7.1.1, el_minors: 9.4 9.6 9.7 10.0 10.1, newest_kernel: "6.17", evidence: "AMD's compatibility matrix; ROCm/ROCm#5624"}
  7.2.0: {like: 7.1.1, driver: "30.30", graphics: "7.2", evidence: AMD's 7.2 install guide}
  7.2.1: {like: 7.2.0, driver: 30.30.1, graphics: 7.2.1}
  7.2.2: {like: 7.2.1, driver: 30.30.2}
  7.2.3: {like: 7.2.2, driver: 30.30.3, graphics: 7.2.3, avoid: true, evidence: third-party scripts}
  7.2.4: {like: 7.2.3, driver: 30.30.4, graphics: 7.2.4, avoid: true, evidence: "third-party scripts; ROCm/ROCm#6193"}
  7.9.0:
    {like: 7.2.4, supported: [], driver: "30.10", graphics: "", in_tree: "6.14", avoid: true,
     evidence: ROCm/TheRock built it only as wheels and tarballs}
  7.10.0: {like: 7.9.0, driver: "30.20", avoid: true}
  7.11.0:
    like: 7.10.0
    supported: ubuntu22.04 ubuntu24.04 el9 el10
    repository: rocm-by-family
    packages: amdrocm-core-sdk
    runtime: amdrocm-core
    families: gfx94x gfx90x gfx120x gfx110x gfx103x
    library_dirs: lib
    driver: "31.10"
    serves: 7.11..10.1
    avoid: true
    unconfirmed: in_tree newest_kernel packages
    evidence: AMD's install guide and compatibility matrix for the preview
  7.12.0: {like: 7.11.0, driver: "31.20", families: gfx94x gfx120x gfx110x gfx103x, avoid: true}
  7.13.0:
    {like: 7.12.0, supported: ubuntu22.04 ubuntu24.04 ubuntu26.04 debian12 debian13 el9 el10, driver: "31.30",
     newest_kernel: "7.0", unconfirmed: in_tree, avoid: true}
  7.14.0:
    {like: 7.13.0, repository: rocm-multi-arch, families: [], driver: "31.40", el_minors: 9.4 9.6 9.8 10.0 10.2,
     unconfirmed: in_tree el_minors, evidence: zml/zml's lock of 7.14; third-party scripts}
  10.0.0: {like: 7.14.0, repository: rocm-core, driver: "31.50", unconfirmed: in_tree, evidence: AMD's install guide}
  10.1.0: {like: 10.0.0, driver: "31.60", evidence: AMD's compatibility matrix; third-party scripts}
