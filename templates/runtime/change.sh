# shellcheck shell=sh
# A change is a directory under /var/lib/gpuprov/changes with a script that runs detached and can be run
# again. /var/lib/gpuprov/pending names it until it has ended; its runner holds a lock on the directory.

# Sets GP_CHANGE to the change that has not ended, if there is one and nobody has deleted it.
gp_is_pending() {
  read -r gp_name 2>/dev/null </var/lib/gpuprov/pending && GP_CHANGE=/var/lib/gpuprov/changes/$gp_name && [ -f "$GP_CHANGE/script" ]
}

# gp_start_change LOCK, under the host's lock. The change's script and lists are in $GP_WORK. They were worked
# out from the file "state", so nothing begins unless the host is still in that state.
gp_start_change() {
  cd "$GP_WORK" || exit
  if gp_is_pending || [ "$(gp_state)" != "$(cat state)" ] || ! gp_files_are_cached; then
    gp_say stale
    exit
  fi
  mkdir -p /var/lib/gpuprov/changes /var/lib/gpuprov/sets /var/log/gpuprov
  GP_CHANGE=$(mktemp -d "/var/lib/gpuprov/changes/$(date -u +%Y%m%dT%H%M%SZ)-XXXX")
  cp -R keys stage orders plan files cache state script "$GP_CHANGE"
  [ -z "$1" ] || printf %s "$1" >"$GP_CHANGE/before.yml"
  find "$GP_CHANGE" -exec sync {} +
  echo "${GP_CHANGE##*/}" | gp_write /var/lib/gpuprov/pending 644
  sync /var/lib/gpuprov
  gp_launch
}

gp_files_are_cached() {
  read -r gp_directory <cache
  while read -r gp_file; do
    [ -f "$gp_directory/$gp_file" ] || return
  done <files
}

gp_launch() {
  cd /
  exec 8<"$GP_CHANGE"
  flock 8
  : >>"$GP_CHANGE/report"
  export GP_CHANGE
  setsid sh "$GP_CHANGE/script" </dev/null >>"$GP_CHANGE/report" 2>&1 &
  exec 8<&- 9>&-
}

# gp_rejoin OWNER: follows a change that is under way, or restarts one that was cut short.
gp_rejoin() {
  gp_is_pending || return 0
  if flock -n -s "$GP_CHANGE" true; then
    gp_lock_host "$1"
    if gp_is_pending; then gp_launch; fi
    exec 9>&-
  fi
  gp_follow
}

