# shellcheck shell=sh disable=SC2154 # gp_plan sets gp_id.
# Ansible's `service` and `systemd`, for which starting a unit does not enable it.

# UNIT MASKED ENABLED RUNNING, each yes, no, or empty for as it is. Prints systemctl's verbs for what differs.
gp_unit_verbs() {
  gp_enabled=$(systemctl is-enabled "$1" 2>/dev/null) || :
  case $2,$gp_enabled in yes,masked) ;; yes,*) echo mask ;; no,masked*) echo unmask ;; esac
  case $3,$gp_enabled in
  yes,enabled | yes,static | yes,generated) ;;
  yes,indirect) gp_also_units_are_enabled "$1" || echo enable ;;
  yes,*) echo enable ;;
  no,enabled) echo disable ;;
  esac
  [ -n "$4" ] || return 0
  case $4,$(systemctl is-active "$1") in
  yes,active | yes,activating | yes,reloading | no,inactive | no,failed) ;;
  yes,*) echo start ;;
  no,*) echo stop ;;
  esac
}

# A unit whose [Install] has only Also= stays "indirect" when it is enabled: the units that it names change.
gp_also_units_are_enabled() {
  gp_also=$(systemctl cat "$1" | sed -n 's/^Also *= *//p')
  [ -n "$gp_also" ] || return
  for gp_other in $gp_also; do systemctl is-enabled --quiet "$gp_other" || return; done
}

# Without this, a misspelt unit would pass for one that is stopped.
gp_unit_is_known() {
  [ "$2" = yes ] || [ "$(systemctl is-enabled "$1" 2>/dev/null)" = masked ] || systemctl cat "$1" >/dev/null 2>&1
}

gp_test_unit() {
  gp_unit_is_known "$@" && [ -z "$(gp_unit_verbs "$@")" ]
}

gp_show_unit() {
  gp_unit_is_known "$@" || gp_say lacks "$gp_id" "there is no unit $1"
  for gp_verb in $(gp_unit_verbs "$@"); do gp_say differs "$gp_id" "~ $gp_verb $1"; done
}

gp_fix_unit() {
  gp_unit_is_known "$@" || { echo "error: there is no unit $1" && return 1; }
  # A masked unit does not say whether it is enabled.
  [ "$(gp_unit_verbs "$1" "$2" '' '')" != unmask ] || systemctl unmask "$1" || return
  for gp_verb in $(gp_unit_verbs "$@"); do
    if [ "$gp_verb" = start ]; then gp_run_service start "$1"; else systemctl "$gp_verb" "$1"; fi || return
  done
}

# UNIT, or a glob of the loaded ones.
gp_test_daemon_reload() {
  gp_said=$(systemctl show --property=NeedDaemonReload "$1") || return
  case $gp_said in *=yes*) return 1 ;; esac
}

gp_fix_daemon_reload() {
  systemctl daemon-reload
}
