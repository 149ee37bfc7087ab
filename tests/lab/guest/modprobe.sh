#!/bin/sh
# modprobe, rmmod and the boot-time load: make /sys, /proc and /dev look as the real driver would.
read -r kernel </run/lab/osrelease
log() { echo "[    4.000000] $*" >>/run/lab/dmesg; }
fail() { echo "modprobe: $*" >&2 && exit 1; }
older() { [ "$1" != "$2" ] && [ "$(printf '%s\n' "$1" "$2" | sort -V | head -n 1)" = "$1" ]; }
node() { [ -e "$1" ] || { mkdir -p "${1%/*}" && mknod -m "$3" "$1" c 1 3 && chgrp "$2" "$1"; }; }
bind() { mkdir -p "/sys/bus/pci/drivers/$module" && ln -sfn "../../../bus/pci/drivers/$module" "/sys/bus/pci/devices/$1/driver"; }

load_amdgpu() {
    nodes=/sys/class/kfd/kfd/topology/nodes count=0 minor=128 group=video
    grep -q bionic /etc/os-release || group=render
    mkdir -p $nodes/0
    printf '%s\n' 'cpu_cores_count 8' 'simd_count 0' 'vendor_id 0' 'device_id 0' >$nodes/0/properties
    echo 0 >$nodes/0/gpu_id
    while read -r slot vendor device target oldest _ needs _; do
        [ "$vendor" = 1002 ] || continue
        if [ ! -e /.lab/outer-kernel ] && [ ! -d /lib/firmware/amdgpu ] && [ ! -d /lib/firmware/updates/amdgpu ]; then
            log "amdgpu $slot: Direct firmware load for amdgpu/${target}_sos.bin failed with error -2"
            continue
        fi
        bind "$slot"
        node /dev/dri/renderD$minor $group 660
        node /dev/dri/card$((minor - 127)) video 660
        minor=$((minor + 1))
        # EL kernels carry backported drivers, whatever their number.
        if [ -z "$version" ] && [ "${kernel#*.el}" = "$kernel" ] && older "$kernel" "$oldest"; then
            log "amdgpu $slot: kfd not supported on this ASIC"
        elif [ "$needs" = atomics ]; then
            log "kfd kfd: skipped device 1002:$device, PCI rejects atomics"
        else
            count=$((count + 1)) digits=${target#gfx} bus=${slot#*:}
            major=${digits%??} rest=${digits#"${digits%??}"}
            mkdir -p $nodes/$count
            echo $((1000 + count)) >$nodes/$count/gpu_id
            printf '%s\n' 'cpu_cores_count 0' 'simd_count 128' 'vendor_id 4098' "device_id $((0x$device))" \
                "location_id $((0x${bus%%:*} * 256))" "drm_render_minor $((minor - 1))" >$nodes/$count/properties
            older "$kernel" 5.14 ||
                echo "gfx_target_version $((major * 10000 + ${rest%?} * 100 + 0x${rest#?}))" >>$nodes/$count/properties
            log "kfd kfd: added device 1002:$device"
        fi
    done </.lab/gpus
    mkdir -p /sys/class/kfd/kfd/proc
    node /dev/kfd root 600
    if [ -e /.lab/outer-kernel ]; then chgrp $group /dev/kfd && chmod 660 /dev/kfd; else udevadm trigger; fi
}

load_nouveau() {
    while read -r slot vendor _; do
        [ "$vendor" != 10de ] || bind "$slot"
    done </.lab/gpus
}

load_nvidia() {
    # An empty file is no module.
    [ -n "$version" ] || return 1
    [ ! -d /sys/module/nouveau ] || { log "NVRM: The NVIDIA probe routine was not called for 1 device(s)." && return 1; }
    count=0 flavour=proprietary banner="x86_64 Kernel Module  $version  Wed Sep 23 01:13:39 UTC 2020"
    [ "$license" = NVIDIA ] || flavour=open banner="Open Kernel Module for x86_64  $version  Release Build  (lab@lab)"
    while read -r slot vendor device _ oldest newest needs name; do
        [ "$vendor" = 10de ] || continue
        if [ "${version%%.*}" -lt "$oldest" ] || [ "${version%%.*}" -gt "$newest" ] ||
            { [ "$needs" != - ] && [ "$needs" != $flavour ]; }; then
            log "NVRM: The NVIDIA GPU $slot (PCI ID: 10de:$device) is not supported by the $flavour $version driver."
            continue
        fi
        bind "$slot"
        mkdir -p "/proc/driver/nvidia/gpus/$slot"
        printf 'Model: \t\t %s\nBus Location: \t %s\n' "$name" "$slot" >"/proc/driver/nvidia/gpus/$slot/information"
        node /dev/nvidia$count root 666
        count=$((count + 1))
    done </.lab/gpus
    [ $count -gt 0 ] || return 1
    node /dev/nvidiactl root 666
    node /dev/nvidia-uvm root 666
    printf 'NVRM version: NVIDIA UNIX %s\nGCC version:  gcc version 9.4.0\n' "$banner" >/proc/driver/nvidia/version
    mkdir -p /proc/driver/nvidia-nvswitch/devices
    for switch in /sys/bus/pci/devices/0000:c*; do
        [ ! -e "$switch" ] || mkdir -p "/proc/driver/nvidia-nvswitch/devices/${switch##*/}"
    done
}

register() {
    mkdir -p "/sys/module/$module/drivers"
    echo live >"/sys/module/$module/initstate"
    echo 0 >"/sys/module/$module/refcnt"
    [ -z "$version" ] || { echo "$version" >"/sys/module/$module/version" && echo OE >"/sys/module/$module/taint"; }
    echo "$module 1048576 0 - Live 0x0000000000000000${version:+ (OE)}" >>/run/lab/modules
}

load() {
    module=$1
    [ ! -d "/sys/module/$module" ] || return 0
    modinfo "$module" >/dev/null 2>&1 || fail "FATAL: Module $module not found in directory /lib/modules/$kernel"
    version=$(modinfo -F version "$module") license=$(modinfo -F license "$module")
    if [ -n "$version" ] && [ ! -e /.lab/mok-enrolled ] && [ -z "$(modinfo -F signer "$module")" ] && mokutil --sb-state 2>&1 | grep -q enabled; then
        log "Loading of unsigned module is rejected"
        fail "ERROR: could not insert '$module': Key was rejected by service"
    fi
    if [ "$module" = amdgpu ] && ! modinfo iommu_v2 >/dev/null 2>&1; then
        log "amdgpu: Unknown symbol amd_iommu_bind_pasid (err -2)"
        fail "ERROR: could not insert 'amdgpu': Unknown symbol in module, or unknown parameter (see dmesg)"
    fi
    case $module in amdgpu | nouveau | nvidia) "load_$module" ;; esac || fail "ERROR: could not insert '$module': No such device"
    register
}

unload() {
    [ -d "/sys/module/$1" ] || return 0
    case $1 in
    amdgpu) devices='/dev/kfd' remains='/dev/kfd /dev/dri /sys/class/kfd' ;;
    nvidia) devices='/dev/nvidia*' remains='/dev/nvidia* /proc/driver/nvidia*' ;;
    *) devices=none remains='' ;;
    esac
    [ -z "$(find /proc/[0-9]*/fd -lname "$devices" 2>/dev/null)" ] || fail "FATAL: Module $1 is in use."
    # shellcheck disable=SC2086
    rm -rf "/sys/module/$1" $remains
    find /sys/devices -name driver -lname "*/$1" -delete
    others=$(grep -v "^$1 " /run/lab/modules)
    echo "$others" | sed '/^$/d' >/run/lab/modules
}

