#!/bin/sh
# Answers as Vagrant 2.3 does with --machine-readable. tests/vm has the real one.
# Files beside it steer it: COMMAND.fails, COMMAND.waits, ssh-config, no-plugin, no-box and on-lvm.
here=${0%/*}
echo "$1" >>"$here/calls"
cd "$VAGRANT_CWD" || exit
id=.vagrant/machines/ubuntu20.04/libvirt/id
if [ "$1" = up ]; then
    cp settings.yml "$here"
    [ -e "$here/no-box" ] || { mkdir -p "${id%/*}" && : >"$id"; }
    [ ! -e "$here/on-lvm" ] ||
        echo '1,,ui,detail,    ubuntu20.04: grow.sh: cannot grow the root file system: it is on LVM or encrypted'
fi
while [ -e "$here/$1.waits" ]; do
    : >"$here/$1.is-waiting"
    sleep 0.02
done
if [ -e "$here/$1.fails" ]; then
    printf '%s\n' '1,,error-exit,Vagrant::Errors::VagrantError,It broke%!(VAGRANT_COMMA)\nat http://me:secret@boxes/a.'
    exit 1
fi
case $1 in
plugin) [ -e "$here/no-plugin" ] || echo 1,,plugin-name,vagrant-libvirt ;;
status) if [ -e "$id" ]; then echo 1,ubuntu20.04,state,running; else echo 1,ubuntu20.04,state,shutoff; fi ;;
ssh-config) printf '1,ubuntu20.04,ssh-config,%s\n' "$(awk -v 'ORS=\\n' 1 "$here/ssh-config")" ;;
destroy) rm -f "$id" ;;
esac
