#!/bin/sh
# Written by gpuprov. AMD's CDI files name devices by path and number, which another driver or boot may change.
# Renews such files. --create writes one if there is none. --check only lists what is to do, and then fails.
set -eu
# JSON has no comments, so gpuprov knows its own file by this copy.
copy=/var/lib/gpuprov/amd-cdi.json
create='' check=''
for word; do
  case $word in
  --create) create=/etc/cdi/amd.json ;;
  --check) check=yes ;;
  *) echo "unknown argument: $word" >&2 && exit 2 ;;
  esac
done
[ -e /dev/kfd ] && command -v amd-ctk >/dev/null || exit 0

is_ours() { [ -f $copy ] && [ "$(cat "$1")" = "$(cat $copy)" ]; }

# Someone else's file may have been edited on purpose, so it counts as stale only where it cannot work.
is_stale() {
  if is_ours "$1"; then
    [ "$(amd-ctk cdi validate --path="$1" | tail -n 1)" != 'CDI spec is valid' ]
  else
    nodes=$(grep -oE '[Pp]ath"?: *"?/dev/[^", }]*' "$1" | sed 's,^[^/]*,,' | sort -u)
    majors=' 0'
    for node in $nodes; do
      [ -e "$node" ] || return 0
      majors="$majors $((0x$(stat -Lc %t "$node")))"
    done
    for major in $(grep -oE 'major"?: *[0-9]+' "$1" | tr -cd '0-9\n'); do
      case "$majors " in *" $major "*) ;; *) return 0 ;; esac
    done
    return 1
  fi
}

set --
for file in /etc/cdi/*.json /etc/cdi/*.yaml /var/run/cdi/*.json /var/run/cdi/*.yaml; do
  grep -qsE 'kind"?: *"?amd\.com/gpu("|$)' "$file" || continue
  case $file in /etc/*) create='' ;; esac
  if is_stale "$file"; then set -- "$@" "$file"; fi
done
[ -z "$create" ] || [ -e "$create" ] || set -- "$@" "$create"
[ $# != 0 ] || exit 0
[ -z "$check" ] || { printf '%s\n' "$@" && exit 1; }

# amd-ctk writes only JSON, which is YAML too.
for file; do
  amd-ctk cdi generate --output="$file.new"
  chmod 644 "$file.new"
  if [ ! -e "$file" ] || is_ours "$file"; then
    install -Dm 644 "$file.new" $copy
  else
    cp -p --backup=numbered "$file" "$file.before-gpuprov"
  fi
  mv "$file.new" "$file"
done
