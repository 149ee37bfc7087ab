# AMD's repositories: URLs, keys, package names and homes. docs/catalog.md lists the placeholders.
# A key is NAME@SCOPE. A host takes the row for its system, else its platform's, else its package manager's.
amd_repositories:
  rocm@apt:
    url: "{site}/rocm/apt/{release}"
    suite: "{rocm_suite}"
    components: main
    signing_key: amd
    key_url: "{site}/{file}"
    supersedes: /rocm/apt/ /rocm/yum/ /rocm/centos8/ /rocm/rhel8/ /rocm/rhel9/ /rocm/el8/ /rocm/el9/
    link: /opt/rocm
    home: /opt/rocm-{version}
    packages: "{name}"
    drivers: rock-dkms
    evidence: AMD's install guides
  rocm@dnf:
    like: rocm@apt
    url: "{site}/rocm/{el_directory}9/{release}/main"
    suite: ""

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
