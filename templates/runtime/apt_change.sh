# shellcheck shell=sh
# Removes, installs and pins with dpkg and apt, in a change's directory.

gp_dpkg() {
  gp_retry_on_lock dpkg --force-confdef --force-confold "$@"
}

# dpkg refuses a bare name when a package is there for two architectures, as a desktop's drivers are.
gp_apt_qualify() {
  # shellcheck disable=SC2016 # dpkg's own variables
  { dpkg-query -W -f '${Package} ${Architecture}\n' && cat; } | awk -v native="$(dpkg --print-architecture)" '
    NF == 2 { if ($2 == native) suffix[$1] = ":" native; next }
    NF { print $1 suffix[$1] }'
}

gp_apt_select() {
  cat >named
  [ -s named ] || return 0
  gp_apt_qualify <named | sed "s/\$/ $1/" >selections
  gp_retry_on_lock sh -c 'dpkg --set-selections <selections'
}

gp_apt_unconfigured() {
  gp_pm_state | awk '$1 == "installed" && !$4 { print $2 }'
}

# apt would try to configure whatever is half-installed, and fail halfway through our change.
gp_pm_prepare() {
  if [ -z "$(gp_apt_unconfigured)$(ls /var/lib/dpkg/updates)" ]; then return; fi
  gp_dpkg --configure -a || :
  gp_stuck=$(gp_apt_unconfigured | awk 'FILENAME == "plan" { planned[$2]; next } !($1 in planned)' plan - | xargs)
  [ -z "$gp_stuck" ] || gp_fail packages-unconfigured "dpkg cannot configure $gp_stuck"
}

gp_apt_back_up_configuration() {
  # shellcheck disable=SC2016 # dpkg's own variable
  for gp_file in $(dpkg-query -W -f '${Conffiles}\n' "$@" 2>/dev/null | cut -d ' ' -f 2); do gp_backup "$gp_file" || return; done
}

gp_apt_remove() {
  [ -n "$2" ] || return 0
  gp_names=$(echo "$2" | gp_apt_qualify)
  # dpkg removes a directory such as /opt with the last package that lists it, even if the user made it a link.
  [ -f places ] || { find / /usr -maxdepth 1 -xtype d -printf '%p\t%l\n' >places && sync places; }
  # shellcheck disable=SC2086 # package names
  gp_apt_back_up_configuration $gp_names && gp_dpkg --force-depends --force-remove-reinstreq "$1" $gp_names
  gp_status=$?
  while IFS='	' read -r gp_path gp_target; do
    [ -e "$gp_path" ] || if [ -n "$gp_target" ]; then ln -sT "$gp_target" "$gp_path"; elif [ "$gp_path" = /opt ]; then mkdir /opt; fi
  done <places
  return "$gp_status"
}

gp_pm_files() {
  gp_apt_qualify | xargs -r dpkg-query -L
}

gp_pm_remove() {
  gp_apt_select install <orders/unhold &&
    gp_apt_remove --remove "$(cat orders/remove)" &&
    gp_apt_remove --purge "$(cat orders/purge)"
}

