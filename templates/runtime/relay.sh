# shellcheck shell=sh
# Files that the controller hands over, from its cache or a bundle. Under GP_RELAYED the host fetches nothing
# over HTTP: copies of the keys are in "fetched", and copies of the indexes in "mirror".

gp_is_relayed() {
  [ -n "${GP_RELAYED-}" ] && case $1 in http://* | https://*) ;; *) false ;; esac
}

# gp_receive FILE OFFSET LENGTH. dd takes exactly so much of its input, where head may read ahead.
gp_receive() {
  dd of="$1" bs=1M seek="$2" count="$3" iflag=count_bytes,fullblock oflag=seek_bytes conv=notrunc status=none
}

# Frames "has SIZE FILE" for what an earlier transfer has left.
gp_report_received() {
  for gp_file; do
    shift
    [ ! -f "$gp_file" ] || set -- "$@" "$gp_file"
  done
  [ $# = 0 ] || stat -c '@gp	has	%s	%n' "$@"
}

# gp_check_received ALGORITHM SUMS frames "intact FILE" for each file that has its checksum.
gp_check_received() {
  printf %s "$2" | "$1sum" -c 2>/dev/null | sed -n 's/: OK$//p' | gp_relay intact
}

# Frames what the controller must know to choose wheels.
gp_report_wheel_platform() {
  getconf GNU_LIBC_VERSION | gp_relay libc
  sed -n 's/^index[-_]url *[=:] *//p' /etc/pip.conf 2>/dev/null | gp_relay pip-index
}

# The arguments are those of a venv, with no index.
gp_test_relayed_venv() {
  gp_test_venv "$@"
}

gp_show_relayed_venv() {
  gp_show_venv "$@"
}

gp_fix_relayed_venv() (
  PIP_FIND_LINKS=$(cat "$GP_CHANGE/cache")/wheels
  export PIP_NO_INDEX=1 PIP_FIND_LINKS
  gp_fix_venv "$@"
)
