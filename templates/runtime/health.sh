# shellcheck shell=sh
# Readings of the GPUs' health. The controller chooses the commands, and judges what they print.

# gp_report_output KEY COMMAND... A GPU that hangs must not hang the run.
gp_report_output() {
  gp_key=$1
  shift
  gp_text=$(timeout -k 5 60 "$@" 2>/dev/null </dev/null)
  case $? in 124 | 137) gp_say hung "$1" ;; esac
  printf '%s\n' "$gp_text" | gp_relay output "$gp_key"
}

# gp_report_kernel_log KEY PATTERN. The journal still has what the kernel's buffer has dropped since the boot.
gp_report_kernel_log() {
  { timeout 20 journalctl --dmesg --output=cat; dmesg; } 2>/dev/null | grep -Eo "$2" | sort -u | gp_relay output "$1"
}
