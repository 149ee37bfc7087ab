- name: Remove the CDI file that gpuprov wrote
  command:
    test: |
      [ ! -f /var/lib/gpuprov/amd-cdi.json ] || [ "$(cat /etc/cdi/amd.json)" != "$(cat /var/lib/gpuprov/amd-cdi.json)" ]
    run: rm /etc/cdi/amd.json

- name: Stop renewing CDI files
  file:
    path: "{{ item }}"
    state: absent
  loop:
    - /etc/systemd/system/multi-user.target.wants/gpuprov-amd-cdi.service
    - /etc/systemd/system/gpuprov-amd-cdi.service
    - /var/lib/gpuprov/amd-cdi.json
    - "{{ amd_cdi_program }}"
