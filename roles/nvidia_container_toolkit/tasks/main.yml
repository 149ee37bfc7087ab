- name: Add the repository {{ item.name }}
  repository: "{{ item }}"
  loop: "{{ container_toolkit.sources }}"

- name: Install and pin the container toolkit
  packages:
    pin: nvidia_container_toolkit
    release: "{{ container_toolkit.release }}"
    name: "{{ container_toolkit.packages }}"
    repositories: "{{ container_toolkit.sources | map(attribute='name') }}"
    members: "{{ container_toolkit.members }}"
    lockstep: true

# NVIDIA's repository has drivers under the same names as Ubuntu's, often with higher versions.
- name: Keep upgrades from replacing a driver that is not gpuprov's
  file:
    path: /etc/apt/preferences.d/gpuprov-zz-container-host.pref
    state: "{{ 'file' if container_guards_driver else 'absent' }}"
    content: |
      Package: nvidia-* libnvidia-* cuda-drivers* xserver-xorg-video-nvidia-* libxnvctrl*
      Pin: release l=NVIDIA CUDA
      Pin-Priority: 99
  when: stack.manager == 'apt'

# The engine is not restarted, since that would end its containers; the runtime is there after its next start.
- name: Register the runtime with {{ item.title }}
  command:
    test: "! command -v {{ item.daemon }} || grep -qs nvidia-container-runtime {{ item.config }} {{ item.drop_in }}"
    run: |
      [ ! -f {{ item.config }} ] || cp -p --backup=numbered {{ item.config }} {{ item.config }}.before-gpuprov
      nvidia-ctk runtime configure --runtime={{ item.name }}
  loop: "{{ container_engines }}"
  when: item.name in container_runtimes
