- name: Add the repository {{ item.name }}
  repository: "{{ item }}"
  loop: "{{ cuda_toolkit.sources }}"

- name: Install and pin CUDA {{ cuda_toolkit.release }}
  packages:
    pin: cuda
    release: "{{ cuda_toolkit.release }}"
    name: "{{ cuda_toolkit.packages }}"
    repositories: "{{ cuda_toolkit.sources | map(attribute='name') }}"
    members: "{{ cuda_toolkit.members }}"
    carry: "{{ cuda_toolkit.carry }}"
    retire: "{{ cuda_toolkit.retire }}"
    limits: "{{ cuda_toolkit.limits }}"
    needs: "{{ cuda_toolkit.needs }}"
    location: "{{ cuda_toolkit.home }}"
    trees: "{{ cuda_toolkit.trees }}"
    devices: "{{ [] if cuda_toolkit.trees else nvidia_devices }}"
    idle_programs: "{{ nvidia_idle_programs }}"
  notify: Rebuild the loader's cache

# NVIDIA's repository has drivers under the same names as Ubuntu's, often with higher versions.
- name: Keep upgrades from replacing a driver that is not gpuprov's
  file:
    path: /etc/apt/preferences.d/gpuprov-zz-kept-driver.pref
    state: "{{ 'file' if cuda_guards_driver else 'absent' }}"
    content: |
      Package: nvidia-* libnvidia-* cuda-drivers* xserver-xorg-video-nvidia-* libxnvctrl*
      Pin: release l=NVIDIA CUDA
      Pin-Priority: 99

- name: Point {{ cuda_toolkit.link }} at this toolkit
  link:
    path: "{{ cuda_toolkit.link }}"
    target: "{{ cuda_toolkit.home }}"
  notify: Rebuild the loader's cache

# nvcc looks in nvvm/bin first and login shells do not, so only nvcc gets the older compiler.
- name: Give nvcc a {{ item }} that it accepts
  link:
    path: "{{ cuda_toolkit.home }}/nvvm/bin/{{ item }}"
    target: /usr/bin/{{ item }}-{{ cuda_toolkit.compiler }}
  loop: [gcc, g++]
  when: cuda_toolkit.compiler

- import_tasks: leftovers.yml

- name: Tell the loader where the libraries are
  file:
    path: /etc/ld.so.conf.d/00-gpuprov-cuda.conf
    content: "{{ cuda_toolkit.library_dirs | join('\n') }}\n"
  notify: Rebuild the loader's cache

# The name sorts last in profile.d, so this file overrides one that someone wrote for an earlier toolkit.
- name: Set the paths of login shells
  file:
    path: /etc/profile.d/zz-gpuprov-cuda.sh
    template: profile.sh.j2
