# AMD's repositories: URLs, keys, package names and homes. docs/catalog.md lists the placeholders.
# A key is NAME@SCOPE. A host takes the row for its system, else its platform's, else its package manager's.
amd_repositories:
  rocm@apt:
    url: "{site}/rocm/apt/{release}"
    suite: "{rocm_suite}"
    components: main
    signing_key: amd
    key_url: "{site}/{file}"
    supersedes: /rocm/apt/ /rocm/yum/ /rocm/centos8/ /rocm/rhel8/ /rocm/rhel9/ /rocm/el8/ /rocm/el9/ /rocm/el10/
      /rocm/packages/ /rocm/packages-multi-arch/ /rocm/core/packages/
    link: /opt/rocm
    home: /opt/rocm-{version}
    packages: "{name}"
    versioned: "{name}{version}"
    drivers: rock-dkms
    evidence: AMD's install guides
  rocm@dnf:
    like: rocm@apt
    url: "{site}/rocm/{el_directory}9/{release}/main"
    suite: ""
  rocm@el10: {like: rocm@dnf, url: "{site}/rocm/el10/{release}/main"}

  # From 7.11 one index has several releases, and the libraries are packaged by GPU.
  rocm-core@apt:
    like: rocm@apt
    site: https://stable.repo.amd.com
    url: "{site}/rocm/core/packages/{directory}"
    suite: stable
    signing_key: amd-core
    key_url: "{site}/rocm/gpg/packages.gpg"
    link: /opt/rocm/core
    home: /opt/rocm/core-{series}
    packages: "{name}{series}-{target}={version}-*"
    all_targets: "{name}{series}={version}-*"
    versioned: ""
    limits: amdrocm*{series}={version}-* amdrocm*{series}-gfx*={version}-*
    bundles_libdrm: true
    drivers: []
    evidence: AMD's install guide for 10.0; ROCm/TheRock
  rocm-core@dnf: {like: rocm-core@apt, url: "{site}/rocm/core/packages/{directory}/x86_64", suite: ""}

  rocm-multi-arch@apt:
    like: rocm-core@apt
    site: https://repo.amd.com
    url: "{site}/rocm/packages-multi-arch/{directory}"
    key_url: "{site}/rocm/packages/gpg/{file}"
    evidence: ROCm/TheRock; zml/zml's lock of 7.14; opendatahub-io/notebooks
  rocm-multi-arch@dnf: {like: rocm-multi-arch@apt, url: "{site}/rocm/packages-multi-arch/{directory}/x86_64", suite: ""}

  # Each family of GPUs has a whole build of the libraries here, so a host can have only one.
  rocm-by-family@apt:
    like: rocm-multi-arch@apt
    url: "{site}/rocm/packages/{directory}"
    all_targets: []
    evidence: AMD's install guides for 7.11 to 7.13; ROCm/TheRock
  rocm-by-family@dnf: {like: rocm-by-family@apt, url: "{site}/rocm/packages/{directory}/x86_64", suite: ""}

  amdgpu@apt:
    url: "{site}/amdgpu/{driver}/ubuntu"
    suite: "{suite}"
    components: main
    signing_key: amd
    key_url: "{site}/{file}"
    supersedes: "{site}/amdgpu/"
    packages: "{name}"
    members: "{name}-firmware"
    evidence: AMD's install guides
  amdgpu@dnf:
    like: amdgpu@apt
    url: "{site}/amdgpu/{driver}/{el_directory}/{el_minor}/main/x86_64"
    suite: ""
  amdgpu@el10: {like: amdgpu@dnf, url: "{site}/amdgpu/{driver}/el/10/main/x86_64"}

  # AMD's libdrm and Mesa, for the releases that have `graphics`. Earlier ones have them in amdgpu.
  amdgpu-graphics@apt:
    like: amdgpu@apt
    url: "{site}/graphics/{graphics}/ubuntu"
    supersedes: "{site}/graphics/"
    required: false
    packages: []
    members: []
  amdgpu-graphics@dnf:
    like: amdgpu-graphics@apt
    url: "{site}/graphics/{graphics}/{el_directory}/{el_minor}/main/x86_64"
    suite: ""
  amdgpu-graphics@el10: {like: amdgpu-graphics@dnf, url: "{site}/graphics/{graphics}/el/10/main/x86_64"}

  # Only these systems have AMD's container toolkit.
  amd-container-toolkit@ubuntu22.04:
    url: "{site}/amd-container-toolkit/apt"
    suite: "{suite}"
    components: main
    signing_key: amd
    key_url: "{site}/{file}"
    packages: amd-container-toolkit
    evidence: ROCm/container-toolkit
  amd-container-toolkit@ubuntu24.04: {like: amd-container-toolkit@ubuntu22.04}
  amd-container-toolkit@el9: {like: amd-container-toolkit@ubuntu22.04, url: "{site}/amd-container-toolkit/el9/main", suite: ""}
