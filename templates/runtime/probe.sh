# shellcheck shell=sh
# Reads a host's facts and changes nothing. Built-ins do most of it: this runs on every host, every time.

gp_probe_files() {
  for gp_file; do
    [ -f "$gp_file" ] || continue
    gp_say file "$gp_file"
    gp_count=0
    while { IFS= read -r gp_line || [ -n "$gp_line" ]; } && [ "$gp_count" -lt 400 ]; do
      gp_say line "$gp_line"
      gp_count=$((gp_count + 1))
    done <"$gp_file"
  done
}

gp_in_container() {
  [ -e /.dockerenv ] || [ -e /run/.containerenv ] || [ -s /run/systemd/container ] || {
    # read drops the NULs between the variables, so only grep can be sure.
    read -r gp_line </proc/1/environ || case $gp_line in *container=*) ;; *) return 1 ;; esac
    grep -qz '^container=' /proc/1/environ
  }
}

gp_probe_system() {
  [ -f /etc/os-release ] || gp_probe_files /usr/lib/os-release
  gp_probe_files /etc/os-release /proc/version /proc/cmdline /proc/sys/kernel/osrelease \
    /proc/sys/kernel/random/boot_id /var/lib/gpuprov/first-boot.result /var/lib/gpuprov/kernel-holds
  # /proc saves a process where both kernel and programs are x86_64. Under an emulator only uname is right.
  read -r gp_arch </proc/sys/kernel/arch && [ "$gp_arch" = x86_64 ] && [ -e /lib64/ld-linux-x86-64.so.2 ] || gp_arch=$(uname -m)
  gp_say arch "$gp_arch"
  if gp_in_container; then gp_say container; fi
  # One glob covers both python3.N and gcc-N, because each glob reads the whole directory.
  for gp_file in /usr/bin/[pg][yc][tc]* /usr/local/bin/[pg][yc][tc]*; do
    gp_name=${gp_file##*/}
    case $gp_name in python3.*[0-9] | gcc-[0-9]*) [ -x "$gp_file" ] || continue ;; *) continue ;; esac
    gp_say program "$gp_name"
    # shellcheck disable=SC3013 # every sh has -ef
    [ ! "$gp_file" -ef "/usr/bin/${gp_name%[.-]*}" ] || gp_say default "/usr/bin/${gp_name%[.-]*}" "$gp_name"
  done
  if gp_is_pending; then
    if flock -n -s "$GP_CHANGE" true; then gp_say change unfinished; else gp_say change running; fi
  elif [ -f /var/lib/gpuprov/restore.yml ]; then
    gp_say change-failed
  fi
  [ ! -f /var/lib/gpuprov/returning.yml ] || gp_say returning
}

# gp_probe_secure_boot CERTIFICATE, which is the request's own in base64, or empty.
gp_probe_secure_boot() {
  gp_own=$1
  set -- /sys/firmware/efi/efivars/SecureBoot-*
  if [ -f "$1" ]; then
    case $(od -An -tu1 "$1") in *" 1") ;; *) return ;; esac
    # After mokutil --disable-validation the kernel treats Secure Boot as off.
    case $(od -An -tu1 /sys/firmware/efi/efivars/MokSBStateRT-* 2>/dev/null) in *" 1") return ;; esac
  else
    [ -d /sys/firmware/efi ] && command -v mokutil >/dev/null || return 0
    case $(mokutil --sb-state) in *"in shim"*) return ;; *"SecureBoot enabled"*) ;; *) return ;; esac
  fi
  gp_say secure-boot
  gp_file=$(cat /etc/dkms/framework.conf /etc/dkms/framework.conf.d/*.conf | tr -d "\"'" | sed -n 's/^ *mok_certificate=\([^ #]*\).*/\1/p' | tail -n 1)
  for gp_file in ${gp_file:-/var/lib/shim-signed/mok/MOK.der /var/lib/dkms/mok.pub}; do
    [ -f "$gp_file" ] && [ "${gp_own:-$(base64 -w 0 "$gp_file")}" = "$(base64 -w 0 "$gp_file")" ] || continue
    # Where the key of a default pair is gone, DKMS makes a new pair.
    case $gp_file in */mok/MOK.der) [ -f "${gp_file%der}priv" ] ;; */dkms/mok.pub) [ -f "${gp_file%pub}key" ] ;; esac || continue
    gp_say module-certificate "$gp_file"
    [ -n "$gp_own" ] || gp_probe_certificate "$gp_file"
  done
  [ -z "$gp_own" ] || { gp_file=$(mktemp) && printf %s "$gp_own" | base64 -d >"$gp_file" && gp_probe_certificate "$gp_file"; rm -f "$gp_file"; }
}

