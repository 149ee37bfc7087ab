# shellcheck shell=sh disable=SC2154 # gp_plan sets gp_id, and put.sh gp_exists.
# Ansible's `lineinfile` and `blockinfile`. An editor reads gp_text and sets gp_new.
# Patterns are Perl's, for grep -P: awk and sed lack much of what roles use of Python's.

# PATH MASKS OWNER:GROUP VALIDATE MISSING EDITOR ARGUMENT... For a file that is MISSING: create, pass or fail.
gp_test_edit() {
  gp_edited_file "$1"
  gp_read_text "$gp_path" || return
  [ -n "$gp_exists" ] || { [ "$5" = pass ] && return; } || return
  gp_edit "$@" && [ "$gp_new" = "$gp_text" ] && [ -z "$(gp_wrong_attributes "$gp_path" "$2" "$3" 0)" ]
}

gp_show_edit() {
  if gp_prepare_edit "$@"; then
    gp_show_text "$gp_path" "$2" "$3"
  else
    gp_say lacks "$gp_id" "$gp_obstacle"
  fi
}

gp_fix_edit() {
  gp_prepare_edit "$@" || { echo "error: $gp_obstacle" && return 1; }
  printf %s "$gp_new" | gp_replace_file "$gp_path" "$2" "$3" "$4"
}

# Sets gp_path. A link stays, even one whose target is yet to be created.
gp_edited_file() {
  gp_path=$1
  [ ! -h "$1" ] || gp_path=$(readlink -m "$1")
}

# Sets gp_path, gp_text and gp_new, or else gp_obstacle.
gp_prepare_edit() {
  gp_edited_file "$1"
  gp_obstacle="$1 is not a text file" && gp_read_text "$gp_path" || return
  gp_obstacle="$1 does not exist; create: true makes it" && [ -n "$gp_exists" ] || [ "$5" = create ] || return
  gp_obstacle="grep -P cannot search $1 for the task's pattern" && gp_edit "$@" || return
  gp_obstacle="the task would change $1 again on the next run; make its regexp match the new line, or not at all"
  (gp_text=$gp_new && gp_edit "$@" && [ "$gp_new" = "$gp_text" ])
}

gp_edit() {
  gp_editor=$6 gp_new=$gp_text gp_nl=$(printf '\n.')
  gp_nl=${gp_nl%.}
  shift 6
  case $gp_editor in
  line) gp_edit_line "$@" ;;
  backrefs) gp_edit_backrefs "$@" ;;
  block) gp_edit_block "$@" ;;
  without) gp_grep -v "$1" "$gp_text" && gp_new=$gp_hits ;;
  esac
}

# gp_grep OPTION PATTERN TEXT sets gp_hits. As in Python, a line includes its line break.
# The pattern may hold a secret, so it is no argument of grep's.
gp_grep() {
  gp_hits=$(printf '(?m)%s\n' "$2" | {
    printf %s "$3" | sed -z 's/\n/&\x00/g' | grep -azP "$1" -f /dev/fd/3 && echo .0 || echo ".$?"
  } 3<&0 | tr -d '\0')
  case $gp_hits in *.[01]) gp_hits=${gp_hits%.?} ;; *) return 1 ;; esac
}

# gp_find_line PATTERN first|last sets gp_at to that match's line number. It is empty for no match or no pattern.
gp_find_line() {
  gp_at=
  [ -n "$1" ] || return 0
  gp_grep -n "$1" "$gp_text" || return
  if [ "$2" = first ]; then set -- 1; else set -- '$'; fi
  gp_at=$(printf %s "$gp_hits" | sed -n "$1s/:.*//p")
}

# gp_split_text KEEP RESUME sets gp_head to the first lines, ended by a line break, and gp_tail to those from RESUME.
gp_split_text() {
  gp_head=$(printf %s "$gp_text" | sed -n "1,$1p" && echo .) gp_tail=$(printf %s "$gp_text" | tail -n "+$2" && echo .)
  gp_head=${gp_head%.} gp_tail=${gp_tail%.}
  [ "$1" != 0 ] || gp_head=
  case $gp_head in '' | *"$gp_nl") ;; *) gp_head=$gp_head$gp_nl ;; esac
}

# gp_split_for WHERE: at the start, or before or after the line gp_at, or else at the end.
gp_split_for() {
  case $1,$gp_at in
  start,*) gp_split_text 0 1 ;;
  before,?*) gp_split_text $((gp_at - 1)) "$gp_at" ;;
  after,?*) gp_split_text "$gp_at" $((gp_at + 1)) ;;
  *) gp_split_text '$' 1 && gp_tail= ;;
  esac
}

# LINE PATTERN PATTERN_OF_LINE first|last WHERE ANCHOR
gp_edit_line() {
  gp_find_line "$6" "$4" && gp_anchor=$gp_at && gp_find_line "$2" "$4" || return
  if [ -z "$gp_at" ]; then
    gp_find_line "$3" "$4" || return
    # Ansible looks no further than the first anchor, and the line right after it.
    if [ "$4" = first ] && [ -n "$gp_anchor" ] && [ "${gp_at:-0}" -gt "$gp_anchor" ]; then
      [ "$5,$gp_at" != "after,$((gp_anchor + 1))" ] || return 0
      gp_at=
    fi
  fi
  if [ -n "$gp_at" ]; then gp_split_text $((gp_at - 1)) $((gp_at + 1)); else gp_at=$gp_anchor && gp_split_for "$5"; fi
  gp_new=$gp_head$1$gp_nl$gp_tail
}

# PATTERN first|last TEXT [GROUP TEXT]...
gp_edit_backrefs() {
  gp_find_line "$1" "$2" || return
  [ -n "$gp_at" ] || return 0
  gp_old=$(printf %s "$gp_text" | sed -n "${gp_at}p" && echo .) gp_pattern=$1 gp_line=$3
  shift 3
  while [ $# != 0 ]; do
    # grep prints no group. So the match only looks ahead, and then the group's text is searched for.
    gp_grep -o "\\A(?=(?s:.*?)(?:$gp_pattern))(?s:.*?)\\K\\g{$1}" "${gp_old%.}" || return
    gp_line=$gp_line$gp_hits$2
    shift 2
  done
  gp_split_text $((gp_at - 1)) $((gp_at + 1))
  gp_new=$gp_head${gp_line%"$gp_nl"}$gp_nl$gp_tail
}

# TEXT PATTERN_OF_BEGIN PATTERN_OF_END WHERE ANCHOR BLANK_BEFORE BLANK_AFTER
gp_edit_block() {
  gp_find_line "$2" last && gp_begin=$gp_at && gp_find_line "$3" last || return
  if [ -z "$gp_begin" ] || [ -z "$gp_at" ]; then
    gp_find_line "$5" last && gp_split_for "$4" || return
  elif [ "$gp_begin" -lt "$gp_at" ]; then
    gp_split_text $((gp_begin - 1)) $((gp_at + 1))
  else
    gp_split_text $((gp_at - 1)) $((gp_begin + 1))
  fi
  case $6$gp_nl$gp_head in no* | *"$gp_nl$gp_nl" | "yes$gp_nl") ;; *) gp_head=$gp_head$gp_nl ;; esac
  case $7$gp_tail in no* | yes | "yes$gp_nl"*) ;; *) gp_tail=$gp_nl$gp_tail ;; esac
  gp_new=$gp_head$1$gp_tail
}
