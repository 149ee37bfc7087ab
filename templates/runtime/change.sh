# shellcheck shell=sh
# A change is a directory under /var/lib/gpuprov/changes with a script that runs detached and can be run
# again. /var/lib/gpuprov/pending names it until it has ended; its runner holds a lock on the directory.
# docs/recovery.md has its states and phases.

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
  cp -R keys stage orders plan files unpacking cache state script "$GP_CHANGE"
  cat /proc/sys/kernel/random/boot_id >"$GP_CHANGE/boot"
  [ -z "$1" ] || printf %s "$1" >"$GP_CHANGE/before.yml"
  find "$GP_CHANGE" -exec sync {} +
  if [ -f returning.yml ]; then gp_write /var/lib/gpuprov/returning.yml 600 <returning.yml; else gp_forget_return; fi
  echo "${GP_CHANGE##*/}" | gp_write /var/lib/gpuprov/pending 644
  sync /var/lib/gpuprov
  gp_launch
}

gp_files_are_cached() {
  read -r gp_directory <cache
  gp_cached_files | while read -r gp_file; do
    [ -f "$gp_directory/$gp_file" ] || exit
  done
}

gp_launch() {
  cd /
  exec 8<"$GP_CHANGE"
  flock 8
  # What an earlier attempt reported no longer holds, and a power cut may have garbled it.
  : >"$GP_CHANGE/report"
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
  if grep -q '^@gp.failed.stack' report; then (gp_remove_new_kernel) >>"$GP_LOG" 2>&1 8<&- 9>&-; fi
  gp_save_rollback_point
  gp_say ended "$gp_status"
  gp_sync_disks
  # A script may hold passwords, as may that of a change which was cut short before it was pending.
  rm -f /var/lib/gpuprov/pending ../*/script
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
    [ -s orders/remove ] || [ -s orders/purge ] || [ -s orders/new-members ] || gp_rearranges
}

# Whether the stack changes in a way that the package manager does not see.
gp_rearranges() {
  [ -s orders/handed-over ] || [ -s orders/unpack ] || [ -s orders/discard ]
}

# Frames the lock that a rollback is to reach, after its name. A pending change may not have saved its own yet.
gp_report_way_back() {
  gp_is_pending || GP_CHANGE=/nonexistent
  for gp_file in /var/lib/gpuprov/returning.yml /var/lib/gpuprov/restore.yml "$GP_CHANGE/before.yml" /var/lib/gpuprov/rollback.yml; do
    [ -f "$gp_file" ] || continue
    gp_say lock "$gp_file"
    [ "$(cat "$gp_file")" != "$(cat /var/lib/gpuprov/restore.yml 2>/dev/null)" ] || gp_say restoring
    gp_relay line <"$gp_file"
    return
  done
}

# Once a run has seen where a rollback ended, the next one is a new request.
gp_forget_return() {
  rm -f /var/lib/gpuprov/returning.yml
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

# A phase is entered only when all that came before it is on the disk.
gp_enter() {
  gp_sync_disks
  echo "$1" | gp_write "$GP_CHANGE/phase" 644 && sync "$GP_CHANGE"
  gp_phase=$1
}

# shellcheck disable=SC2120 # "$@" is its own list
# Not a bare sync, which would wait for a hung network file system.
gp_sync_disks() {
  for gp_path in / /boot /etc /lib/modules /opt /usr /usr/local /var/lib/dkms /var/lib/gpuprov; do
    [ ! -d "$gp_path" ] || set -- "$@" "$gp_path"
  done
  sync -f "$@"
}

# gp_move_packages HANDLERS TREE... goes on from the phase that the change has reached.
gp_move_packages() {
  gp_say doing "changing packages"
  gp_notify "$1"
  shift
  gp_phase=$(cat phase 2>/dev/null) || gp_phase=ready
  gp_resumed=${gp_phase#ready}
  if [ "$gp_phase" = ready ]; then
    gp_pm_prepare
    gp_files_are_cached || gp_fail package-failed "the downloaded files are gone"
    gp_save_restore_point
    gp_enter removing
  fi
  gp_say touched
  [ "$gp_phase" != undoing ] || gp_abort_change "installing the packages had failed"
  echo "== changing packages" >&2
  [ "$gp_phase" = installed ] || gp_files_are_cached || gp_abort_change "the downloaded files are gone"
  if [ "$gp_phase" = removing ]; then
    gp_recreate_directories "$@"
    gp_pm_remove || gp_abort_change "removing the old packages failed"
    gp_prune "$@"
    gp_enter installing
  fi
  if [ "$gp_phase" = installing ]; then
    [ ! -s files ] || gp_pm_install "$(cat cache)" "$gp_resumed" || gp_abort_change "installing the packages failed"
    gp_unmet_plan | awk '{ print "error: not installed:", $0; bad = 1 } END { exit bad }' >&2 ||
      gp_abort_change "the package manager did not install what it was asked to"
    gp_enter installed
  fi
  gp_put_back_preserved || gp_fail step-failed "cannot put back what the packages' scripts had changed"
  gp_report_leftovers "$@"
}

# PATH... that the scripts of this change's packages delete or rewrite. Only the first attempt sees them whole.
gp_preserve() {
  [ ! -f preserved.list ] || return 0
  mkdir -p preserved && : >preserved.new
  for gp_path; do
    [ -e "$gp_path" ] || continue
    { mkdir -p "preserved${gp_path%/*}" && cp -aT "$gp_path" "preserved$gp_path"; } || gp_fail step-failed "cannot save $gp_path"
    echo "$gp_path" >>preserved.new
  done
  sync -f preserved && mv preserved.new preserved.list
}

# What is replaced goes to the backup: after a power cut, it may be someone's edit.
gp_put_back_preserved() {
  [ -f preserved.list ] || return 0
  while read -r gp_path; do
    gp_backup "$gp_path" && mkdir -p "${gp_path%/*}/" && cp -aT "preserved$gp_path" "$gp_path" || return
  done <preserved.list
  gp_sync_disks
  rm preserved.list
}

# Prints NAME VERSION for what the plan installs and the host does not have whole.
gp_unmet_plan() {
  gp_pm_state | awk '
    $1 == "install" { wanted[$2 " " $3] }
    $1 == "installed" && $4 { delete wanted[$2 " " $3] }
    END { for (row in wanted) print row }' plan -
}

# gp_change_packages HANDLERS TREE...
gp_change_packages() {
  [ ! -s plan ] || gp_move_packages "$@"
  if gp_rearranges; then gp_save_restore_point; fi
  gp_discard_trees
  gp_pin stage || gp_fail step-failed "cannot write the pins"
  gp_unpack_trees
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
    [ "$1" != stage ] || gp_in_this_boot <"$gp_record" | gp_write "/var/lib/gpuprov/sets/${gp_record##*/}" 644 || return
  done
}

# The records were made before the change, which a power cut may have carried into a later boot.
gp_in_this_boot() {
  sed "s/^boot $(cat boot)\$/boot $(cat /proc/sys/kernel/random/boot_id)/"
}

# After a failure, the host must not boot a kernel that may lack its driver. After a power cut it may run it already.
gp_remove_new_kernel() {
  [ ! -s orders/kernel ] || grep -qF "$(uname -r | sed 's/[.]x86_64$//')" orders/kernel || gp_pm_remove_kernel
}

# Takes off what arrived of the new sets, so that the package manager works again.
gp_abort_change() {
  gp_enter undoing || :
  gp_report_failure package-failed "$1"
  gp_remove_new_kernel || :
  gp_pm_recover || :
  gp_put_back_preserved || :
  gp_pin /var/lib/gpuprov/sets || :
  exit 1
}
