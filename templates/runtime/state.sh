# shellcheck shell=sh
# The package rules of a request, and the host's state to hold them against.

gp_rule() {
  GP_RULES="${GP_RULES-}$*
"
}

# gp_repository NAME URL KEY_URL FINGERPRINTS REQUIRED EXCLUDE SUITE
gp_repository() {
  GP_REPOSITORIES="${GP_REPOSITORIES-}$*
"
}

gp_state() {
  set -- /var/lib/gpuprov/sets/*[!~]
  [ -f "$1" ] || shift
  gp_pm_state "$@"
}

gp_rules() {
  read -r gp_kernel </proc/sys/kernel/osrelease
  read -r gp_boot </proc/sys/kernel/random/boot_id
  printf 'kernel %s\nboot %s\n%s' "${gp_kernel%."${GP_ARCH-}"}" "$gp_boot" "${GP_RULES-}"
  gp_pm_rules
}

# gp_package_faults STATE_FUNCTION prints what is unmet or has drifted. It contacts no repository.
gp_package_faults() {
  { gp_rules && "$1"; } | awk -v quiet=1 "$GP_AWK_TABLES$GP_AWK_UNMET$GP_AWK_RECORDS" || echo unmet state
}

gp_probed_state() {
  printf '%s\n' "${GP_PROBED:?}"
}

# The faults are the bare lines after the frame.
gp_plan_packages() {
  gp_say packages
  gp_package_faults gp_probed_state 2>/dev/null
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
