# shellcheck shell=sh
# Standard output holds frames only: "@gp", then fields, separated by tabs.
# Whatever another program prints goes to standard error, which is the file $GP_LOG.

gp_frame_of() {
  gp_frame=@gp
  for gp_field; do gp_frame="$gp_frame	$gp_field"; done
}

gp_say() {
  gp_frame_of "$@"
  printf '%s\n' "$gp_frame"
}

# Frames each line of standard input, after the given fields.
gp_relay() {
  gp_frame_of "$@"
  GP_FRAME=$gp_frame awk '{ print ENVIRON["GP_FRAME"] "\t" $0 }'
}

gp_report_failure() {
  gp_say failed "$1" "$2"
  if [ -f "${GP_LOG-}" ]; then
    tail -n 2000 "$GP_LOG" | cut -c -500 | gp_relay log
    # A module build keeps its errors in a file of its own, which a purge deletes. It can have megabytes of commands.
    # shellcheck disable=SC2013 # the pattern has no blanks
    for gp_build_log in $(grep -o '/[^ ]*/make\.log' "$GP_LOG" | sort -u); do
      grep -Eism 20 'error( [0-9]+|:)|not found|no space left|killed' "$gp_build_log" | cut -c -500 | gp_relay build-log
      cat "$gp_build_log" >>"$GP_LOG" 2>/dev/null || :
    done
  fi
}

# gp_fail CODE MESSAGE
gp_fail() {
  gp_report_failure "$@"
  exit 1
}

gp_clear_log() {
  : >"$GP_LOG"
}

# Runs slow work in the scratch directory, and frames "alive" each second so that the controller does not time out.
gp_with_keepalive() {
  while sleep 1 >/dev/null; do
    if [ -f "$GP_WORK/cache" ]; then gp_say alive "$(du -sk /var/cache/gpuprov/ 2>/dev/null)"; else gp_say alive; fi
  done 9>&- &
  gp_keepalive=$!
  set +e
  (
    set -e
    "$@"
  ) >"$GP_WORK/report" 2>>"$GP_LOG"
  gp_status=$?
  kill "$gp_keepalive"
  wait "$gp_keepalive" 2>/dev/null
  set -e
  cat "$GP_WORK/report"
  return "$gp_status"
}
