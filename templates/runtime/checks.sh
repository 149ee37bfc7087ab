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
