# The meta packages are listed on the host, as the change itself may bring one. An update may have lifted a hold.
- name: Hold the kernel
  command:
    test: |
      ! dpkg --get-selections | awk {{ kernel_unheld }} | grep -q .
    run: |
      dpkg --get-selections | awk {{ kernel_unheld }} | tee -a {{ kernel_holds }} | xargs apt-mark hold
  when: settings.hold_kernel is true or (settings.hold_kernel is none and kernel_holds in facts.files)

- name: Release the kernel
  command:
    test: test ! -e {{ kernel_holds }}
    run: |
      apt-mark showhold | grep -xFf {{ kernel_holds }} | xargs -r apt-mark unhold
      rm {{ kernel_holds }}
  when: settings.hold_kernel is false
