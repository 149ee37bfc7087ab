# shellcheck shell=sh
# The task `file`.

# Call it only inside $(...): it replaces the shell.
gp_attributes() {
  exec stat -c '|%n|%a %U:%G|%n|%a %u:%g|' "$@"
}

# One process for all the tests that follow, where nothing changes between them.
gp_read_attributes() {
  GP_ATTRIBUTES=$(gp_attributes "$@" 2>/dev/null) || :
}

gp_has_attributes() {
  case ${GP_ATTRIBUTES-$(gp_attributes "$1")} in *"|$1|$2 $3|"*) ;; *) return 1 ;; esac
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
  gp_show_absent "$1"
}

gp_fix_file() {
  gp_backup "$1" && gp_content "$@" | gp_write "$1" "$2" "$3"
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

gp_fix_directory() {
  mkdir -p "$1" && chown "$3" "$1" && chmod "00$2" "$1"
}

# PATH
gp_test_absent() {
  [ ! -e "$1" ] && [ ! -h "$1" ]
}

# shellcheck disable=SC2154 # gp_plan sets gp_id
gp_show_absent() {
  if [ -f "$1" ]; then
    gp_say mode "$gp_id" "$(stat -L -c %a "$1")"
    head -c 65536 "$1" | gp_relay old "$gp_id" "$1"
  fi
}

gp_fix_absent() {
  if [ -d "$1" ] && [ ! -h "$1" ]; then rmdir "$1"; else gp_backup "$1" && rm -f "$1"; fi
}
