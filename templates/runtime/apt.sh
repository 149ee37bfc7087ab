# shellcheck shell=sh
# What apt and dpkg know of the host. The apt_*.sh files work with apt 1.6 and later.

# Prints "installed NAME VERSION CONFIGURED", "held NAME", and "pinned NAME VERSION" for gpuprov's pins.
gp_pm_state() {
  set -- /etc/apt/preferences.d/gpuprov-*.pref
  [ -f "$1" ] || shift
  # shellcheck disable=SC2016 # dpkg's own variables
  dpkg-query -W -f '${Status} ${binary:Package} ${Version}\n' | awk '
    $1 == "Package:" { name = $2 }
    $1 == "Pin:" { version = $3 }
    $1 == "Pin-Priority:" && $2 > 1000 { print "pinned", name, version }
    $1 ~ /^[a-z]*$/ && NF == 5 && $3 !~ /^(not-installed|config-files)$/ {
      sub(/:(amd64|arm64|ppc64el)$/, "", $4)
      print "installed", $4, $5, ($2 == "ok" && $3 ~ /^(installed|triggers)/)
      if ($1 == "hold") print "held", $4
    }' - "$@"
}

# Frames "owner PACKAGE PATH". dpkg lists every directory above a package's files too.
gp_pm_owners() {
  for gp_path; do
    shift
    set -- "$@" -e "$gp_path" -e "${gp_path#/usr}"
  done
  IFS='
'
  # shellcheck disable=SC2013 # IFS is a line break
  for gp_line in $(cd /var/lib/dpkg/info && exec grep -HxF "$@" -- *.list); do
    gp_name=${gp_line%%.list:/*}
    gp_say owner "${gp_name%:*}" "${gp_line#"$gp_name".list:}"
  done
  unset IFS
}

# Prints PACKAGE:DIRECTORY for the directories that match an extended regular expression.
gp_pm_trees() {
  cd /var/lib/dpkg/info && grep -HxE -e "$1" -- *.list | sed 's/\.list:/:/'
}

# Prints "provides PACKAGE CAPABILITY" and "requires PACKAGE CAPABILITY".
gp_pm_relations() {
  # shellcheck disable=SC2016 # dpkg's own variables
  dpkg-query -W -f '${db:Status-Status};${Package};${Package},${Provides};${Depends},${Pre-Depends}\n' | awk -F ';' '
    $1 !~ /^(not-installed|config-files)$/ {
      gsub(/\([^)]*\)|:any| /, "")
      for (i = split($3, name, ","); i > 0; i--) if (name[i] != "") print "provides", $2, name[i]
      for (i = split($4, name, /[,|]/); i > 0; i--) if (name[i] != "") print "requires", $2, name[i]
    }'
}

gp_pm_lock_holders() {
  gp_file_lock_holders '^/var/(lib/dpkg/lock|cache/apt/archives/lock)'
}

gp_pm_each_source() {
  gp_each_foreign "$1" /etc/apt/sources.list /etc/apt/sources.list.d/*.list /etc/apt/sources.list.d/*.sources
}

# Prints the relations of the installed packages, as an index has them.
gp_pm_describe() {
  # shellcheck disable=SC2016 # dpkg's own variables
  dpkg-query -W -f 'Package: ${Package}\nStatus: ${db:Status-Status}\nVersion: ${Version}\nArchitecture: ${Architecture}
Multi-Arch: ${Multi-Arch}\nProvides: ${Provides}\nDepends: ${Pre-Depends}, ${Depends}\nBreaks: ${Breaks}, ${Conflicts}\n\n'
}
