#!/bin/sh
# `trigger` gives /dev/kfd the group and mode that the rules ask for. Other verbs have nothing to do.
[ "${1:-}" = trigger ] && [ -e /dev/kfd ] || exit 0
# Files count in the order of their names, and one in /etc hides the system's of the same name.
files=$(printf '%s\n' /etc/udev/rules.d/*.rules /lib/udev/rules.d/*.rules | awk -F/ '!seen[$NF]++' | sort -t/ -k5)
rules=$(for file in $files; do grep -s '^[^#]*=="kfd"' "$file"; done)
# The last assignment wins, unless an earlier one was made final with :=.
assigned() {
    echo "$rules" | sed -n "s/.*$1\\(:*\\)=\"\\([^\"]*\\)\".*/\\2 \\1/p" | while read -r value final; do
        [ "$1" = MODE ] || getent group "$value" >/dev/null || continue
        echo "$value"
        [ -z "$final" ] || break
    done | tail -n 1
}
group=$(assigned GROUP) mode=$(assigned MODE)
[ -z "$group" ] || mode=${mode:-0660}
chgrp "${group:-root}" /dev/kfd
chmod "${mode:-0600}" /dev/kfd
