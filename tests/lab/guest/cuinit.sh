#!/bin/sh
# Prints what cuInit returns. Set by the package: VERSION.
PATH=/usr/sbin:/usr/bin:/sbin:/bin
if [ ! -r /dev/nvidia0 ] || [ "${CUDA_VISIBLE_DEVICES-0}" = '' ]; then
    echo 100
elif [ "$(cat /sys/module/nvidia/version)" != "$VERSION" ]; then
    echo 803
elif [ ! -w /dev/nvidia-uvm ]; then
    echo 999
elif [ -n "$(ls /proc/driver/nvidia-nvswitch/devices; grep -ls SW_MNG /sys/bus/pci/devices/*/vpd)" ] &&
    ! systemctl -q is-active nvidia-fabricmanager; then
    echo 802
else
    echo 0
fi
