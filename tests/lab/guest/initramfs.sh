#!/bin/sh
# update-initramfs and dracut. The image is just the modprobe settings that early boot obeys.
all=$(printf '%s\n' /boot/vmlinuz-* | sort -V | sed 's/.*vmlinuz-//')
if [ "${0##*/}" = dracut ]; then kernels=$(uname -r); else kernels=$(echo "$all" | tail -n 1); fi
for word; do
    case $word in
    all | --regenerate-all) kernels=$all ;;
    [0-9]*) kernels=$word ;;
    esac
done
for kernel in $kernels; do
    image=/boot/initrd.img-$kernel
    [ ! -d /etc/yum.repos.d ] || image=/boot/initramfs-$kernel.img
    echo "${0##*/}: Generating $image"
    { cat /etc/modprobe.d/*.conf /lib/modprobe.d/*.conf 2>/dev/null || :; } >"$image" || exit
done
