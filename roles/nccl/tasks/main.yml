- name: Add the repository {{ item.name }}
  repository: "{{ item }}"
  loop: "{{ stack.nccl.sources }}"

- name: Install and pin NCCL
  packages:
    pin: nccl
    release: "{{ stack.nccl.release }}"
    name: "{{ stack.nccl.packages }}"
    repositories: "{{ stack.nccl.sources | map(attribute='name') }}"
    members: "{{ stack.nccl.members }}"
    limits: "{{ stack.nccl.limits }}"
    retire: "{{ stack.nccl.retire }}"
    lockstep: true
    devices: "{{ nvidia_devices }}"
    idle_programs: "{{ nvidia_idle_programs }}"
  notify: Rebuild the loader's cache
