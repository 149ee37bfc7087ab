#!/bin/sh
# Grows a test machine's root partition and file system to the end of its disk. cloud-init has usually done
# so on a cloud image; a box may have neither that nor growpart.
#
# The argument is the size in GB that the user asked for. Without it, a root that cannot grow is only reported.
set -eu
asked=${1:-}
# Sizes are in sectors of 512 bytes.
GB=2097152 SLACK=32768

give_up() {
  echo "grow.sh: cannot grow the root file system: $1" >&2
  [ -z "$asked" ] || exit 1
  exit 0
}

end_of() { echo $(($(cat "$1/start") + $(cat "$1/size"))); }

fills_disk() { [ $(($(end_of "$root") + SLACK)) -ge "$(cat "$disk/size")" ]; }

grow_partition() {
  for other in "$disk/${disk##*/}"*; do
    [ "$(cat "$other/start")" -le "$(cat "$root/start")" ] || give_up "the partition ${other##*/} is in its way"
  done
  number=$(cat "$root/partition")
  # The kernel cannot reread the table of a disk in use, but takes one partition's new size from partx.
  echo ', +' | sfdisk --quiet --no-reread --no-tell-kernel -N "$number" "/dev/${disk##*/}" || give_up 'sfdisk failed'
  partx --update --nr "$number" "/dev/${disk##*/}" || give_up 'partx failed'
  fills_disk || give_up "the partition ${root##*/} kept its size"
}

type=$(findmnt -nro FSTYPE /)
# By number, since a system without an initramfs calls it /dev/root.
root=$(readlink -f "/sys/dev/block/$(findmnt -nro MAJ:MIN /)")
case $type in
ext[34]) set -- resize2fs "/dev/${root##*/}" ;;
xfs) set -- xfs_growfs / ;;
*) give_up "it is $type, not ext4 or XFS" ;;
esac
[ ! -e "$root/dm" ] || give_up 'it is on LVM or encrypted'

disk=$root
[ ! -e "$root/partition" ] || disk=${root%/*}
size=$(($(cat "$disk/size") / GB))
[ "$size" -ge "${asked:-0}" ] || give_up "the provider left the disk at $size GB, not $asked"

[ "$disk" = "$root" ] || fills_disk || grow_partition
"$@" >/dev/null || give_up "$1 failed"
echo "The root file system has $(df -h --output=size / | tail -n 1 | tr -d ' ')."
