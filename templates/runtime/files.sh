# shellcheck shell=sh
# Files, directories and links. Whatever is replaced or removed is first saved under $GP_CHANGE/backup.

gp_backup() {
  [ -e "$1" ] || [ -h "$1" ] || return 0
  [ -e "$GP_CHANGE/backup$1" ] || { mkdir -p "$GP_CHANGE/backup${1%/*}" && cp -a "$1" "$GP_CHANGE/backup$1"; }
}

# gp_write PATH MODE [OWNER:GROUP] puts standard input there, whole or not at all.
gp_write() {
  gp_owner=${3-0:0}
  install -DT -m "$2" -o "${gp_owner%:*}" -g "${gp_owner#*:}" /dev/stdin "$1.gpuprov~" &&
    sync "$1.gpuprov~" &&
    mv -fTZ "$1.gpuprov~" "$1" && return
  rm -f "$1.gpuprov~"
  return 1
}

# Replaces a file of the user's, through a link if it is one, and keeps its mode and owner.
gp_rewrite() {
  gp_real=$(readlink -f "$1")
  gp_backup "$gp_real" && gp_write "$gp_real" "$(stat -c %a "$gp_real")" "$(stat -c %u:%g "$gp_real")"
}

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

# PATH TARGET. A link that is one of the alternatives must be set by hand, or the next package moves it.
gp_test_link() {
  # shellcheck disable=SC3013 # every sh has -ef
  [ -h "$1" ] && { [ "$1" -ef "$2" ] || [ "$(readlink "$1")" = "$2" ]; } || return
  gp_alternative "$1" || return 0
  read -r gp_line <"$gp_choices" && [ "$gp_line" = manual ]
}

gp_show_link() {
  if [ -h "$1" ]; then gp_say old "$gp_id" "$1" "$(readlink -f "$1")"; elif [ -e "$1" ]; then gp_say aside "$gp_id"; fi
}

gp_fix_link() {
  if gp_alternative "$1" && update-alternatives --set "${gp_choices##*/}" "$2"; then return; fi
  if [ -e "$1" ] && [ ! -h "$1" ]; then mv -T --backup=numbered "$1" "$1.before-gpuprov" || return; fi
  mkdir -p "${1%/*}/" && ln -sfn "$2" "$1"
}

gp_alternative() {
  gp_choices=$(readlink "$1")
  case $gp_choices in /etc/alternatives/*) ;; *) return 1 ;; esac
  for gp_choices in "/var/lib/dpkg/alternatives/${gp_choices##*/}" "/var/lib/alternatives/${gp_choices##*/}"; do
    if [ -f "$gp_choices" ]; then return; fi
  done
  return 1
}

# PATH. Passes unless that is a dangling link.
gp_test_unlink() {
  [ -e "$1" ] || [ ! -h "$1" ]
}

gp_fix_unlink() {
  rm -f "$1"
}

# Clears trees of dead links and empty directories. Files stay: no package owns them.
gp_prune() {
  for gp_tree; do
    if [ -d "$gp_tree" ] && [ ! -h "$gp_tree" ]; then
      find "$gp_tree" -xdev -depth \( -xtype l -o -type d -empty \) -delete >&2 || :
    fi
  done
}

gp_report_leftovers() {
  for gp_tree; do
    if [ -d "$gp_tree" ] && [ ! -h "$gp_tree" ] && [ -z "$(gp_pm_owners "$gp_tree")" ]; then
      find "$gp_tree" -xdev ! -type d | head -n 5 | gp_relay leftover "$gp_tree"
    fi
  done
}
