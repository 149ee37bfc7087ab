#!/bin/sh
# Written by gpuprov. A CDI file names the driver's libraries by version, and a stale one breaks every container.
# Renews such files. --create writes one if there is none. --check only lists what is to do, and then fails.
set -eu
mark='# Written by gpuprov.'
create='' check=''
for word; do
  case $word in
  --create) create=/etc/cdi/nvidia.yaml ;;
  --check) check=yes ;;
  *) echo "unknown argument: $word" >&2 && exit 2 ;;
  esac
done

# Devices and sockets come and go.
is_stale() {
  grep -oE 'hostPath"?: *"?/[^",]*' "$1" | sed 's,^[^/]*,,' | grep -vE '^/(dev|run|var/run)/' | {
    while read -r path; do [ -e "$path" ] || exit 0; done
    exit 1
  }
}

set --
for file in /etc/cdi/*.yaml /etc/cdi/*.json /var/run/cdi/*.yaml /var/run/cdi/*.json; do
  grep -qsE 'kind"?: *"?nvidia\.com/gpu("|$)' "$file" || continue
  case $file in /etc/*) create='' ;; esac
  if is_stale "$file"; then set -- "$@" "$file"; fi
done
[ -z "$create" ] || [ -e "$create" ] || set -- "$@" "$create"
[ $# != 0 ] || exit 0

# Early toolkits know no CDI. nvidia-smi loads the driver, which a check must not, and fails while a reboot is owed.
nvidia-ctk cdi generate --help >/dev/null 2>&1 || exit 0
[ -z "$check" ] || [ -d /sys/module/nvidia ] || exit 0
timeout 120 nvidia-smi -L >/dev/null 2>&1 || exit 0
[ -z "$check" ] || { printf '%s\n' "$@" && exit 1; }

fresh=$(mktemp -d)
trap 'rm -rf "$fresh"' EXIT
for file; do
  spec=$fresh/spec.${file##*.}
  nvidia-ctk cdi generate --output="$spec"
  mkdir -p "${file%/*}"
  if [ ! -e "$file" ] || grep -qxF "$mark" "$file"; then
    { echo "$mark" && cat "$spec"; } >"$file.new"
  else
    cp -p --backup=numbered "$file" "$file.before-gpuprov"
    cp "$spec" "$file.new"
  fi
  chmod 644 "$file.new"
  mv "$file.new" "$file"
done
