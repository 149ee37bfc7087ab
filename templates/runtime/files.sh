# shellcheck shell=sh
# Writing files. Whatever is replaced or removed is first saved under $GP_CHANGE/backup.

gp_backup() {
  [ -e "$1" ] || [ -h "$1" ] || return 0
  [ -e "$GP_CHANGE/backup$1" ] || { mkdir -p "$GP_CHANGE/backup${1%/*}" && cp -a "$1" "$GP_CHANGE/backup$1"; } || return
  case $1 in /etc/apt/*.d/gpuprov-* | /etc/yum.repos.d/gpuprov-*) gp_drop_saved_passwords ;; esac
}

# A mirror's password is in the inventory, and needs no backup. Earlier releases and the exports saved it too.
gp_drop_saved_passwords() {
  for gp_saved in /var/lib/gpuprov/backup /var/lib/gpuprov/changes/*/backup; do
    rm -f "$gp_saved"/etc/apt/auth.conf.d/gpuprov-* || return
    for gp_copy in "$gp_saved"/etc/yum.repos.d/gpuprov-*; do
      ! grep -qs ^password= "$gp_copy" || sed -i /^password=/d "$gp_copy" || return
    done
  done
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

# Clears trees of dead links and empty directories. Files stay: no package owns them.
# An argument that is itself a link goes if it is dead, or leads to one of the others.
gp_prune() {
  for gp_link; do
    for gp_tree; do
      # shellcheck disable=SC3013 # every sh has -ef
      if [ -h "$gp_link" ] && { [ ! -e "$gp_link" ] || { [ ! -h "$gp_tree" ] && [ "$gp_link" -ef "$gp_tree" ]; }; }; then rm "$gp_link"; fi
    done
  done
  for gp_tree; do
    if [ -d "$gp_tree" ] && [ ! -h "$gp_tree" ]; then
      # rpm unpacks to NAME;TRANSACTION, and leaves that file behind after a power cut.
      find "$gp_tree" -xdev -depth \( -xtype l -o -type d -empty -o -type f -regex '.*;[0-9a-f]+' -name '*;????????' \) -delete >&2 || :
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

# DIRECTORY...
gp_report_entries() {
  for gp_path; do
    [ ! -d "$gp_path" ] || find "$gp_path/" -mindepth 1 -maxdepth 1 | gp_relay path
  done
}
