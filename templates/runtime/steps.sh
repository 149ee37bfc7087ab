# shellcheck shell=sh
# Each kind of step has gp_test_KIND and gp_fix_KIND, which take the same arguments.

# gp_plan ID KIND ARGUMENT...
gp_plan() {
  gp_id=$1 gp_kind=$2
  shift 2
  if "gp_test_$gp_kind" "$@" >/dev/null 2>&1; then
    gp_say step "$gp_id" ok
  else
    gp_say step "$gp_id" pending
    if command -v "gp_show_$gp_kind" >/dev/null; then "gp_show_$gp_kind" "$@" 2>/dev/null || :; fi
  fi
}

# gp_apply ID TITLE HANDLERS FAILURE_CODE KIND ARGUMENT...
gp_apply() {
  gp_id=$1 gp_title=$2 gp_handlers=$3 gp_code=$4 gp_kind=$5
  shift 5
  if "gp_test_$gp_kind" "$@" >&2; then return; fi
  gp_say doing "$gp_title"
  echo "== $gp_title" >&2
  gp_notify "$gp_handlers"
  "gp_fix_$gp_kind" "$@" >&2 || gp_fail "$gp_code" "$gp_title: failed"
  "gp_test_$gp_kind" "$@" >&2 || gp_fail "$gp_code" "$gp_title: still not so after the fix"
  gp_say changed "$gp_id"
}

# As gp_apply, for a task with no_log. What its programs print is kept nowhere.
gp_apply_unlogged() {
  printf '== %s\nno_log hides its output, in the log too; to see it, take no_log off the task\n' "$2" >&2
  gp_apply "$@" 2>/dev/null
}

# A notice is a file, written before the change, so that it outlives a failure or a power cut.
gp_notify() {
  for gp_handler in $1; do
    mkdir -p /var/lib/gpuprov/notified
    : >"/var/lib/gpuprov/notified/$gp_handler"
  done
}
