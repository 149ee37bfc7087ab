# shellcheck shell=sh
# What the roles' checks need on the host.

# gp_run_commands TOKEN COMMAND... prints each one's two streams under tail's headers, which hold the token.
gp_run_commands() {
  gp_own=
  [ -w /run ] || gp_own=$(mktemp -d) || exit
  gp_stem=${gp_own:-/run}/gpuprov.$1 gp_count=1000 gp_statuses=
  shift
  trap 'rm -rf "$gp_stem".* ${gp_own:+"$gp_own"}' EXIT
  trap exit HUP INT TERM
  umask 077
  for gp_command; do
    gp_count=$((gp_count + 1))
    (umask 022 && eval "$gp_command") >"$gp_stem.$gp_count.1" 2>"$gp_stem.$gp_count.2"
    gp_statuses="$gp_statuses $?"
  done
  gp_say statuses "$gp_statuses"
  echo
  tail -v -c +1 "$gp_stem".*
}

# These two run in a user's login shell, whose PATH may lack anything.
gp_find_program() {
  gp_file=$(command -v "$1") || return 0
  # For a file that is not itself a link, cd resolves the path without starting a process.
  case $gp_file in /*/*)
    if [ ! -h "$gp_file" ] && cd -P "${gp_file%/*}/"; then printf '%s\n' "${PWD%/}/${gp_file##*/}" && return; fi
    ;;
  esac
  exec /bin/readlink -f "$gp_file"
}

# gp_find_library SONAME_GLOB
gp_find_library() {
  PATH=/usr/sbin:/usr/bin:/sbin:/bin IFS=:
  for gp_directory in ${LD_LIBRARY_PATH-}; do
    for gp_file in "$gp_directory"/$1; do [ ! -f "$gp_file" ] || exec readlink -f "$gp_file"; done
  done
  IFS='
'
  for gp_line in $(ldconfig -p); do
    # shellcheck disable=SC2254 # a glob on purpose
    case $gp_line in ?$1" ("*64*") => "*) exec readlink -f "${gp_line#*=> }" ;; esac
  done
}

# gp_ask_shells SECONDS SCRIPT ACCOUNT... runs the script under each account's own shell, started in each of the
# ways that read different start-up files. $GP_ASKED names the account and the way.
gp_ask_shells() {
  gp_seconds=$1 gp_script=$2 gp_path=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin gp_libraries=
  shift 2
  # sshd has PAM read this file.
  [ ! -f /etc/environment ] || while IFS='=' read -r gp_name gp_value || [ -n "$gp_name" ]; do
    gp_value=${gp_value#[\"\']}
    case ${gp_name#export } in
      PATH) gp_path=${gp_value%[\"\']} ;;
      LD_LIBRARY_PATH) gp_libraries=${gp_value%[\"\']} ;;
    esac
  done </etc/environment
  for gp_account; do
    gp_entry=$(getent passwd "$gp_account") || continue
    gp_shell_path=${gp_entry##*:} gp_entry=${gp_entry%:*}
    gp_ask_shell login -l &
    gp_ask_shell interactive -l -i &
    gp_ask_shell terminal -i &
    gp_ask_shell command &
    wait
  done
}

# gp_ask_shell WAY OPTION... Without a session of its own, an interactive shell would take over the terminal of a
# local run. It ignores SIGTERM. SSH_CLIENT is what makes bash read ~/.bashrc for a command.
# shellcheck disable=SC2016 # for the shells that are started
gp_ask_shell() {
  gp_way=$1
  shift
  exec setsid -w timeout -s KILL "$gp_seconds" chroot --userspec="$gp_account" / \
    env -i HOME="${gp_entry##*:}" USER="$gp_account" LOGNAME="$gp_account" SHELL="${gp_shell_path:-/bin/sh}" TERM=dumb \
    PATH="$gp_path" ${gp_libraries:+"LD_LIBRARY_PATH=$gp_libraries"} SSH_CLIENT='127.0.0.1 0 22' \
    GP_ASKED="$gp_account $gp_way" GP_SCRIPT="$gp_script" \
    /bin/sh -c 'cd || cd /; exec "$SHELL" "$@"' sh "$@" -c '/bin/sh -c '\''eval "$GP_SCRIPT"'\' </dev/null 2>/dev/null
}
