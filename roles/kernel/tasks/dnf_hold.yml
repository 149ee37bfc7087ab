- name: Install dnf's versionlock plugin
  packages:
    name: python3-dnf-plugin-versionlock
  when: settings.hold_kernel is true and not facts.can_pin

# An entry with `!` hides every version from dnf, and gpuprov's own installs do without the plugin.
- name: Hold the kernel
  command:
    test: |
      ! grep -Eqi '^enabled *= *(0|no|false|off)' /etc/dnf/plugins/versionlock.conf &&
        grep -qx '# gpuprov holds the kernel' "$(sed -n 's/^locklist *= *//p' /etc/dnf/plugins/versionlock.conf)"
    run: |
      list=$(sed -n 's/^locklist *= *//p' /etc/dnf/plugins/versionlock.conf)
      grep -qsx '# gpuprov holds the kernel' "$list" ||
        printf '%s\n' '' '# gpuprov holds the kernel' '!kernel' '!kernel-core' '!kernel-modules*' '!kernel-devel-matched' '# gpuprov ends' >>"$list"
  when: settings.hold_kernel is true

- name: Release the kernel
  command:
    test: |
      ! grep -qsx '# gpuprov holds the kernel' "$(sed -n 's/^locklist *= *//p' /etc/dnf/plugins/versionlock.conf)"
    run: |
      sed -i '/^# gpuprov holds the kernel$/,/^# gpuprov ends$/d' "$(sed -n 's/^locklist *= *//p' /etc/dnf/plugins/versionlock.conf)"
  when: settings.hold_kernel is false
