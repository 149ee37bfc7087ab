# shellcheck shell=sh
# The task `group`.

# GROUP CREATE ACCOUNT. The account "@login" is whoever ran sudo, or the image's first user.
gp_test_group() {
  gp_account "$3"
  if [ -n "$gp_user" ]; then
    [ "$gp_user" = "${gp_member-}" ] || gp_member=$gp_user gp_groups=$(id -nG "$gp_user")
    case " $gp_groups " in *" $1 "*) return 0 ;; esac
  fi
  if getent group "$1" >/dev/null; then [ -z "$gp_user" ]; else [ "$2" = no ]; fi
}

gp_show_group() {
  gp_account "$3"
  [ -z "$gp_user" ] || getent passwd "$gp_user" >/dev/null || gp_say problem user-unknown "there is no account $3"
}

gp_fix_group() {
  gp_member=
  getent group "$1" || groupadd -r "$1" || return
  gp_account "$3"
  # gpasswd, unlike usermod, also takes accounts from a directory service.
  [ -z "$gp_user" ] || gpasswd -a "$gp_user" "$1"
}

gp_account() {
  gp_user=$1
  [ "$1" != @login ] || gp_user=${SUDO_USER:-$(getent passwd 1000 | cut -d : -f 1)}
}
