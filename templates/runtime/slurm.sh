# shellcheck shell=sh
# Slurm's commands, and its jobs as a node sees them.

# gp_slurm PROGRAM ARGUMENT... Sites put Slurm on the PATH of a login, which sudo drops.
gp_slurm() {
  # shellcheck disable=SC2016 # for the login shell
  command -v "$1" >/dev/null || PATH=$PATH:$(sh -lc 'printf "\n%s" "$PATH"' 2>/dev/null | tail -n 1)
  LC_ALL=C "$@"
}

# Login hosts often have slurmd installed too, but do not start it.
gp_report_slurm_node() {
  gp_say hostname "$(uname -n)"
  if grep -qsx slurmd /proc/[0-9]*/comm || systemctl is-enabled --quiet slurmd 2>/dev/null; then gp_say slurmd; fi
}

# Each step of a job has a slurmstepd that is named after it, which shows it even with the controller down.
gp_report_slurm_jobs() {
  # shellcheck disable=SC2013 # paths in /proc
  for gp_file in $(grep -lx slurmstepd /proc/[0-9]*/comm); do
    tr '\0' '\n' <"${gp_file%comm}cmdline" | sed -n 's/^slurmstepd: \[\([0-9][0-9]*\).*/\1/p' | gp_relay slurm-job
  done 2>/dev/null
}

# A node that a job only holds, as between two sruns, has no slurmstepd. Only Slurm knows of that job.
gp_report_slurm_allocations() {
  grep -qsx slurmd /proc/[0-9]*/comm || return 0
  gp_host=$(uname -n)
  gp_node=$(gp_slurm scontrol show aliases "${gp_host%%.*}" 2>/dev/null | tr ' ' ,)
  if gp_jobs=$(gp_slurm squeue --all --noheader --nodelist="${gp_node:-${gp_host%%.*}}" --format=%A 2>&1); then
    printf '%s\n' "$gp_jobs" | grep -x '[0-9][0-9]*' | gp_relay slurm-job
  else
    gp_say slurm-silent "$(printf '%s\n' "$gp_jobs" | tail -n 1)"
  fi
}
