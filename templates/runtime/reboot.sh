# shellcheck shell=sh

# Detached and a moment later, so that the answer reaches the controller.
gp_reboot() {
  gp_await_package_lock
  gp_close_scratch
  sync
  setsid sh -c 'sleep 1; systemctl reboot || reboot' </dev/null >/dev/null 2>&1 &
}

# sshd answers before the driver's services have started.
gp_report_booting() {
  case $(systemctl is-system-running 2>/dev/null) in initializing | starting) gp_say booting ;; esac
}

# gp_reload_modules UNLESS_GLOB SERVICES WANTED_SERVICES MODULE... The controller's next probe tells what came of it.
gp_reload_modules() {
  for gp_path in $1; do [ ! -e "$gp_path" ] || return 0; done
  gp_stopped=$3 gp_unloaded=
  for gp_unit in $2; do
    if systemctl is-active --quiet "$gp_unit"; then systemctl stop "$gp_unit" && gp_stopped="$gp_stopped $gp_unit"; fi
  done
  shift 3
  for gp_module; do
    [ -d "/sys/module/$gp_module" ] || continue
    rmmod "$gp_module" || break
    gp_unloaded="$gp_module $gp_unloaded"
  done
  for gp_module in $gp_unloaded; do modprobe "$gp_module"; done
  for gp_unit in $gp_stopped; do systemctl start "$gp_unit"; done
  return 0
}
