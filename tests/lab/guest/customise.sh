#!/bin/sh
# Turn a Debian root into the system named by $1, with the login user $2. guest/ and the packages are in /mnt.
set -eu
mkdir -p /usr/lib/lab
for name in init modprobe fault; do
    install "/mnt/$name.sh" "/usr/lib/lab/$name"
done
mv /bin/uname /usr/lib/lab/uname
install /mnt/uname.sh /bin/uname
install /mnt/dmesg.sh /bin/dmesg

useradd --create-home --shell /bin/bash --password '*' "$2"
echo "$2 ALL=(ALL) NOPASSWD: ALL" >/etc/sudoers.d/90-lab
chmod 440 /etc/sudoers.d/90-lab
[ "$1" = ubuntu18.04 ] || groupadd --system --force render
rm -rf /etc/ssh/ssh_host_* /etc/update-motd.d /etc/apt/sources.list /etc/apt/apt.conf.d/*mmdebstrap
: >/etc/resolv.conf
: >/etc/motd
cat >>/etc/ssh/sshd_config <<END
ListenAddress 127.0.0.1
HostKey /etc/ssh/ssh_host_ed25519_key
AuthorizedKeysFile .ssh/authorized_keys /etc/ssh/authorized_keys
END

case $1 in debian*) exit ;; esac
for name in systemctl journalctl systemd-detect-virt; do
    install "/mnt/$name.sh" "/usr/bin/$name"
done
rm -rf /etc/debian_version /etc/systemd/system/*.wants /etc/apt/trusted.gpg.d/* /etc/os-release

case $1 in
ubuntu*)
    dpkg --install --force-overwrite /mnt/*.deb
    # Ubuntu has made the new solver apt's default, and Debian 13 has not.
    [ "$1" != ubuntu26.04 ] || echo 'APT::Solver "3.0";' >/etc/apt/apt.conf.d/00solver
    mkdir -p /var/lib/apt/lists/partial /var/cache/apt/archives/partial
    chown _apt /var/lib/apt/lists/partial /var/cache/apt/archives/partial
    chmod 700 /var/lib/apt/lists/partial /var/cache/apt/archives/partial
    ;;
*)
    mv /usr/bin/update-alternatives /usr/lib/lab/
    rm -rf /usr/bin/apt* /usr/bin/dpkg* /usr/sbin/dpkg* /usr/lib/apt /etc/apt /etc/dpkg /var/lib/apt \
        /var/lib/dpkg /var/cache/apt /var/log/apt /var/log/dpkg.log
    mkdir -p /etc/rpm /etc/yum.repos.d /etc/dnf/vars /var/lib/alternatives /var/lib/rpm /var/cache/dnf
    printf '%s\n' '%_dbpath /var/lib/rpm' "%rhel ${1##*[a-z]}" "%dist .el${1##*[a-z]}" >/etc/rpm/macros
    printf '%s\n' '[main]' gpgcheck=1 installonly_limit=3 clean_requirements_on_remove=True best=True \
        skip_if_unavailable=False >/etc/dnf/dnf.conf
    echo /usr/lib64 >>/etc/ld.so.conf
    ln -sf gawk /usr/bin/awk
    ln -sf bash /usr/bin/sh
    [ -e /usr/bin/dnf ] || ln -s dnf-3 /usr/bin/dnf
    # EL ships versionlock apart; its stand-in package links to the real plugin.
    plugins=/usr/lib/python3/dist-packages/dnf-plugins
    mv "$plugins/versionlock.py" /usr/lib/lab/
    rm -f "$plugins/local.py" /etc/dnf/plugins/local.conf /etc/dnf/plugins/versionlock.*
    rpm --install --nodeps /mnt/*.rpm
    rpm --import /etc/pki/rpm-gpg/RPM-GPG-KEY-lab
    ;;
esac
ldconfig
