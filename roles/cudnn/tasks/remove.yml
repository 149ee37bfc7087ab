- name: Remove cuDNN
  packages:
    pin: cudnn
    state: absent
    devices: "{{ nvidia_devices }}"
    idle_programs: "{{ nvidia_idle_programs }}"
  notify: Rebuild the loader's cache

- name: Stop exporting CUDNN_VERSION
  file:
    path: /etc/profile.d/zz-gpuprov-cudnn.sh
    state: absent
  when: not stack.default_cudnn
