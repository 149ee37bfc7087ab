# Rebuilds for the newest kernel, the running one, and the boot loader's if that is a third.
- name: Rebuild the initramfs
  command: |
    newest=$(ls /boot | sed -n 's/^vmlinuz-\([1-9]\)/\1/p' | sed 's/[-.][a-z]/~&/' | sort -V | tail -n 1 | tr -d '~')
    running=$(uname -r)
    [ "$running" != "$newest" ] && [ -e "/boot/vmlinuz-$running" ] || running=
    if command -v update-initramfs; then
      update-initramfs -u
      [ -z "$running" ] || update-initramfs -u -k "$running"
    elif command -v dracut; then
      for kernel in $newest $running; do dracut -f --kver "$kernel"; done
    fi
    {% if facts.boot_kernel and facts.boot_kernel not in (facts.kernel, facts.kernels[-1].release) %}
    if command -v update-initramfs; then update-initramfs -u -k {{ facts.boot_kernel }}; else dracut -f --kver {{ facts.boot_kernel }}; fi
    {% endif %}