# gp_pm_install DIRECTORY RESUMED. With no sources, apt can install these files and nothing else.
gp_pm_install() {
  gp_files=$(sed "s|^|$1/|" files)
  if [ -n "$2" ]; then
    # apt refuses to work until dpkg's journal is replayed. An empty write does that, and configures no package.
    gp_dpkg --set-selections || :
    # What had been configured is done again too: dpkg does not sync the files that a package's script writes.
    for gp_name in $(gp_pm_state | awk '$1 == "install" { new[$2, $3] } $1 == "installed" && (!$4 || ($2, $3) in new) { print $2 }' plan -); do
      for gp_file in $gp_files; do
        case $gp_file in */"${gp_name%:*}"_*) gp_dpkg --unpack "$gp_file" || : ;; esac
      done
    done
    echo "== finishing the installation" >&2
  fi
  mkdir -p nothing "$1/partial"
  # apt gets our cache as its archive, because its own may hold another release's file of the same name and size.
  # dpkg is named because apt accepts the broken dependencies that a purge leaves only if one argument is a name.
  # dpkg stops at the first failure, since the next package may start the same failing module build again.
  # shellcheck disable=SC2086 # apt's file names hold no blanks
  gp_retry_on_lock apt-get -y --no-remove --allow-downgrades --allow-change-held-packages --no-install-recommends \
    -o Dir::Etc::sourcelist=/dev/null -o Dir::Etc::sourceparts="$PWD/nothing" -o APT::Default-Release= \
    -o Dir::Etc::preferences=/dev/null -o Dir::Etc::preferencesparts="$PWD/nothing" -o Dpkg::Use-Pty=0 -o DPkg::Path="$PATH" \
    -o Dir::Cache::pkgcache= -o Dir::Cache::srcpkgcache= -o APT::Get::AutomaticRemove=0 -o Dir::Cache::archives="$1" \
    -o Dpkg::Options::=--force-confdef -o Dpkg::Options::=--force-confold -o Dpkg::Options::=--abort-after=1 \
    install dpkg $gp_files || return
  # apt marks every file that it is given as manually installed, so the dependencies are marked automatic again.
  xargs -r apt-mark -o Dir::Etc::sourcelist=/dev/null -o Dir::Etc::sourceparts="$PWD/nothing" \
    -o Dir::Cache::pkgcache= -o Dir::Cache::srcpkgcache= auto <orders/automatic >&2 || :
}

# FILE DIRECTORY
gp_pm_unpack() {
  dpkg-deb -x "$1" "$2"
}

gp_pm_remove_kernel() {
  gp_apt_remove --purge "$(cat orders/kernel)"
}

gp_pm_recover() {
  gp_apt_remove --purge "$(cat orders/new-members)" || :
  gp_dpkg --configure -a || gp_apt_remove --purge "$(gp_apt_unconfigured |
    awk '$1 == "installed" { before[$2] } $1 == "install" && !($2 in before) { new[$2] } NF == 1 && $1 in new' state plan -)"
  # Holds that the change lifted come back on the packages that are still there.
  gp_pm_state | awk 'FILENAME == "state" { if ($1 == "held") held[$2]; next } $1 == "installed" && $2 in held { print $2 }' state - |
    gp_apt_select hold
}

# gp_pm_pin SET RECORD. The pin outranks every repository; the hold also stops a removal, and a rebuild
# that another release's repository offers under the same version.
gp_pm_pin() {
  gp_pm_state | awk 'FILENAME != "-" { if ($1 == "package") version[$2] = $3; next }
    $1 == "installed" && version[$2] == $3 "" { print $2, $3 }' "$2" - >pinning
  gp_file=/etc/apt/preferences.d/gpuprov-$1.pref
  # Holds come off the set's former members, unless the user had set them or another set takes the package.
  cat pinning "/var/lib/gpuprov/sets/$1" 2>/dev/null | awk 'NF == 2 { stays[$1] } $1 == "package" && $4 != "held" && !($2 in stays) { print $2 }' >released
  cat stage/* released 2>/dev/null | awk '$1 == "package" { taken[$2] } NF == 1 && !($1 in taken)' | gp_apt_select install || return
  if [ -s pinning ]; then
    awk '{ print "Package: " $1 "\nPin: version " $2 "\nPin-Priority: 1001\n" }' pinning | gp_write "$gp_file" 644 &&
      cut -d ' ' -f 1 pinning | gp_apt_select hold
  else
    rm -f "$gp_file"
  fi
}

gp_pm_warnings() {
  :
}

gp_pm_essential() {
  # shellcheck disable=SC2016 # dpkg's own variables
  dpkg-query -W -f '${Package} ${Essential}${Protected}\n' | sed -n 's/ .*yes.*//p'
}

gp_pm_broken() {
  apt-get -o Dir::Cache::pkgcache= -o Dir::Cache::srcpkgcache= check 2>&1 | awk '$2 == ":" { print $1 }'
}

gp_pm_install_key() {
  gp_write "$2" 644 <"keys/$1.gpg"
}

gp_pm_forget_key() {
  :
}
