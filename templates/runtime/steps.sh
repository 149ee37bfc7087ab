# shellcheck shell=sh
# Each kind of step has gp_test_KIND and gp_fix_KIND, which take the same arguments.

# gp_plan ID KIND ARGUMENT...
gp_plan() {
  gp_id=$1 gp_kind=$2
  shift 2
  if "gp_test_$gp_kind" "$@" >/dev/null 2>&1; then
    gp_say step "$gp_id" ok
  else
    gp_say step "$gp_id" pending
    if command -v "gp_show_$gp_kind" >/dev/null; then "gp_show_$gp_kind" "$@" 2>/dev/null || :; fi
  fi
}

# gp_apply ID TITLE HANDLERS FAILURE_CODE KIND ARGUMENT...
gp_apply() {
  gp_id=$1 gp_title=$2 gp_handlers=$3 gp_code=$4 gp_kind=$5
  shift 5
  if "gp_test_$gp_kind" "$@" >&2; then return; fi
  gp_say doing "$gp_title"
  echo "== $gp_title" >&2
  gp_notify "$gp_handlers"
  "gp_fix_$gp_kind" "$@" >&2 || gp_fail "$gp_code" "$gp_title: failed"
  "gp_test_$gp_kind" "$@" >&2 || gp_fail "$gp_code" "$gp_title: still not so after the fix"
  gp_say changed "$gp_id"
}

# A notice is a file, written before the change, so that it outlives a failure or a power cut.
gp_notify() {
  for gp_handler in $1; do
    mkdir -p /var/lib/gpuprov/notified
    : >"/var/lib/gpuprov/notified/$gp_handler"
  done
}

# NAME SCRIPT
gp_test_handler() {
  [ ! -e "/var/lib/gpuprov/notified/$1" ]
}

gp_fix_handler() {
  gp_shell "$2" && rm "/var/lib/gpuprov/notified/$1"
}

# The script goes on standard input, because it may hold secrets. gp_use_compiler's MAKEFLAGS are for DKMS alone.
gp_shell() {
  printf '{\n%s\n} </dev/null\n' "$1" | MAKEFLAGS='' sh -e
}

# TEST SCRIPT
gp_test_command() {
  gp_shell "$1"
}

gp_fix_command() {
  gp_shell "$2"
}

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
