- name: Add the repository {{ item.name }}
  repository: "{{ item }}"
  loop: "{{ stack.cudnn.sources }}"

- name: Install and pin cuDNN
  packages:
    pin: cudnn
    release: "{{ stack.cudnn.release }}"
    name: "{{ stack.cudnn.packages }}"
    repositories: "{{ stack.cudnn.sources | map(attribute='name') }}"
    members: "{{ stack.cudnn.members }}"
    limits: "{{ stack.cudnn.limits }}"
    retire: "{{ stack.cudnn.retire }}"
    lockstep: true
    devices: "{{ nvidia_devices }}"
    idle_programs: "{{ nvidia_idle_programs }}"
  notify: Rebuild the loader's cache

# When two major versions are installed, the alternatives decide which header the compiler sees.
- name: Make cudnn.h this version's header
  command:
    test: |
      ours=$(update-alternatives --list libcudnn 2>/dev/null | grep {{ cudnn_header }}) || exit 0
      [ "$(readlink /etc/alternatives/libcudnn)" = "$ours" ]
    run: update-alternatives --set libcudnn "$(update-alternatives --list libcudnn | grep {{ cudnn_header }})"
  when: stack.manager == 'apt'

- name: Export the version that is installed
  file:
    path: /etc/profile.d/zz-gpuprov-cudnn.sh
    content: |
      # Written by gpuprov.
      export CUDNN_VERSION=@VERSION@
    version_of: "{{ stack.cudnn.runtime_package }}"
  when: not stack.default_cudnn or not stack.default_cudnn.unpack