gp_follow() {
  gp_log=/var/log/gpuprov/${GP_CHANGE##*/}.log gp_part='' gp_quiet=0 gp_last=
  gp_say change "$GP_CHANGE" "$gp_log"
  while :; do
    if flock -w 1 -s "$GP_CHANGE" true; then gp_over=yes; else gp_over=; fi
    while IFS= read -r gp_line <&7; do
      printf '%s\n' "$gp_part$gp_line"
      gp_part='' gp_quiet=0
    done
    # A line that was still being written.
    gp_part=$gp_part$gp_line
    [ -z "$gp_over" ] || return 0
    gp_quiet=$((gp_quiet + 1))
    if [ $((gp_quiet % 10)) = 0 ]; then
      gp_size=$(wc -c "$gp_log" 2>&1) || :
      if [ "$gp_size" != "$gp_last" ]; then
        gp_quiet=0 gp_last=$gp_size
        # Only the package manager's and DKMS's headings: a role's command may print secrets.
        tail -n 200 "$gp_log" | grep -E '^(== |(Unpacking|Setting up|Building initial module|  Installing|  Running scriptlet)[ :])' |
          tail -n 1 | grep -v '^==' | gp_relay progress || :
      fi
    fi
    [ "$gp_quiet" -lt "$GP_STALL" ] || gp_fail change-stalled "the change has logged nothing for $GP_STALL seconds"
    gp_say alive
  done 7<"$GP_CHANGE/report"
}

# The body of a change's script. The locks stay with this shell, so that no daemon inherits them.
gp_run_change() {
  GP_LOG=/var/log/gpuprov/${GP_CHANGE##*/}.log
  cd "$GP_CHANGE" || exit
  (umask 077 && : >>"$GP_LOG")
  (
    set -e
    "$1"
    gp_say finished
  ) 2>>"$GP_LOG" 8<&- 9>&-
  gp_status=$?
  gp_save_rollback_point
  gp_say ended "$gp_status"
  sync -f /var/lib/gpuprov /etc /usr
  rm -f /var/lib/gpuprov/pending script
  [ "$gp_status" != 0 ] || gp_clear_cache
}

# restore.yml is the lock of the last complete stack. A further failed change does not overwrite it.
gp_save_restore_point() {
  [ ! -f before.yml ] || [ -f /var/lib/gpuprov/restore.yml ] || gp_write /var/lib/gpuprov/restore.yml 600 <before.yml
}

# Once the packages are complete again, restore.yml becomes rollback.yml. A restore has no before.yml, and leaves
# rollback.yml alone.
gp_save_rollback_point() {
  ! grep -Eq '^@gp.failed.(package|stack)' report || return 0
  if [ -f before.yml ] && { [ ! -f /var/lib/gpuprov/rollback.yml ] || gp_stack_has_moved; }; then
    [ -f /var/lib/gpuprov/rollback.yml ] || gp_save_restore_point
    [ ! -f /var/lib/gpuprov/restore.yml ] || mv /var/lib/gpuprov/restore.yml /var/lib/gpuprov/rollback.yml
  fi
  rm -f /var/lib/gpuprov/restore.yml
}

# Whether this change, or a failed one before it, moved the stack. New packages of the OS do not count.
gp_stack_has_moved() {
  [ "$(cat before.yml)" != "$(cat /var/lib/gpuprov/restore.yml 2>/dev/null)" ] ||
    [ -s orders/remove ] || [ -s orders/purge ] || [ -s orders/new-members ]
}

gp_clear_failures() {
  rm -f /var/lib/gpuprov/restore.yml
  ! grep -qs ^failed /var/lib/gpuprov/first-boot.result ||
    echo "ok a later gpuprov run met its request" | gp_write /var/lib/gpuprov/first-boot.result 644
}

# DKMS unsets CC, so this change gets a gcc of its own on PATH. The host's default stays.
gp_use_compiler() {
  mkdir -p bin
  ln -sf "/usr/bin/$1" bin/gcc
  ln -sf gcc bin/cc
  PATH=$PWD/bin:$PATH
  # DKMS 2 resets PATH too, and make puts this one back.
  export MAKEFLAGS="PATH=$PATH"
}

# gp_change_packages HANDLERS TREE...
gp_change_packages() {
  if [ -s plan ]; then
    gp_say doing "changing packages"
    gp_notify "$1"
    shift
    if [ -e begun ]; then gp_resumed=yes; else gp_resumed= && gp_pm_prepare; fi
    gp_files_are_cached || gp_fail package-failed "the downloaded files are gone"
    gp_save_restore_point
    : >begun
    sync begun .
    gp_say touched
    echo "== changing packages" >&2
    if [ ! -e removed ]; then
      gp_recreate_directories "$@"
      gp_pm_remove || gp_abort_change "removing the old packages failed"
      gp_prune "$@"
      : >removed
      sync removed .
    fi
    [ ! -s files ] || gp_pm_install "$(cat cache)" "$gp_resumed" || gp_abort_change "installing the packages failed"
    gp_pm_state | awk '
      $1 == "install" { wanted[$2 " " $3] }
      $1 == "installed" && $4 { delete wanted[$2 " " $3] }
      END { for (row in wanted) { print "error: not installed:", row; bad = 1 }; exit bad }' plan - >&2 ||
      gp_abort_change "the package manager did not install what it was asked to"
    gp_report_leftovers "$@"
  fi
  gp_pin stage || gp_fail step-failed "cannot write the pins"
  gp_state | awk 'FILENAME == "-" { found[$0]; next } !($0 in found) { print "error: expected:", $0; bad = 1 }
    END { exit bad }' - orders/expected >&2 ||
    gp_fail step-failed "the packages are still not as asked"
}

# TREE... A removal script may fail where its package's directories were deleted by hand. The dead link keeps
# each one there until the last script has run, and gp_prune then takes both.
gp_recreate_directories() {
  for gp_tree; do
    gp_pm_files <orders/purge | sed -n 's,/[^/]*$,/,p' | sort -u | while read -r gp_directory; do
      case $gp_directory in "$gp_tree"/*) ;; *) continue ;; esac
      [ -e "$gp_directory" ] || { mkdir -p "$gp_directory" && ln -s gone "$gp_directory.gpuprov"; } || :
    done
  done
}

gp_pin() {
  for gp_record in "$1"/*[!~]; do
    [ -f "$gp_record" ] || continue
    gp_pm_pin "${gp_record##*/}" "$gp_record" || return
    [ "$1" != stage ] || gp_write "/var/lib/gpuprov/sets/${gp_record##*/}" 644 <"$gp_record" || return
  done
}

# Takes off what arrived of the new sets, so that the package manager works again.
gp_abort_change() {
  gp_report_failure package-failed "$1"
  gp_pm_recover || :
  gp_pin /var/lib/gpuprov/sets || :
  exit 1
}
