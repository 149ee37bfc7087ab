# shellcheck shell=sh
# Waits for other processes' locks. No holder is ever killed, and no lock is ever deleted.

gp_describe_process() {
  read -r gp_program <"/proc/$1/comm" && echo "$gp_program (pid $1)"
}

# The package managers take fcntl locks, which flock(1) cannot see; the kernel lists their holders.
gp_file_lock_holders() {
  # shellcheck disable=SC2013 # numbers
  for gp_pid in $(awk '$4 == "WRITE" && $5 > 0 && !seen[$5]++ { print $5 }' /proc/locks); do
    if readlink "/proc/$gp_pid/fd"/* | grep -Eq "$1"; then gp_describe_process "$gp_pid"; fi
  done 2>/dev/null
}

# Fails once GP_LOCK_TIMEOUT seconds have passed since its first call with an empty gp_deadline.
gp_before_deadline() {
  [ "${gp_deadline:=$(($(date +%s) + GP_LOCK_TIMEOUT))}" -gt "$(date +%s)" ]
}

gp_await_package_lock() {
  gp_deadline=
  while gp_holder=$(gp_pm_lock_holders) || :; [ -n "$gp_holder" ]; do
    gp_holder=$(printf '%s\n' "$gp_holder" | head -n 1)
    gp_before_deadline || gp_fail package-lock "$gp_holder still holds the package lock after $GP_LOCK_TIMEOUT seconds"
    gp_say waiting "$gp_holder holds the package lock"
    sleep 1
  done
}

# Runs a package manager's command, and runs it again if it failed while another process held the lock.
gp_retry_on_lock() {
  until gp_await_package_lock && "$@" >&2 </dev/null; do
    [ -n "$(gp_pm_lock_holders)" ] || return
  done
}

# Takes gpuprov's own lock on descriptor 9, until the calling subshell and its children have ended.
gp_lock_host() {
  gp_deadline=
  [ -d /run ] || mkdir /run
  (umask 077 && : >>/run/gpuprov.lock)
  exec 9>>/run/gpuprov.lock
  until flock -w 1 9; do
    gp_holder="another gpuprov run ($(cat /run/gpuprov.lock))"
    gp_before_deadline || gp_fail host-busy "$gp_holder is still at work after $GP_LOCK_TIMEOUT seconds"
    gp_say waiting "$gp_holder is at work"
  done
  printf '%s, since %s\n' "$1" "$(date -u '+%F %T UTC')" >/run/gpuprov.lock
}

# Frames the processes that have one of these device nodes open.
gp_report_device_users() {
  for gp_glob; do
    for gp_node in $gp_glob; do [ ! -e "$gp_node" ] || gp_nodes="${gp_nodes-} $gp_node "; done
  done
  [ -n "${gp_nodes-}" ] || return 0
  gp_say devices
  # shellcheck disable=SC2012 # one process for all of /proc; the names are numbers
  ls -lq /proc/[0-9]*/fd/ 2>/dev/null | awk -v nodes="$gp_nodes" '
    /^\/proc\/[0-9]*\/fd\/:$/ { split($0, part, "/") }
    $(NF - (NF > 0)) == "->" && index(nodes, " " $NF " ") && !seen[part[3]]++ { print part[3] }' | gp_report_jobs
}

# As gp_report_device_users, for those that have mapped a file of this directory. One that was started with it
# in a search path, as after `module load`, may yet load one.
gp_report_tree_users() {
  [ -d "$1" ] || return 0
  find /proc -mindepth 2 -maxdepth 2 \( -name maps -o -name environ \) -path '/proc/[0-9]*' \
    -exec grep -lsF -e "$1/" -e "$(readlink -f "$1")/" {} + 2>/dev/null | cut -d / -f 3 | sort -nu | while read -r gp_pid; do
    # A container may have a directory of its own at that path.
    # shellcheck disable=SC3013 # every sh has -ef
    [ ! "/proc/$gp_pid/root$1" -ef "$1" ] || echo "$gp_pid"
  done | gp_report_jobs
}

gp_report_jobs() {
  while read -r gp_pid; do
    if read -r gp_program <"/proc/$gp_pid/comm"; then
      gp_say job "$gp_pid" "$(stat -c %U "/proc/$gp_pid")" "$gp_program"
    fi
  done 2>/dev/null
}
