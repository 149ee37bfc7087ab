- name: Remove the CDI file that gpuprov wrote
  command:
    test: "! grep -qsxF '# Written by gpuprov.' /etc/cdi/nvidia.yaml"
    run: rm /etc/cdi/nvidia.yaml

- name: Stop renewing CDI files
  file:
    path: "{{ item }}"
    state: absent
  loop:
    - /etc/systemd/system/multi-user.target.wants/gpuprov-cdi.service
    - /etc/systemd/system/gpuprov-cdi.service
    - "{{ cdi_program }}"
