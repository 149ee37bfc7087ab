- name: Install the kernel {{ kernel_update.release }}
  packages:
    name: "{{ kernel_update.packages }}"
    optional: "{{ kernel_update.optional }}"
    needs: "{{ kernel_update.needs }}"
    compiler: "{{ 'gcc-' ~ kernel_update.compiler if kernel_update.compiler else '' }}"
    kernel: true
    boot_space: true
    remedy: Name a release as `uname -r` prints it, or use --upgrade-kernel newest.
  when: kernel_update.packages

- name: Require a built {{ item }} module
  module:
    name: "{{ item }}"
    aliases: "{{ kernel_update.modules[item] }}"
  loop: "{{ kernel_update.modules | list }}"

- import_tasks: apt_hold.yml
  when: stack.manager == 'apt'

- import_tasks: dnf_hold.yml
  when: stack.manager == 'dnf'
