- name: Add the repository {{ item.name }}
  repository: "{{ item }}"
  loop: "{{ rocm_toolkit.sources }}"

- name: Install and pin ROCm {{ rocm_toolkit.release }}
  packages:
    pin: rocm
    release: "{{ rocm_toolkit.release }}"
    name: "{{ rocm_toolkit.packages }}"
    repositories: "{{ rocm_toolkit.sources | map(attribute='name') }}"
    members: "{{ rocm_toolkit.members }}"
    limits: "{{ rocm_toolkit.limits }}"
    needs: "{{ rocm_toolkit.needs }}"
    optional: "{{ rocm_toolkit.optional }}"
    # The old release is purged, not upgraded: some of its versions equal or exceed the new release's.
    replace: "{{ rocm_toolkit.replace }}"
    carry: "{{ rocm_toolkit.carry }}"
    retire: "{{ rocm_toolkit.retire }}"
    supersedes: "{{ rocm_toolkit.supersedes }}"
    directories: "{{ rocm_toolkit.directories }}"
    location: "{{ rocm_toolkit.home }}"
    trees: "{{ rocm_toolkit.trees }}"
    devices: "{{ [] if rocm_toolkit.trees else rocm_devices }}"
  notify: Rebuild the loader's cache

- name: Point {{ rocm_toolkit.link }} at this release
  link:
    path: "{{ rocm_toolkit.link }}"
    target: "{{ rocm_toolkit.home }}"
  notify: Rebuild the loader's cache

- name: Tell the loader where the libraries are
  file:
    path: /etc/ld.so.conf.d/00-gpuprov-rocm.conf
    content: "{{ rocm_toolkit.library_dirs | join('\n') }}\n"
  notify: Rebuild the loader's cache

# The name sorts last in profile.d, so this file overrides one that someone wrote for an earlier release.
- name: Set the paths of login shells
  file:
    path: /etc/profile.d/zz-gpuprov-rocm.sh
    template: profile.sh.j2

- name: Put the users in the group {{ item }}
  group:
    name: "{{ item }}"
    members: "{{ gpu_users }}"
  loop: "{{ ['video', rocm_group] | unique }}"

- name: Put the users in the group that owns {{ item.0 }}
  group:
    name: "{{ item.1 }}"
    members: "{{ gpu_users }}"
  loop: "{{ facts.device_groups | dictsort | unique(attribute='1') }}"
  when:
    - item.0 == '/dev/kfd' or item.0.startswith('/dev/dri/')
    - item.1 not in ['root', 'UNKNOWN', 'video', rocm_group]

# The name sorts first, so that any rule of the site's or the system's wins, and nobody loses access.
- name: Give /dev/kfd to the group {{ rocm_group }}
  file:
    path: /etc/udev/rules.d/00-gpuprov-kfd.rules
    content: |
      SUBSYSTEM=="kfd", KERNEL=="kfd", TAG+="uaccess", GROUP="{{ rocm_group }}"
  when: not facts.container
  notify: Apply the udev rule

- name: Remove the rule that came after the site's own
  file:
    path: /etc/udev/rules.d/70-gpuprov-kfd.rules
    state: absent
