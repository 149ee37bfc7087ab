- name: Hold {{ item }}
  command:
    test: apt-mark showhold | grep -qxF {{ item }}
    run: |
      echo {{ item }} >>{{ kernel_holds }}
      apt-mark hold {{ item }}
  loop: "{{ kernel_update.meta_packages }}"
  when: settings.hold_kernel is true

- name: Release the kernel
  command:
    test: test ! -e {{ kernel_holds }}
    run: |
      apt-mark showhold | grep -xFf {{ kernel_holds }} | xargs -r apt-mark unhold
      rm {{ kernel_holds }}
  when: settings.hold_kernel is false
