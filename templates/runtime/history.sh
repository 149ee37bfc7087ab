# shellcheck shell=sh
# The history is the changes' own directories.

# For each change that began, oldest first: "past ID" and then what it kept. Ids do not order those of one second.
gp_report_history() {
  gp_is_pending || GP_CHANGE=
  # shellcheck disable=SC2045 # the names are gpuprov's own
  for gp_path in $(ls -tr /var/lib/gpuprov/changes/*/state 2>/dev/null); do
    gp_path=${gp_path%/*}
    [ -f "$gp_path/report" ] || continue
    gp_say past "${gp_path##*/}"
    if [ "$gp_path" = "$GP_CHANGE" ]; then gp_say pending; fi
    for gp_file in orders/about before.yml plan unpacking checks-failed; do
      [ ! -f "$gp_path/$gp_file" ] || gp_relay "${gp_file#*/}" <"$gp_path/$gp_file"
    done
    sed -n 's/^record //p' "$gp_path/state" | gp_relay old-record
    for gp_file in "$gp_path"/stage/*; do
      [ ! -f "$gp_file" ] || sed "s/^/${gp_file##*/} /" "$gp_file" | gp_relay new-record
    done
    sed -n 's/^@gp.ended.//p' "$gp_path/report" | gp_relay exit-status
  done
}

# ID
gp_note_failed_checks() {
  echo yes >"/var/lib/gpuprov/changes/$1/checks-failed"
}
