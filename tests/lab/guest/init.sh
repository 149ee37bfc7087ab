#!/bin/sh
# PID 1 of a host: devices, the kernel's identity, drivers, services, sshd.
set -eu
umount --lazy --no-canonicalize /mnt
mkdir -p /dev/pts /dev/shm /run/lab/units /run/sshd /run/lock
chmod 1777 /dev/shm /run/lock
for device in 'null c 1 3' 'zero c 1 5' 'full c 1 7' 'random c 1 8' 'urandom c 1 9' 'tty c 5 0' 'ptmx c 5 2'; do
    # shellcheck disable=SC2086
    mknod -m 666 /dev/$device
done
ln -s /proc/self/fd /dev/fd
ln -s fd/0 /dev/stdin
ln -s fd/1 /dev/stdout
ln -s fd/2 /dev/stderr
hostname -F /etc/hostname

if [ -e /.lab/outer-kernel ]; then
    kernel=$(cat /.lab/outer-kernel)
    : >/run/.containerenv
    [ ! -e /.lab/outer-nvidia ] || ldconfig
else
    kernel=$(printf '%s\n' /boot/vmlinuz-* | sort -V | sed -n '$s/.*vmlinuz-//p')
    [ ! -e /.lab/next-kernel ] || kernel=$(cat /.lab/next-kernel)
    rm -rf /.lab/next-kernel /tmp/* /tmp/.[!.]*
    mkdir -p /run/systemd/system
    printf systemd >/proc/self/comm
fi

cd /run/lab
echo "$kernel" >osrelease
cat /proc/sys/kernel/random/uuid >boot_id
compiler=$(sed -n 's/^CONFIG_CC_VERSION_TEXT="\(.*\)"/\1/p' "/boot/config-$kernel" 2>/dev/null) || :
echo "Linux version $kernel (lab@lab) (${compiler:-gcc (GCC) 11.4.1}, GNU ld 2.38) #1 SMP" >version
echo "BOOT_IMAGE=/boot/vmlinuz-$kernel ro" >cmdline
echo "[    0.000000] $(cat version)" >dmesg
: >modules
{
    echo 'devpts /dev/pts devpts newinstance,gid=5,mode=620,ptmxmode=666'
    echo 'tmpfs /proc/driver tmpfs mode=755'
    echo '/proc/sys /proc/sys none bind,ro'
    [ ! -e /proc/sysrq-trigger ] || echo '/dev/null /proc/sysrq-trigger none bind'
    for file in sys/kernel/osrelease sys/kernel/random/boot_id version cmdline modules; do
        [ ! -e "/proc/$file" ] || echo "/run/lab/${file##*/} /proc/$file none bind"
    done
} >fstab
mount --all --fstab fstab
cd /

# Debian's own kmod cannot load a module here, and the lab does not pretend that it has.
[ -x /usr/bin/kmod ] || /usr/lib/lab/modprobe --at-boot >&2 || :

if [ -e /usr/lib/lab/use-systemd ]; then
    mkdir -p /sys/fs/cgroup
    mount -t cgroup2 cgroup2 /sys/fs/cgroup
    echo "SSHD_OPTS=-p $(cat /.lab/port)" >/run/lab/sshd
    exec 3<&0
    (
        until [ -s /run/sshd.pid ]; do sleep 0.05; done
        systemctl is-system-running --wait >&2 || :
        echo ready
        read -r _ <&3 || :
        systemctl --force poweroff
    ) &
    exec env container=lab /lib/systemd/systemd </dev/null >&2 3<&-
fi

for unit in /etc/systemd/system/*.wants/*.service; do
    [ ! -e "$unit" ] || [ ! -d /run/systemd/system ] || systemctl start "${unit##*/}" >&2 || :
done
/usr/sbin/sshd -p "$(cat /.lab/port)" -E /run/lab/sshd.log </dev/null >&2
until [ -s /run/sshd.pid ]; do sleep 0.01; done

trap 'exit 0' USR1
echo ready
exec 3<&0 >/dev/null
(read -r _ <&3) &
wait $!