# FILE. The firmware's own lists hold whole certificates, and can be read where mokutil is not installed.
gp_probe_certificate() {
  gp_bytes=$(od -An -v -tx1 "$1" | tr -d ' \n')
  if [ -n "$gp_bytes" ] && cat /sys/firmware/efi/mok-variables/MokListRT /sys/firmware/efi/efivars/MokListRT-* /sys/firmware/efi/efivars/db-* |
    od -An -v -tx1 | tr -d ' \n' | grep -qF "$gp_bytes"; then
    gp_say module-key
    return
  fi
  # Before 0.5, mokutil reports a key as enrolled while its enrolment is still pending.
  ! mokutil --list-new 2>/dev/null | tr -d : | grep -q "$(sha1sum <"$1" | cut -c -40)" || return 0
  # Its exit status has meant both things, so the words decide.
  case $(mokutil --test-key "$1" 2>&1) in *"already enrolled"* | *"already in db"* | *"already in the built-in"*) gp_say module-key ;; esac
}

# gp_probe_pci VPD_TEXT
gp_probe_pci() {
  for gp_slot in /sys/bus/pci/devices/*; do
    read -r gp_class <"$gp_slot/class" || [ -n "$gp_class" ] || continue
    case $gp_class in
    0x03* | 0x12* | 0x0680*) ;;
    0x0207*) { [ -n "$1" ] && grep -qaF -e "$1" "$gp_slot/vpd"; } || continue ;;
    *) continue ;;
    esac
    read -r gp_vendor <"$gp_slot/vendor"
    read -r gp_device <"$gp_slot/device"
    gp_say pci "${gp_slot##*/}" "$gp_vendor" "$gp_device" "$gp_class"
    if cd -P "$gp_slot/driver"; then gp_say pci-driver "${gp_slot##*/}" "${PWD##*/}" && cd /; fi
  done
}

# Arguments: module names. A removed kernel leaves its directory behind, but not its image.
gp_probe_kernels() {
  read -r gp_running </proc/sys/kernel/osrelease
  for gp_tree in /lib/modules/*; do
    gp_release=${gp_tree##*/}
    [ "$gp_release" = "$gp_running" ] || [ -e "/boot/vmlinuz-$gp_release" ] || [ -d "$gp_tree/kernel" ] || continue
    gp_say kernel "$gp_release"
    [ ! -e "$gp_tree/build" ] || gp_say headers "$gp_release"
    [ "$gp_release" = "$gp_running" ] || grep -m 1 ^CONFIG_CC_VERSION_TEXT "/boot/config-$gp_release" | gp_relay compiler "$gp_release"
    for gp_module; do gp_built_modules "$gp_release" "$gp_module"; done
  done
  for gp_module; do
    [ -d "/sys/module/$gp_module" ] || { gp_probe_new_module "$gp_module" && continue; }
    gp_version=
    read -r gp_version <"/sys/module/$gp_module/version"
    gp_say module "$gp_module" "$gp_version"
  done
  for gp_file in /var/lib/dkms/*/*/source; do
    [ ! -h "$gp_file" ] || [ -e "$gp_file" ] || gp_say dkms-orphan "${gp_file%/source}"
  done
}

gp_probe_grub() {
  for gp_tree in /boot/grub /boot/grub2; do
    [ -f "$gp_tree/grub.cfg" ] || continue
    grep -ahE '^[[:space:]]*(set default=|menuentry |submenu |linux(16|efi)?[[:space:]]|blscfg$)|^}|^(saved|next)_entry=' \
      "$gp_tree/grub.cfg" "$gp_tree/grubenv" | gp_relay grub
  done
}

