- name: Add the repository {{ item.name }}
  repository: "{{ item }}"
  loop: "{{ stack.other_toolkits.sources }}"

- name: Install the lock's other toolkits
  packages:
    name: "{{ stack.other_toolkits.packages }}"
    location: "{{ stack.cuda.link.rpartition('/')[0] }}"
