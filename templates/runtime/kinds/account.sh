# shellcheck shell=sh disable=SC2154 # gp_plan sets gp_id.
# Ansible's `user`, for an account's groups.

# ACCOUNT EXCLUSIVE GROUP... Prints `-a GROUP` for each to join, and `-d GROUP` for each to leave.
gp_membership_changes() {
  gp_user=$1 gp_is_exclusive=$2 gp_named=' ' gp_has=" $(id -nG "$1" 2>/dev/null) " || :
  shift 2
  for gp_group; do
    gp_entry=$(getent group "$gp_group") || gp_entry=$gp_group
    gp_named="$gp_named${gp_entry%%:*} "
    case $gp_has in *" ${gp_entry%%:*} "*) ;; *) printf '%s\n' "-a ${gp_entry%%:*}" ;; esac
  done
  [ "$gp_is_exclusive" = yes ] || return 0
  while IFS=: read -r gp_group gp_entry; do
    case $gp_named in *" $gp_group "*) continue ;; esac
    case ,${gp_entry##*:}, in *,"$gp_user",*) printf '%s\n' "-d $gp_group" ;; esac
  done </etc/group
}

gp_missing_groups() {
  shift 2
  for gp_group; do getent group "$gp_group" >/dev/null || echo "there is no group $gp_group"; done
}

gp_test_account() {
  getent passwd "$1" >/dev/null && [ -z "$(gp_membership_changes "$@")" ]
}

gp_show_account() {
  gp_missing_groups "$@" | gp_relay lacks "$gp_id"
  getent passwd "$1" >/dev/null || gp_say differs "$gp_id" "+ the account $1"
  gp_membership_changes "$@" | sed "s/^-a/+/; s/^-d/-/; s/\$/: $1/" | gp_relay differs "$gp_id"
}

gp_fix_account() {
  ! gp_missing_groups "$@" | sed 's/^/error: /' | grep . || return
  if ! getent passwd "$1" >/dev/null; then
    if getent group "$1" >/dev/null; then useradd -N -m "$1"; else useradd -m "$1"; fi || return
  fi
  # gp_test_group caches an account's groups, which are about to change.
  unset gp_member
  gp_membership_changes "$@" | while read -r gp_flag gp_group; do gpasswd "$gp_flag" "$1" "$gp_group" || exit; done
}
