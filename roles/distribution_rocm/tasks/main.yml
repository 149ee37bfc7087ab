- name: Put back the distribution's ROCm
  packages:
    name: "{{ stack.distribution_rocm.packages }}"
