# Rebuilds for the newest kernel, and for the running one, since the boot loader may be set to boot that.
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
