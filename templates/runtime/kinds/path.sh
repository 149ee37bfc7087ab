# shellcheck shell=sh disable=SC2154 # gp_plan sets gp_id.
# What Ansible's `file` does to a path, apart from its content.
# MASKS is empty, or a pair of octal numbers: the bits to set and to clear. A mode with X has nine pairs: one for each
# value of a file's three execute bits, and the last for a directory.

# gp_mask_mode TYPE MODE MASKS sets gp_mode.
gp_mask_mode() {
  # shellcheck disable=SC2086 # a word for each mask
  set -- "$1" "$2" ${3:-0 0}
  gp_mode=0$2 gp_pair=$((0$2 >> 4 & 4 | 0$2 >> 2 & 2 | 0$2 & 1))
  [ "$1" != d ] || gp_pair=8
  shift $(($# == 4 ? 2 : 2 + 2 * gp_pair))
  gp_mode=$(printf %o $((gp_mode & ~0$2 | 0$1)))
}

# PATH MASKS DEPTH. Prints TYPE HAS WANTED for each mode that must change.
gp_wrong_modes() {
  [ -n "$2" ] || return 0
  find "$1" -maxdepth "$3" ! -type l -printf '%y %m\n' | sort -u | while read -r gp_type gp_has; do
    gp_mask_mode "$gp_type" "$gp_has" "$2"
    [ "$gp_mode" = "$gp_has" ] || echo "$gp_type $gp_has $gp_mode"
  done
}

# PATH OWNER:GROUP DEPTH. Prints what must change, in words.
gp_wrong_owners() {
  [ "$2" != : ] || return 0
  find "$1" -maxdepth "$3" -printf '%u:%U:%g:%G\n' | sort -u | while IFS=: read -r gp_u gp_uid gp_g gp_gid; do
    case ${2%:*} in '' | "$gp_u" | "$gp_uid") ;; *) echo "owner $gp_u -> ${2%:*}" ;; esac
    case ${2#*:} in '' | "$gp_g" | "$gp_gid") ;; *) echo "group $gp_g -> ${2#*:}" ;; esac
  done
}

# PATH MASKS OWNER:GROUP DEPTH, as for the next two.
gp_wrong_attributes() {
  gp_wrong_modes "$1" "$2" "$4" | sed 's/. \(.*\) /mode \1 -> /'
  gp_wrong_owners "$1" "$3" "$4"
}

gp_show_wrong_attributes() {
  gp_wrong=$(gp_wrong_attributes "$@" | sort -u | paste -sd , | sed 's/,/, /g')
  [ -z "$gp_wrong" ] || gp_say differs "$gp_id" "~ $1 ($gp_wrong)"
}

# The owner comes first, as chown clears the set-user-ID bit.
gp_set_attributes() {
  [ -z "$(gp_wrong_owners "$1" "$3" "$4")" ] || find "$1" -maxdepth "$4" -execdir chown -h "${3%:}" {} + || return
  gp_wrong_modes "$1" "$2" "$4" | while read -r gp_type gp_has gp_mode; do
    find "$1" -maxdepth "$4" -type "$gp_type" -perm "$gp_has" -execdir chmod "00$gp_mode" {} + || exit
  done
}

# PATH FOLLOW sets gp_path.
gp_follow_link() {
  gp_path=$1
  if [ "$2" = yes ] && [ -h "$1" ] && [ -e "$1" ]; then gp_path=$(readlink -f "$1"); fi
}

# PATH STATE MASKS OWNER:GROUP DEPTH FOLLOW. STATE is directory, touch, file, or any.
gp_test_path() {
  case $2 in
  directory) [ -d "$1" ] ;;
  touch) [ -e "$1" ] ;;
  file) [ -e "$1" ] && [ ! -d "$1" ] ;;
  *) [ -e "$1" ] || [ -h "$1" ] ;;
  esac || return
  gp_follow_link "$1" "$6"
  [ -z "$(gp_wrong_attributes "$gp_path" "$3" "$4" "$5")" ]
}

gp_show_path() {
  gp_follow_link "$1" "$6"
  if [ ! -e "$1" ] && [ ! -h "$1" ]; then
    case $2 in file | any) gp_say lacks "$gp_id" "$1 does not exist" ;; esac
  elif [ "$2" = directory ] && [ ! -d "$1" ]; then
    gp_say lacks "$gp_id" "$1 is not a directory"
  elif [ "$2" = file ] && [ -d "$1" ]; then
    gp_say lacks "$gp_id" "$1 is a directory"
  else
    gp_show_wrong_attributes "$gp_path" "$3" "$4" "$5"
  fi
}

gp_fix_path() {
  case $2 in
  directory) gp_make_directory "$1" "$3" "$4" ;;
  touch) [ -e "$1" ] || touch "$1" ;;
  file) [ -e "$1" ] && [ ! -d "$1" ] || { echo "error: there is no file $1" && false; } ;;
  *) [ -e "$1" ] || [ -h "$1" ] || { echo "error: $1 does not exist" && false; } ;;
  esac || return
  gp_follow_link "$1" "$6"
  gp_set_attributes "$gp_path" "$3" "$4" "$5"
}

# PATH MASKS OWNER:GROUP. Each parent that is new gets them too.
gp_make_directory() {
  [ -d "$1/" ] || { gp_make_directory "${1%/*}" "$2" "$3" && mkdir "$1" && gp_set_attributes "$1" "$2" "$3" 0; }
}

# PATH TARGET FORCE
gp_test_symlink() {
  [ -h "$1" ] && [ "$(readlink "$1")" = "$2" ]
}

gp_symlink_obstacle() {
  case $2 in /*) gp_target=$2 ;; *) gp_target=${1%/*}/$2 ;; esac
  if [ "$3" = no ] && [ ! -e "$gp_target" ]; then
    echo "$gp_target does not exist; force: true links to it all the same"
  elif [ -h "$1" ] || [ ! -e "$1" ]; then
    :
  elif [ "$3" = no ]; then
    echo "$1 is not a link; force: true replaces it"
  elif [ -d "$1" ] && [ -n "$(ls -A "$1")" ]; then
    echo "$1 is a directory that is not empty"
  fi
}

gp_show_symlink() {
  gp_symlink_obstacle "$@" | gp_relay lacks "$gp_id"
  if [ -h "$1" ]; then
    gp_say differs "$gp_id" "- $1 -> $(readlink "$1")"
  elif [ -e "$1" ]; then
    gp_say differs "$gp_id" "- $1"
  fi
  gp_say differs "$gp_id" "+ $1 -> $2"
}

gp_fix_symlink() {
  ! gp_symlink_obstacle "$@" | sed 's/^/error: /' | grep . || return
  if [ -d "$1" ] && [ ! -h "$1" ]; then rmdir "$1"; else gp_backup "$1"; fi && ln -sfT -- "$2" "$1"
}

# PATH, with all that is in it.
gp_test_no_tree() {
  gp_test_absent "$1"
}

gp_show_no_tree() {
  [ -h "$1" ] || [ ! -d "$1" ] || gp_say differs "$gp_id" "- $1/ (with its $(find "$1" -xdev ! -type d -printf . | wc -c) files)"
}

gp_fix_no_tree() {
  if [ -d "$1" ] && [ ! -h "$1" ]; then rm -rf --one-file-system "$1"; else gp_fix_absent "$1"; fi
}

# PATH MASKS OWNER:GROUP. One that exists keeps its mode and owner.
gp_test_new_directory() {
  [ -d "$1" ]
}

gp_fix_new_directory() {
  gp_make_directory "$@"
}
