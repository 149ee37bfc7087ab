- name: Install the program that renews CDI files
  file:
    path: "{{ cdi_program }}"
    template: gpuprov-cdi.sh
    mode: "755"
    owner: root
    group: root

# A new driver can be described only once it is loaded, which may take a reboot.
- name: Renew them at each boot
  file:
    path: /etc/systemd/system/gpuprov-cdi.service
    content: |
      [Unit]
      Description=Renew NVIDIA's CDI files
      After=nvidia-persistenced.service nvidia-fabricmanager.service
      Before=containerd.service crio.service docker.service podman-restart.service

      [Service]
      Type=oneshot
      ExecStart={{ cdi_program }} {{ cdi_arguments }}
      TimeoutStartSec=300

      [Install]
      WantedBy=multi-user.target

- name: Enable gpuprov-cdi
  service:
    name: gpuprov-cdi
    state: enabled

- name: Write the CDI files for this driver
  command:
    test: "{{ cdi_program }} --check {% if cdi_arguments %}--create{% endif %}"
    run: "{{ cdi_program }} {% if cdi_arguments %}--create{% endif %}"
