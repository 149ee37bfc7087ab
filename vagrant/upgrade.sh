# shellcheck shell=sh
# Upgrades a test machine as its administrator would, with the machine's own sources and settings.

upgrade_with_apt() {
  # apt exits 0 without an index, and an upgrade that is offered nothing proves nothing.
  # The retries are for a new machine's own daily update, which holds the lock on the indexes.
  for try in 1 2 3 4 5 6; do
    gp_clear_log
    if gp_retry_on_lock apt-get update && ! grep -q 'Failed to fetch' "$GP_LOG"; then break; fi
    if [ "$try" = 6 ] || ! grep -q 'Could not get lock' "$GP_LOG"; then
      gp_fail upgrade-failed 'apt-get update failed'
    fi
    sleep 20
  done
  gp_retry_on_lock apt-get -y -o Dpkg::Options::=--force-confold dist-upgrade ||
    gp_fail upgrade-failed 'apt-get dist-upgrade failed'
}

upgrade_with_dnf() {
  gp_retry_on_lock dnf -y --refresh --setopt='*.skip_if_unavailable=0' upgrade ||
    gp_fail upgrade-failed 'dnf upgrade failed'
}

upgrade_system() {
  set -e
  gp_open_scratch
  gp_with_keepalive "upgrade_with_$1"
}
