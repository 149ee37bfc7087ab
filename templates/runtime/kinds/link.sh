# shellcheck shell=sh disable=SC2154 # gp_plan sets gp_id.
# The task `link`.

# PATH TARGET. A link that is one of the alternatives must be set by hand, or the next package moves it.
gp_test_link() {
  # shellcheck disable=SC3013 # every sh has -ef
  [ -h "$1" ] && { [ "$1" -ef "$2" ] || [ "$(readlink "$1")" = "$2" ]; } || return
  gp_alternative "$1" || return 0
  read -r gp_line <"$gp_choices" && [ "$gp_line" = manual ]
}

gp_show_link() {
  # shellcheck disable=SC3013 # every sh has -ef
  if [ -h "$1" ] && [ "$1" -ef "$2" ]; then
    gp_say old "$gp_id" "$1" "$2"
  elif [ -h "$1" ]; then
    gp_say old "$gp_id" "$1" "$(readlink -f "$1")"
  elif [ -e "$1" ]; then
    gp_say aside "$gp_id"
    gp_pm_owners "$1"
  fi
}

gp_fix_link() {
  if gp_alternative "$1" && update-alternatives --set "${gp_choices##*/}" "$2"; then return; fi
  if [ -e "$1" ] && [ ! -h "$1" ]; then
    [ -z "$(gp_pm_owners "$1")" ] || { echo "error: $1 belongs to a package, and is not moved aside" && return 1; }
    mv -T --backup=numbered "$1" "$1.before-gpuprov" || return
  fi
  mkdir -p "${1%/*}/" && ln -sfn "$2" "$1"
}

gp_alternative() {
  gp_choices=$(readlink "$1")
  case $gp_choices in /etc/alternatives/*) ;; *) return 1 ;; esac
  for gp_choices in "/var/lib/dpkg/alternatives/${gp_choices##*/}" "/var/lib/alternatives/${gp_choices##*/}"; do
    if [ -f "$gp_choices" ]; then return; fi
  done
  return 1
}

# PATH. Passes unless that is a dangling link.
gp_test_unlink() {
  [ -e "$1" ] || [ ! -h "$1" ]
}

gp_fix_unlink() {
  rm -f "$1"
}
