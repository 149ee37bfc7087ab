#!/bin/sh
# Prints what hipInit returns.
if [ -e /dev/kfd ] && [ ! -w /dev/kfd ]; then
    echo 101
elif [ -e /dev/kfd ] && grep -qs '^location_id [1-9]' /sys/class/kfd/kfd/topology/nodes/*/properties; then
    echo 0
else
    echo 100
fi
