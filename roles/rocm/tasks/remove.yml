- name: Remove ROCm
  packages:
    pin: rocm
    state: absent
    replace: "{{ rocm_leaving.replace }}"
    retire: "{{ rocm_leaving.retire }}"
    directories: "{{ rocm_leaving.directories }}"
    supersedes: "{{ rocm_leaving.sources | map(attribute='supersedes') | sum(start=()) }}"
    location: "{{ rocm_leaving.link.rpartition('/')[0] }}"
    devices: "{{ rocm_devices }}"
  notify: Rebuild the loader's cache

- name: Remove {{ rocm_leaving.link }}
  link:
    path: "{{ rocm_leaving.link }}"
    state: pruned

- name: Remove ROCm's paths and udev rule
  file:
    path: "{{ item }}"
    state: absent
  loop:
    - /etc/ld.so.conf.d/00-gpuprov-rocm.conf
    - /etc/profile.d/zz-gpuprov-rocm.sh
    - /etc/udev/rules.d/00-gpuprov-kfd.rules
    - /etc/udev/rules.d/70-gpuprov-kfd.rules
  notify: Rebuild the loader's cache