blacklisted() { name=$1 && shift && grep -qs "^blacklist  *$name *\$" "$@"; }

at_boot() {
    if [ -e /.lab/outer-kernel ]; then
        # A container sees the drivers of the machine around it.
        if grep -q ' 1002 ' /.lab/gpus; then module=amdgpu version='' && load_amdgpu && register; fi
        if [ -e /.lab/outer-nvidia ]; then
            module=nvidia && read -r version license </.lab/outer-nvidia && load_nvidia && register
        fi
        return
    fi
    if grep -q ' 1002 ' /.lab/gpus && ! blacklisted amdgpu /etc/modprobe.d/*.conf; then (load amdgpu); fi
    if grep -q ' 10de ' /.lab/gpus; then
        blacklisted nouveau "/boot/initrd.img-$kernel" "/boot/initramfs-$kernel.img" || (load nouveau)
        blacklisted nvidia /etc/modprobe.d/*.conf || (load nvidia)
    fi
    grep -hs '^[a-z]' /etc/modules-load.d/*.conf | while read -r name; do (load "$name"); done
}

[ "${1:-}" != --at-boot ] || { at_boot; exit; }
action=load
[ "${0##*/}" != rmmod ] || action=unload
[ "$(id -u)" = 0 ] || fail "ERROR: Operation not permitted"
for word; do
    case $word in
    -r | --remove) action=unload ;;
    -n | --dry-run) action=: ;;
    -*) ;;
    nvidia[-_]*) [ $action = unload ] || $action nvidia ;;
    *) $action "$word" ;;
    esac
done
