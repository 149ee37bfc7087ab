# shellcheck shell=sh
# The task `file`.

# Call it only inside $(...): it replaces the shell.
gp_attributes() {
  exec stat -L -c '|%n|%a:%U:%u:%G:%g|' "$@"
}

# One process for all the tests that follow, where nothing changes between them.
gp_read_attributes() {
  GP_ATTRIBUTES=$(gp_attributes "$@" 2>/dev/null) || :
}

# Sets gp_has_mode, gp_has_user, gp_has_uid, gp_has_group and gp_has_gid, for a path that exists.
gp_look_at() {
  gp_rest=${GP_ATTRIBUTES-$(gp_attributes "$1")}
  case $gp_rest in *"|$1|"*) gp_rest=${gp_rest#*"|$1|"} ;; *) return 1 ;; esac
  gp_rest=${gp_rest%%|*}
  gp_has_mode=${gp_rest%%:*} gp_rest=${gp_rest#*:}
  gp_has_user=${gp_rest%%:*} gp_rest=${gp_rest#*:}
  gp_has_uid=${gp_rest%%:*} gp_rest=${gp_rest#*:}
  gp_has_group=${gp_rest%:*} gp_has_gid=${gp_rest#*:}
}

# PATH MODE OWNER:GROUP. Here and below, an empty mode, owner or group is whichever the path has.
gp_has_attributes() {
  [ "$2$3" != : ] || return 0
  gp_look_at "$1" && [ "${2:-$gp_has_mode}" = "$gp_has_mode" ] && gp_has_owner "$3"
}

gp_has_owner() {
  case ${1%:*} in '' | "$gp_has_user" | "$gp_has_uid") ;; *) return 1 ;; esac
  case ${1#*:} in '' | "$gp_has_group" | "$gp_has_gid") ;; *) return 1 ;; esac
}

# shellcheck disable=SC2154 # gp_plan sets gp_id
gp_show_attributes() {
  gp_look_at "$1" && gp_say attributes "$gp_id" "$gp_has_mode" "$gp_has_user" "$gp_has_uid" "$gp_has_group" "$gp_has_gid"
}

# PATH MODE OWNER:GROUP CONTENT [PACKAGE]. With a package, @VERSION@ stands for its upstream version.
gp_test_file() {
  [ -f "$1" ] || return
  gp_wanted=$4. gp_found=
  [ -z "${5-}" ] || gp_wanted=$(gp_content "$@" && echo .)
  # Compared with built-ins: a converged run is mostly this test, and starting a process would cost more than the rest of it.
  while IFS= read -r gp_line; do
    gp_found="$gp_found$gp_line
"
    [ "${#gp_found}" -le "${#gp_wanted}" ] || return
  done <"$1"
  [ "$gp_found$gp_line." = "$gp_wanted" ] && gp_has_attributes "$@"
}

gp_show_file() {
  [ ! -d "$1" ] || gp_say problem path-in-the-way "$1 is a directory"
  if [ -f "$1" ]; then
    gp_show_attributes "$1"
    head -c 65536 "$1" | gp_relay old "$gp_id" "$1"
  fi
}

gp_fix_file() {
  gp_has_mode=644 gp_has_uid=0 gp_has_gid=0 gp_user=${3%:*} gp_group=${3#*:} gp_is_kept=
  gp_backup "$1" || return
  if [ -f "$1" ]; then
    gp_look_at "$1" || return
    if [ ! -h "$1" ] && gp_has_owner "$3"; then
      gp_is_kept=yes
    else
      # As with chown, the set-user-ID bit does not pass to another owner, or from a link's target.
      gp_has_mode=$(printf %o $((0$gp_has_mode & 0777)))
    fi
  fi
  gp_content "$@" | gp_write "$1" "${2:-$gp_has_mode}" "${gp_user:-$gp_has_uid}:${gp_group:-$gp_has_gid}" || return
  # An access control list is part of the mode.
  [ -n "$2" ] || [ -z "$gp_is_kept" ] || [ "$(stat -c %f "$GP_CHANGE/backup$1")" != "$(stat -c %f "$1")" ] ||
    cp --attributes-only --preserve=mode "$GP_CHANGE/backup$1" "$1"
}

gp_content() {
  if [ -z "${5-}" ]; then
    printf %s "$4"
  else
    gp_version=$(gp_pm_state | awk -v name="$5" '$1 == "installed" && $2 == name { print $3 }')
    gp_version=${gp_version#*:}
    printf %s "$4" | sed "s/@VERSION@/${gp_version%-*}/g"
  fi
}

# PATH MODE OWNER:GROUP
gp_test_directory() {
  [ -d "$1" ] && gp_has_attributes "$1/" "$2" "$3"
}

gp_show_directory() {
  gp_show_attributes "$1/"
}

gp_fix_directory() {
  [ -d "$1" ] || { mkdir -p "$1" && chown 0:0 "$1" && chmod "00${2:-755}" "$1"; } || return
  [ "$3" = : ] || chown "${3%:}" "$1" || return
  [ -z "$2" ] || chmod "00$2" "$1"
}

# PATH
gp_test_absent() {
  [ ! -e "$1" ] && [ ! -h "$1" ]
}

gp_show_absent() {
  [ -h "$1" ] || [ ! -d "$1" ] || [ -z "$(ls -A "$1")" ] ||
    gp_say lacks "$gp_id" "$1 is not empty; ansible.builtin.file removes a directory with its files"
}

gp_fix_absent() {
  if [ -d "$1" ] && [ ! -h "$1" ]; then rmdir "$1"; else gp_backup "$1" && rm -f "$1"; fi
}
