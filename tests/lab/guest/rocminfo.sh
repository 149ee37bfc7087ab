#!/bin/sh
# Set by the package: MAJOR, the ROCm release's first number, and the LIBRARIES that it is linked with.
for library in ${LIBRARIES:-}; do
    [ -e "$library" ] && continue
    echo "rocminfo: error while loading shared libraries: ${library##*/}: cannot open shared object file: No such file or directory" >&2
    exit 127
done
if [ ! -e /sys/module/amdgpu/initstate ]; then
    printf '\033[31mROCk module is NOT loaded, possibly no GPU devices\033[0m\n'
    exit 1
fi
if [ "$MAJOR" -ge 6 ] && [ -e /sys/module/amdgpu/version ]; then
    printf '\033[37mROCk module version %s is loaded\033[0m\n' "$(cat /sys/module/amdgpu/version)"
else
    printf '\033[37mROCk module is loaded\033[0m\n'
fi
if [ ! -r /dev/kfd ] || [ ! -w /dev/kfd ]; then
    printf '\033[31mUnable to open /dev/kfd read-write: Permission denied\033[0m\n'
    echo "$(id -un) is not member of \"$(stat -c %G /dev/kfd)\" group, the default DRM access group."
    exit 1
fi
if [ "$MAJOR" -ge 7 ] && grep -q gfx803 /.lab/gpus; then
    echo "hsa api call failure: HSA_STATUS_ERROR: A generic error has occurred."
    exit 8
fi

field() { printf '  %-25s%-35s\n' "$1:" "$2"; }
agent() {
    number=$((number + 1))
    printf '%-25s\n' '*******' "Agent $number" '*******'
    field Name "$1"
    field Uuid "$3-XX"
    field 'Marketing Name' "$2"
    field 'Vendor Name' "$5"
    field Node $((number - 1))
    field 'Device Type' "$3"
    field 'Chip ID' "$((0x$4))(0x$4)"
    field BDFID "$6"
    field 'ISA Info' ''
    [ "$3" = CPU ] || printf '    ISA 1\n      %-25s%-35s\n' Name: "amdgcn-amd-amdhsa--$1"
}

printf '%s\n' ===================== 'HSA System Attributes' ===================== 'Runtime Version:         1.1' '' \
    ========== 'HSA Agents' ==========
number=0
agent 'Stand-in CPU' 'Stand-in CPU' CPU 0 CPU 0
while read -r slot _ device target _ _ _ name; do
    bus=${slot#*:}
    location=$((0x${bus%%:*} * 256))
    grep -qsx "location_id $location" /sys/class/kfd/kfd/topology/nodes/*/properties || continue
    [ -z "${HSA_OVERRIDE_GFX_VERSION:-}" ] || target=gfx$(echo "$HSA_OVERRIDE_GFX_VERSION" | tr -d .)
    agent "$target" "$name" GPU "$device" AMD $location
done </.lab/gpus
echo '*** Done ***'
