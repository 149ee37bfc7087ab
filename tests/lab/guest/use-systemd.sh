#!/bin/sh
# Make an image that has Debian's systemd boot with it.
set -eu
: >/usr/lib/lab/use-systemd
# These would act on the machine's kernel, or wait for devices that a host lacks.
systemctl mask systemd-udevd.service systemd-udevd-control.socket systemd-udevd-kernel.socket \
    systemd-udev-trigger.service systemd-journald-audit.socket systemd-modules-load.service console-getty.service \
    apt-daily.timer apt-daily-upgrade.timer dpkg-db-backup.timer e2scrub_all.timer fstrim.timer tmp.mount
# systemd must know that it is in a container, so that it leaves the kernel alone. Those who log in must not.
cat >/etc/systemd/system/lab-machine.service <<END
[Unit]
Before=ssh.service
[Service]
Type=oneshot
RemainAfterExit=yes
ExecStart=rm /run/systemd/container
ExecStart=mount --bind /dev/null /proc/1/environ
[Install]
RequiredBy=ssh.service
END
mkdir -p /etc/systemd/system/ssh.service.d
printf '%s\n' '[Service]' EnvironmentFile=/run/lab/sshd >/etc/systemd/system/ssh.service.d/lab.conf
systemctl enable lab-machine.service ssh.service
: >/etc/machine-id
