- name: Remove NVIDIA's driver
  packages:
    pin: nvidia_driver
    state: absent
    boot_space: true
    devices: "{{ nvidia_devices }}"
    idle_programs: "{{ nvidia_idle_programs }}"
  notify: Rebuild the initramfs

- name: Let nouveau load again
  file:
    path: /etc/modprobe.d/gpuprov-nouveau.conf
    state: absent
  notify: Rebuild the initramfs

- name: Stop loading the fabric manager's modules
  file:
    path: /etc/modules-load.d/gpuprov-nvlink.conf
    state: absent

- name: Disable {{ item }}
  link:
    path: /etc/systemd/system/multi-user.target.wants/{{ item }}.service
    state: pruned
  loop: [nvidia-persistenced, nvidia-fabricmanager]

- name: Forget the driver's module stream
  file:
    path: /etc/dnf/modules.d/nvidia-driver.module
    state: absent
  when: stack.manager == 'dnf' and 'nvidia_driver' in facts.sets and not facts.sets.nvidia_driver.adopted
