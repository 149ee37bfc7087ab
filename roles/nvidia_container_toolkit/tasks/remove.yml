- name: Remove the container toolkit
  packages:
    pin: nvidia_container_toolkit
    state: absent

- name: Remove the guard of a driver that is not gpuprov's
  file:
    path: /etc/apt/preferences.d/gpuprov-zz-container-host.pref
    state: absent
