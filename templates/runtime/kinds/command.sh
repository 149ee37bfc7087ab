# shellcheck shell=sh
# The task `command`, and handlers.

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
