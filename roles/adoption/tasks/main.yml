- name: Pin {{ item.pin }} where it is
  packages:
    pin: "{{ item.pin }}"
    release: "{{ item.release }}"
    members: "{{ item.members }}"
  loop: "{{ stack.sets.values() | list }}"
