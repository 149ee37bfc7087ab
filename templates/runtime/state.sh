# shellcheck shell=sh
# The host's package state, and the environment in which package managers run.

# Prints gp_pm_state's rows, and each line of the sets' records after "record SET". A set's tree says what it holds.
gp_state() {
  gp_pm_state
  set -- /var/lib/gpuprov/sets/*[!~]
  [ ! -f "$1" ] || awk '{ set = FILENAME; sub(/.*\//, "", set); print "record", set, $0 }
    $1 == "tree" { while ((getline row <($2 "/.gpuprov-unpacked")) > 0) print "record", set, "unpacked", row }' "$@"
}

gp_silence_debian_prompts() {
  export DEBIAN_FRONTEND=noninteractive NEEDRESTART_SUSPEND=1 APT_LISTCHANGES_FRONTEND=none UCF_FORCE_CONFFOLD=1
}

# gp_environment PROXY NO_PROXY. sudo drops the login's own proxy variables, so they are read anew.
gp_environment() {
  gp_silence_debian_prompts
  export LC_ALL=C PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin
  umask 022
  if [ -f /etc/environment ]; then
    while IFS='=' read -r gp_name gp_value; do
      gp_value=${gp_value#[\"\']}
      case ${gp_name#export } in http_proxy | https_proxy | no_proxy) export "${gp_name#export }=${gp_value%[\"\']}" ;; esac
    done </etc/environment
  fi
  # shellcheck disable=SC2034 # for the package manager's functions
  GP_PROXY=$1
  [ -z "$1" ] || export http_proxy="$1" https_proxy="$1"
  [ -z "$2" ] || export no_proxy="$2${no_proxy:+,$no_proxy}"
}
