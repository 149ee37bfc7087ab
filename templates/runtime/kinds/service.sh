# shellcheck shell=sh
# systemd's units.

# UNIT START
gp_test_service() {
  gp_starts_at_boot "$1" && { [ "$2" = no ] || systemctl is-active --quiet "$1"; }
}

# A static unit has no [Install] section. It starts only if another unit asks for it.
gp_starts_at_boot() {
  gp_enabled=$(systemctl is-enabled "$1") || return
  [ "$gp_enabled" != static ] || systemctl show --property=WantedBy,RequiredBy,TriggeredBy "$1" | grep -q =.
}

gp_fix_service() {
  systemctl enable "$1" || return
  # This also keeps up a unit with StopWhenUnneeded, which systemd would stop as soon as it had started.
  gp_starts_at_boot "$1" || systemctl add-wants multi-user.target "$1" || return
  [ "$2" = no ] || gp_run_service start "$1"
}

# gp_run_service VERB UNIT. systemctl only says that a unit failed; the journal has the reason.
gp_run_service() {
  gp_since=$(date +%s)
  # systemctl does not wait to see whether a simple service survives.
  gp_said=$(systemctl "$1" "$2" 2>&1) && sleep 1 && ! systemctl is-failed --quiet "$2" && return
  gp_journal=$(journalctl --unit="$2" --since="@$gp_since" --output=cat | grep -Ev '^(Start|Stopp)(ing|ed) |Failed (to start|with result)' | tail -n 4)
  echo "error: $2 did not $1: $(printf %s "${gp_journal:-$gp_said}" | tr '\n' ' ')" >&2
  return 1
}
