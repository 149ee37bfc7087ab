- name: Add the repository {{ item.name }}
  repository: "{{ item }}"
  loop: "{{ (stack.further_toolkits + stack.unpacked_cudnn) | map(attribute='sources') | sum(start=()) | unique(attribute='name') }}"

- name: Install and pin {{ item.pin }}
  packages:
    pin: "{{ item.pin }}"
    release: "{{ item.release }}"
    name: "{{ item.packages }}"
    repositories: "{{ item.sources | map(attribute='name') }}"
    members: "{{ item.members }}"
    limits: "{{ item.limits }}"
    needs: "{{ item.needs }}"
    optional: "{{ item.optional }}"
    replace: "{{ item.replace }}"
    carry: "{{ item.carry }}"
    retire: "{{ item.retire }}"
    directories: "{{ item.directories }}"
    location: "{{ item.home }}"
    trees: "{{ item.trees }}"
  loop: "{{ stack.further_toolkits }}"
  notify: Rebuild the loader's cache

- name: Unpack the cuDNN for CUDA {{ item.release }}
  packages:
    pin: "{{ item.pin }}"
    release: "{{ item.release }}"
    name: "{{ item.packages }}"
    optional: "{{ item.optional }}"
    repositories: "{{ item.sources | map(attribute='name') }}"
    unpack: "{{ item.unpack }}"
    trees: "{{ item.trees }}"
  loop: "{{ stack.unpacked_cudnn }}"
  notify: Rebuild the loader's cache

- name: Drop the set {{ item.pin }}
  packages:
    pin: "{{ item.pin }}"
    state: absent
    replace: "{{ item.replace }}"
    retire: "{{ item.retire }}"
    location: "{{ item.trees[0] if item.trees else '/usr' }}"
    trees: "{{ item.trees }}"
  loop: "{{ stack.side_by_side.dropped }}"
  notify: Rebuild the loader's cache

# As in the role cuda.
- name: Give the nvcc of CUDA {{ item.release }} a gcc that it accepts
  link:
    path: "{{ item.home }}/nvvm/bin/gcc"
    target: /usr/bin/gcc-{{ item.compiler }}
  loop: "{{ stack.further_toolkits }}"
  when: item.compiler

- name: Give the nvcc of CUDA {{ item.release }} a g++ that it accepts
  link:
    path: "{{ item.home }}/nvvm/bin/g++"
    target: /usr/bin/g++-{{ item.compiler }}
  loop: "{{ stack.further_toolkits }}"
  when: item.compiler

- import_tasks: cudnn.yml
  when: stack.side_by_side.links_cudnn
