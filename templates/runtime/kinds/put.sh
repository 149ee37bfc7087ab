# shellcheck shell=sh disable=SC2154 # gp_plan sets gp_id.
# Ansible's `copy` and `template`. path.sh describes MASKS.

# PATH MASKS OWNER:GROUP VALIDATE NAME FORCE ENCODING CONTENT. Where PATH is a directory, the file is NAME in it.
gp_test_put() {
  gp_destination "$1" "$5"
  if [ "$6" = no ] && [ -e "$gp_path" ]; then return; fi
  [ -f "$gp_path" ] && [ ! -h "$gp_path" ] && [ "$(gp_decoded "$7" "$8" | sha256sum)" = "$(sha256sum <"$gp_path")" ] &&
    [ -z "$(gp_wrong_attributes "$gp_path" "$2" "$3" 0)" ]
}

gp_destination() {
  if [ -n "$2" ] && [ -d "$1" ]; then gp_path=$1/$2; else gp_path=$1; fi
}

gp_decoded() {
  if [ "$1" = base64 ]; then printf %s "$2" | base64 -d; else printf %s "$2"; fi
}

gp_show_put() {
  gp_destination "$1" "$5"
  [ ! -d "$gp_path" ] || gp_say problem path-in-the-way "$gp_path is a directory"
  if [ "$7" = text ] && gp_read_text "$gp_path"; then
    gp_new=$8
    gp_show_text "$gp_path" "$2" "$3"
  else
    gp_say differs "$gp_id" "+ $gp_path (not shown: it is not text)"
  fi
}

gp_fix_put() {
  gp_destination "$1" "$5"
  gp_decoded "$7" "$8" | gp_replace_file "$gp_path" "$2" "$3" "$4"
}

# PATH MASKS OWNER:GROUP VALIDATE puts standard input there, once the script VALIDATE has accepted it as $1.
gp_replace_file() (
  gp_stage=$(mktemp -d) || exit
  trap 'rm -rf "$gp_stage"' EXIT
  gp_file=$gp_stage/${1##*/}
  if [ -f "$1" ] && [ ! -h "$1" ]; then cp -p --attributes-only "$1" "$gp_file" || exit; fi
  cat >"$gp_file" && gp_set_attributes "$gp_file" "$2" "$3" 0 || exit
  [ -z "$4" ] || sh -c "$4" sh "$gp_file" </dev/null || { echo "error: validate refused the new $1" && exit 1; }
  gp_mode=$(stat -c %a "$gp_file") gp_ids=$(stat -c %u:%g "$gp_file")
  gp_backup "$1" && gp_write "$1" "$gp_mode" "$gp_ids" <"$gp_file" || exit
  # ls marks a file that has an access control list.
  case $(ls -l "$gp_file") in ??????????+*) cp --attributes-only --preserve=mode "$gp_file" "$1" ;; esac
)

# Sets gp_text to the file's content, and gp_exists. In a plan, that is what earlier steps will have made of it.
gp_read_text() {
  gp_text='' gp_exists=''
  [ -z "${GP_HAS_DRAFTS-}" ] || eval "gp_text=\${$(gp_draft_name "$1")-}"
  if [ -z "$gp_text" ]; then
    [ -e "$1" ] || return 0
    # A variable cannot hold a NUL.
    [ -f "$1" ] && [ "$(tr -cd '\0' <"$1" | wc -c)" = 0 ] && gp_text=$(cat "$1" && echo .) || return
  fi
  gp_text=${gp_text%.} gp_exists=yes
}

gp_draft_name() {
  printf 'GP_DRAFT_%.32s' "$(readlink -m "$1" | sha256sum)"
}

# PATH MASKS OWNER:GROUP. Reports the change from gp_text to gp_new, and keeps gp_new for the steps that follow.
gp_show_text() {
  gp_draft=$(gp_draft_name "$1") GP_HAS_DRAFTS=yes
  gp_has=$(stat -Lc %a "$1") || gp_has=644
  gp_mask_mode f "$gp_has" "$2"
  eval "$gp_draft=\$gp_new. gp_is_private=\${${gp_draft}_PRIVATE-}"
  if [ -n "$gp_exists" ] && [ "$gp_text" = "$gp_new" ]; then
    :
  elif [ -n "$gp_is_private" ] || [ $((0$gp_has & 0$gp_mode & 4)) = 0 ]; then
    eval "${gp_draft}_PRIVATE=yes"
    gp_say differs "$gp_id" "+ $1 (not shown: it is not readable by all)"
  elif [ $((${#gp_text} + ${#gp_new})) -gt 1000000 ]; then
    gp_say differs "$gp_id" "+ $1 (not shown: it is too long)"
  else
    printf %s "$gp_text" | gp_relay old "$gp_id" "$1"
    printf %s "$gp_new" | gp_relay new "$gp_id" "$1"
  fi
  [ ! -e "$1" ] || gp_show_wrong_attributes "$1" "$2" "$3" 0
}
