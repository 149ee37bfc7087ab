- name: Install the program that renews CDI files
  file:
    path: "{{ amd_cdi_program }}"
    template: gpuprov-amd-cdi.sh
    mode: "755"
    owner: root
    group: root

- name: Renew them at each boot
  file:
    path: /etc/systemd/system/gpuprov-amd-cdi.service
    content: |
      [Unit]
      Description=Renew AMD's CDI files
      Wants=systemd-udev-settle.service
      After=systemd-udev-settle.service
      Before=containerd.service crio.service docker.service podman-restart.service

      [Service]
      Type=oneshot
      ExecStart={{ amd_cdi_program }}{{ ' --create' if amd_cdi_creates else '' }}

      [Install]
      WantedBy=multi-user.target

- name: Enable gpuprov-amd-cdi
  service:
    name: gpuprov-amd-cdi
    state: enabled

- name: Write the CDI files for this driver
  command:
    test: "{{ amd_cdi_program }} --check {% if amd_cdi_creates %}--create{% endif %}"
    run: "{{ amd_cdi_program }} {% if amd_cdi_creates %}--create{% endif %}"
