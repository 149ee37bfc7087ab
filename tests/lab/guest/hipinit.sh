#!/bin/sh
# Prints what hipInit returns.
if [ -w /dev/kfd ] && grep -qs '^location_id [1-9]' /sys/class/kfd/kfd/topology/nodes/*/properties; then
    echo 0
else
    echo 100
fi
