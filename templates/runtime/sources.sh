# shellcheck shell=sh
# The host's own package sources, where they rival a role's repository.
# Arguments: URLS, without scheme, that may appear in no other source; and PARTS that no URL may contain.

# gp_each_source FUNCTION URLS PARTS calls the function on each file, until it fails.
gp_each_source() {
  gp_urls=$2 gp_parts=$3
  gp_pm_each_source "$1"
}

gp_each_foreign() {
  gp_action=$1
  shift
  for gp_source; do
    case $gp_source in */gpuprov-*) ;; *) [ ! -f "$gp_source" ] || "$gp_action" "$gp_source" || return ;; esac
  done
}

# Prints the file with its rivals disabled, and fails if there were any.
gp_without_rivals() {
  GP_URLS=$gp_urls GP_PARTS=$gp_parts awk -v format="${1##*.}" "$GP_AWK_SOURCES" "$1"
}

gp_has_no_rival() {
  [ -z "$gp_urls$gp_parts" ] || ! gp_may_have_rival "$1" || gp_without_rivals "$1" >/dev/null
}

# Most files mention no rival at all, and built-ins see that sooner than awk can start.
gp_may_have_rival() {
  [ -r "$1" ] || return 0
  case $gp_urls$gp_parts in *[*?[]*) return 0 ;; esac
  while IFS= read -r gp_line || [ -n "$gp_line" ]; do
    for gp_word in $gp_urls $gp_parts; do
      case $gp_line in *"${gp_word%/}"*) return 0 ;; esac
    done
  done <"$1"
  return 1
}

gp_test_sources() {
  gp_each_source gp_has_no_rival "$@"
}

gp_show_sources() {
  gp_each_source gp_show_rivals "$@"
}

# shellcheck disable=SC2094,SC2154 # the file is only read; gp_plan sets gp_id
gp_show_rivals() {
  ! gp_has_no_rival "$1" || return 0
  gp_relay old "$gp_id" "$1" <"$1"
  gp_without_rivals "$1" | gp_relay new "$gp_id" "$1"
}

gp_fix_sources() {
  gp_each_source gp_disable_rivals "$@"
}

gp_disable_rivals() {
  # With any other status awk has failed, and its output is not the file.
  gp_has_no_rival "$1" || { [ $? = 1 ] && gp_without_rivals "$1" | gp_rewrite "$1"; }
}

gp_copy_sources() {
  gp_count=100
  gp_each_source gp_copy_source "$@"
}

gp_copy_source() {
  gp_count=$((gp_count + 1))
  (umask 077 && gp_without_rivals "$1" | sed '/^deb.* cdrom:/d' >"$GP_WORK/sources/$gp_count-${1##*/}")
}
