- name: Remove the toolkit that gpuprov installed
  packages:
    pin: cuda
    state: absent
    location: "{{ cuda_leaving.link.rpartition('/')[0] }}"
    devices: "{{ nvidia_devices }}"
    idle_programs: "{{ nvidia_idle_programs }}"
  notify: Rebuild the loader's cache

- import_tasks: leftovers.yml

- name: Give {{ cuda_leaving.link }} to the newest toolkit that stays
  command:
    test: test -e {{ cuda_leaving.link }} || ! ls -d {{ cuda_homes }}*.*/{{ cuda_libraries }}
    run: |
      newest=$(ls -d {{ cuda_homes }}*.*/{{ cuda_libraries }} | sort -V | tail -n 1)
      ln -sfn "${newest%/{{ cuda_libraries }}}" {{ cuda_leaving.link }}
  when: "'cuda' in facts.sets and facts.sets.cuda.packages"

- name: Remove {{ cuda_leaving.link }}
  link:
    path: "{{ cuda_leaving.link }}"
    state: pruned

- name: Remove CUDA's paths
  file:
    path: "{{ item }}"
    state: absent
  loop:
    - /etc/apt/preferences.d/gpuprov-zz-kept-driver.pref
    - /etc/ld.so.conf.d/00-gpuprov-cuda.conf
    - /etc/profile.d/zz-gpuprov-cuda.sh
  notify: Rebuild the loader's cache
