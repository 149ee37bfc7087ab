#!/bin/sh
# Set by the package: VERSION. It starts only on a board with NVSwitches, and beside the driver of its own version.
fail() { echo "$1" >&2 && exit 1; }
# Without mlx5_ib the bridges are no InfiniBand devices, and it takes the board for an older one.
if [ -d /sys/module/mlx5_ib ] && grep -qs SW_MNG /sys/bus/pci/devices/*/vpd; then
    echo 'Detected NVL5+ system'
    [ -d /sys/module/ib_umad ] || fail 'Kernel module "ib_umad" has not been loaded, fabric manager cannot start'
    [ -x /opt/nvidia/nvlsm/sbin/nvlsm ] || fail '"/opt/nvidia/nvlsm/sbin/nvlsm" does not exist'
    [ -x /usr/sbin/ibstat ] || fail 'ibstat: not found'
elif [ -z "$(ls /proc/driver/nvidia-nvswitch/devices)" ]; then
    fail 'request to query NVSwitch device information from NVSwitch driver failed with error:WARNING Nothing to do [NV_WARN_NOTHING_TO_DO]'
fi
grep -qFx "$VERSION" /sys/module/nvidia/version || fail "the driver's version is not $VERSION"
