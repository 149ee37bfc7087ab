- name: Add the repository {{ item.name }}
  repository: "{{ item }}"
  loop: "{{ nvidia.sources }}"

- name: Set up and pin the driver ({{ nvidia.release }})
  packages:
    pin: nvidia_driver
    release: "{{ nvidia.release }}"
    name: "{{ nvidia.packages }}"
    repositories: "{{ nvidia.sources | map(attribute='name') }}"
    # The module, the libraries and the fabric manager work only at one and the same version.
    lockstep: "{{ nvidia.lockstep }}"
    apart: "{{ nvidia.apart }}"
    members: "{{ nvidia.members }}"
    needs: "{{ nvidia.needs }}"
    optional: "{{ nvidia.optional }}"
    replace: "{{ nvidia.replace }}"
    carry: "{{ nvidia.carry }}"
    remedy: "{{ nvidia.remedy }}"
    stream: "{{ nvidia.stream }}"
    compiler: "{{ 'gcc-' ~ nvidia.compiler if nvidia.compiler else '' }}"
    boot_space: true
    devices: "{{ nvidia_devices }}"
    idle_programs: "{{ nvidia_idle_programs }}"
  notify: Rebuild the initramfs

- name: Require a built nvidia module
  module:
    name: nvidia
    aliases: "{{ nvidia.module_aliases }}"
  when: nvidia.mode == 'dkms'

- name: Keep nouveau from taking the cards
  file:
    path: /etc/modprobe.d/gpuprov-nouveau.conf
    content: |
      blacklist nouveau
      options nouveau modeset=0
  when: nvidia.mode != 'keep'
  notify: Rebuild the initramfs

- name: Load the fabric manager's modules at boot
  file:
    path: /etc/modules-load.d/gpuprov-nvlink.conf
    content: "{{ nvidia.service_modules | join('\n') }}\n"
  when: nvidia.service_modules

# A service cannot start before its driver is loaded; the reboot then starts it.
- name: Enable {{ item }}
  service:
    name: "{{ item }}"
    state: "{{ 'started' if nvidia_is_running and not nvidia.service_modules else 'enabled' }}"
  loop: "{{ nvidia.services }}"

# The driver may just have moved to a version that has a fabric manager, and then a reboot comes first.
- name: Start {{ item }}
  command:
    test: |
      systemctl is-active --quiet {{ item }} || [ "$(cat /sys/module/nvidia/version)" != "$(modinfo -F version nvidia)" ]
    run: |
      {% for module in nvidia.service_modules %}modprobe {{ module }} && {% endfor %}systemctl start {{ item }}
  loop: "{{ nvidia.services }}"
  when: nvidia_is_running and nvidia.service_modules
