- name: Rebuild the loader's cache
  command: ldconfig

# An image that is being built has no udev running; the rule then applies at boot.
# A device that is open to anyone but root is left alone: a site may have opened it without a rule.
- name: Apply the udev rule
  command: |
    if command -v udevadm && udevadm control --reload && [ "$(stat -c %a /dev/kfd)" = 600 ]; then
      udevadm trigger --subsystem-match=kfd
      udevadm settle --timeout=20 || true
    fi
