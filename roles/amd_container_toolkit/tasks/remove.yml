- name: Remove the container toolkit
  packages:
    pin: amd_container_toolkit
    state: absent
    preserve: [/etc/cdi]