# NAME. Frames it if the running kernel got that module after the boot, and so has not tried to load it.
gp_probe_new_module() {
  gp_module_files "$gp_running" "$1"
  [ -n "$gp_files" ] || return 0
  # Field 22 of PID 1's stat is its start, in hundredths of a second since the kernel's.
  gp_booted=$(date +%s.%N | awk 'NR == 1 { now = $1 } NR == 2 { up = $1 }
    NR == 3 { sub(/.*\) /, ""); printf "%.2f", now - up + $20 / 100 }' - /proc/uptime /proc/1/stat)
  # shellcheck disable=SC2086 # no blanks
  [ -z "$(find $gp_files -newerct "@$gp_booted")" ] || gp_say new-module "$1"
}

# gp_probe_modprobe PATTERN frames FILE:LINE:TEXT for the settings that keep such a module from loading.
gp_probe_modprobe() {
  grep -HnE "^[[:space:]]*(blacklist +($1)|alias +($1) +off|install +($1) +[/a-z]*(false|true))[[:space:]]*(#|\$)" \
    /etc/modprobe.d/*.conf /run/modprobe.d/*.conf /lib/modprobe.d/*.conf |
    while IFS= read -r gp_line; do gp_say modprobe "$gp_line"; done
}

# gp_probe_paths SONAME_PREFIXES PATH...
gp_probe_paths() {
  gp_prefixes=$1
  shift
  for gp_path; do
    shift
    [ -e "$gp_path" ] || [ -h "$gp_path" ] || continue
    set -- "$@" "$gp_path"
    gp_say path "$gp_path"
    [ -h "$gp_path" ] || continue
    if cd -P "$gp_path"; then gp_say link "$gp_path" "$PWD" && cd /; else gp_say link "$gp_path" "$(readlink -m "$gp_path")"; fi
  done
  gp_probe_libraries "$gp_prefixes"
  for gp_library in $gp_libraries; do
    gp_path=$(readlink -f "${gp_library#*=}")
    set -- "$@" "$gp_path"
    gp_say library "${gp_library%%=*}" "$gp_path"
  done
  [ $# = 0 ] || gp_pm_owners "$@"
}

# gp_probe_deleted PATTERN frames the packages that list such a directory, where it is gone.
gp_probe_deleted() {
  for gp_line in $(gp_pm_trees "$1"); do
    [ -e "/${gp_line#*:/}" ] || gp_say deleted "${gp_line%%:*}" "/${gp_line#*:/}"
  done
}

# Sets gp_libraries to SONAME=PATH for the 64-bit libraries in the loader's cache that have these prefixes.
gp_probe_libraries() {
  gp_libraries='' gp_listing=${1:+$(ldconfig -p)}
  for gp_prefix in $1; do
    case $gp_listing in *"	$gp_prefix"*) ;; *) continue ;; esac
    gp_libraries=$(printf '%s\n' "$gp_listing" | awk -v prefixes="$1" '
      BEGIN { count = split(prefixes, prefix, " ") }
      $2 ~ /64/ { for (i = 1; i <= count; i++) if (index($1, prefix[i]) == 1) { print $1 "=" $NF; next } }')
    return
  done
}

gp_probe_devices() {
  stat -c '@gp	device	%n	%G' "$@"
}

# gp_probe_logs KERNEL_PATTERN PACKAGE_PATTERN
gp_probe_logs() {
  gp_file=/var/log/apt/history.log
  [ -n "$2" ] && [ -s "$gp_file" ] || gp_file=/dev/null
  dmesg | GP_KERNEL=${1:-^$} GP_PACKAGE=$2 awk '
    FILENAME !~ /history/ { if ($0 ~ ENVIRON["GP_KERNEL"] && n++ < 100) print "@gp\tkernel-log\t" $0; next }
    /^Start-Date:/ { date = $2 " " $3; command = "unattended-upgrades" }
    /^Commandline:/ { command = substr($0, 14, 120) }
    /^(Upgrade|Downgrade):/ && $0 ~ ENVIRON["GP_PACKAGE"] { print "@gp\tpackage-log\t" date " " command }
  ' - "$gp_file"
}

gp_probe_venv() {
  for gp_tree in "$1"/lib/python3*; do
    [ ! -d "$gp_tree" ] || gp_say venv-python "${gp_tree##*/python}"
  done
  gp_distributions "$1" | gp_relay distribution
}

# The rows follow the frame bare, which saves a process.
gp_probe_packages() {
  gp_say state
  gp_state
}

gp_report_file() {
  [ ! -f "$1" ] || gp_relay line <"$1"
}
