# shellcheck shell=sh
# The package manager's side of the runtime, for dnf 4. The rehearsal is in dnf_rehearsal.py.

# Prints the same rows as on apt, and "cannot-pin" if the versionlock plugin is missing.
gp_pm_state() {
  gp_lock_list
  {
    rpm -qa --qf 'installed %{NAME} %|EPOCH?{%{EPOCH}:}:{}|%{VERSION}-%{RELEASE}\n' | sort
    [ -z "$gp_locking" ] || cat "$gp_list" 2>/dev/null
  } | awk '
    $1 == "installed" { sub(/^0:/, "", $3); if ($2 != "gpg-pubkey") print $0, 1; next }
    /^# (BEGIN|END) gpuprov/ { ours = $2 == "BEGIN" }
    /^[^#! \t]/ {
      name = $1
      sub(/^[0-9]+:/, "", name)
      if (match(name, /-([0-9]+:)?[^-:]*-[^-]*$/) || match(name, /-[0-9*][^-]*$/)) {
        version = substr(name, RSTART + 1)
        name = substr(name, 1, RSTART - 1)
        sub(/^0:/, "", version)
        sub(/\.\*$/, "", version)
      }
      print "held", name
      if (ours) print "pinned", name, version
    }'
  set -- /usr/lib/python3*/*-packages/dnf-plugins/versionlock.py
  [ -f "$1" ] || echo cannot-pin
}

gp_lock_list() {
  gp_list=$(sed -n 's/^locklist *= *//p' /etc/dnf/plugins/versionlock.conf 2>/dev/null) || :
  gp_locking=${gp_list:+yes}
  ! grep -Eqi '^enabled *= *(0|no|false|off)' /etc/dnf/plugins/versionlock.conf 2>/dev/null || gp_locking=
  gp_list=${gp_list:-/etc/dnf/plugins/versionlock.list}
}

# Frames "owner PACKAGE PATH". An rpm need not own the directories above its files.
gp_pm_owners() {
  rpm -qa --qf '[%{=NAME}\t%{DIRNAMES}\n]' | GP_PATHS=$(printf '%s\n' "$@") awk -F '\t' '
    BEGIN { count = split(ENVIRON["GP_PATHS"], path, "\n") }
    { for (i = 1; i <= count; i++) if (index($2, path[i] "/") == 1 && !seen[$1, i]++) print "@gp\towner\t" $1 "\t" path[i] }'
  for gp_path; do
    if [ -f "$gp_path" ] && gp_owners=$(rpm -qf --qf '%{NAME}\n' "$gp_path"); then
      for gp_name in $gp_owners; do gp_say owner "$gp_name" "$gp_path"; done
    fi
  done
}

# Prints PACKAGE:DIRECTORY for the directories that match an extended regular expression.
gp_pm_trees() {
  rpm -qa --qf '[%{=NAME}:%{DIRNAMES}\n]' | grep -oE "^[^:]*:($1)/" | sed 's,/$,,' | uniq
}

gp_pm_relations() {
  rpm -qa --qf '[provides %{=NAME} %{PROVIDENAME}\n][requires %{=NAME} %{REQUIRENAME}\n]'
}

# Prints "NAME VERSION ARCH<tab>KIND<tab>RELATION". Of its files, a package provides those that others ask for.
gp_pm_describe() {
  gp_name='%{=NAME} %{=EVR} %{=ARCH}'
  rpm -qa --qf "[$gp_name\tprovides\t%{PROVIDENEVRS}\n][$gp_name\trequires\t%{REQUIRENEVRS}\n][$gp_name\tconflicts\t%{CONFLICTNEVRS}\n][$gp_name\tfile\t%{FILENAMES}\n]" |
    sed '/^gpg-pubkey /d; /\t\(kernel\|ksym\)(/d; /\tfile\t/{/bin\//!d; s/\tfile\t/\tprovides\t/;}'
}

gp_pm_lock_holders() {
  gp_file_lock_holders '/\.rpm\.lock$'
  for gp_file in /var/lib/dnf/rpmdb_lock.pid /var/cache/dnf/*_lock.pid; do
    gp_pid=$(cat "$gp_file" 2>/dev/null) && [ -d "/proc/${gp_pid:-none}" ] || continue
    # After a power cut the number in the file may be an unrelated process's.
    # shellcheck disable=SC3013 # sh is bash here
    if grep -Eqsa 'dnf|yum|python|packagekit' "/proc/$gp_pid/cmdline" || [ ! "/proc/$gp_pid" -nt "$gp_file" ]; then
      gp_describe_process "$gp_pid"
    fi
  done
}

gp_pm_each_source() {
  gp_each_foreign "$1" /etc/yum.repos.d/*.repo
}

gp_pm_open() {
  :
}

# Under dnf's own interpreter: python3 may have been pointed at a newer one, which lacks dnf's modules.
gp_dnf() {
  printf %s "$GP_PY_DNF_REHEARSAL" | GP_TIMEOUT=$GP_TIMEOUT GP_PROXY=${GP_PROXY-} GP_SPARE=${GP_SPARE-} GP_RELAYED=${GP_RELAYED-} \
    $(sed 's/#!//;q' /usr/bin/dnf) -I -B - "$@"
}

gp_pm_fetch() {
  gp_dnf fetch "$@"
}

gp_dnf_step() {
  gp_clear_log
  rm -f failure problems
  if ! gp_dnf "$@" >&2; then
    read -r gp_code gp_message 2>/dev/null <failure || gp_code=solver-failed gp_message="dnf failed"
    gp_fail "$gp_code" "$gp_message"
  fi
  [ ! -f problems ] || while read -r gp_code gp_message; do gp_say problem "$gp_code" "$gp_message"; done <problems
}

# Frames "source ID OPTION VALUE" for the host's own repositories, and "login NETRC_LINE".
gp_pm_sources() {
  gp_dnf_step sources 2>>"$GP_LOG"
  cat listed
}

# The scratch root has a copy of the package database, without the packages that are to be purged.
gp_pm_index() {
  gp_database=$(rpm -E '%{_dbpath}')
  mkdir -p "root$gp_database" root/etc/dnf/modules.d
  cp -RL "$gp_database/." "root$gp_database"
  cp /etc/dnf/modules.d/*.module root/etc/dnf/modules.d 2>/dev/null || :
  cp -L /etc/os-release root/etc
  xargs -r rpm --dbpath "$PWD/root$gp_database" -e --justdb --nodeps --noscripts --notriggers --noplugins --allmatches <purge >&2
  gp_dnf_step index
}

gp_pm_solve() {
  for gp_file in plan files unpacking arriving wanted; do : >"$gp_file"; done
  gp_dnf_step solve
}

gp_pm_download() {
  gp_dnf_step download "$1"
}

gp_pm_prepare() {
  :
}

# Also fails if the log tells of a failed scriptlet, after most of which rpm exits 0.
gp_rpm_checked() {
  gp_before=$(wc -l <"$GP_LOG")
  gp_retry_on_lock "$@" && ! tail -n "+$((gp_before + 1))" "$GP_LOG" | grep -Eq '%(pre|post|posttrans)\(.*scriptlet failed|Error in (PREIN|POSTIN|POSTTRANS) scriptlet'
}

gp_rpm_erase() {
  gp_names=$(gp_pm_state | awk 'FILENAME != "-" { named[$1]; next } $1 == "installed" && $2 in named && !seen[$2]++ { print $2 }' "$1" -)
  shift
  # shellcheck disable=SC2086 # package names
  [ -z "$gp_names" ] || gp_retry_on_lock rpm -e --nodeps --allmatches "$@" $gp_names
}

gp_pm_files() {
  xargs -r rpm -ql
}

gp_pm_remove() {
  cat orders/remove orders/purge >leaving
  gp_rpm_erase leaving
}

# FILE. A package that was cut short is in the database, with its files or its script still to come.
gp_rpm_repair() {
  gp_build=$(rpm -qp --nosignature --qf '%{NAME}-%{VERSION}-%{RELEASE}' "$1") || return
  rpm -q --quiet "$gp_build" || return 0
  if grep -qxF "${gp_build%-*-*}" orders/new-members; then
    # It is forgotten, and arrives again. A reinstall runs the old copy's %preun last, which removes a DKMS module.
    gp_retry_on_lock rpm -e --justdb --nodeps --noscripts --notriggers "$gp_build"
  else
    # Several kernels are installed side by side, and -U would take the others off.
    case $gp_build in kernel-headers*) gp_how=-U ;; kernel*) gp_how=-i ;; *) gp_how=-U ;; esac
    gp_rpm_checked rpm "$gp_how" --replacepkgs --oldpackage --nodeps --nosignature "$1"
  fi
}

# gp_pm_install DIRECTORY RESUMED
gp_pm_install() {
  gp_files=$(sed "s|^|$1/|" files)
  [ -z "$2" ] || find /var/lib/dkms -mindepth 5 -maxdepth 5 -name module -newer phase >doubtful-builds 2>/dev/null || :
  for gp_file in ${2:+$gp_files}; do gp_rpm_repair "$gp_file" || return; done
  # shellcheck disable=SC2086 # rpm's file names hold no blanks
  gp_rpm_checked dnf -y --disablerepo='*' --disableplugin=versionlock --disableplugin=local --disableexcludes=all \
    --setopt=install_weak_deps=0 --setopt=localpkg_gpgcheck=0 --setopt=clean_requirements_on_remove=0 install $gp_files || return
  [ -z "$2" ] || gp_rebuild_modules <doubtful-builds
}

# FILE DIRECTORY. With a database of its own, since a minimal host has neither cpio nor tar.
gp_pm_unpack() {
  rpm --dbpath "$2/.rpm" -i --nodeps --noscripts --notriggers --noplugins --nosignature --badreloc --relocate "/=$2" "$1" &&
    rm -r "$2/.rpm"
}

# Reads /var/lib/dkms/MODULE/VERSION/KERNEL/ARCH/module. DKMS would keep a build that a power cut has zeroed.
gp_rebuild_modules() {
  while IFS=/ read -r _ _ _ _ gp_module gp_version gp_release gp_arch _; do
    rm -rf "/var/lib/dkms/$gp_module/$gp_version/$gp_release/${gp_arch:?}"
    dkms install --force -m "$gp_module" -v "$gp_version" -k "$gp_release" >&2 </dev/null || return
  done
}

# By version, since the old kernels have the same names.
gp_pm_remove_kernel() {
  gp_builds=$(rpm -qa --qf '%{NAME}-%{VERSION}-%{RELEASE}\n' | grep -xFf orders/kernel) || return 0
  # shellcheck disable=SC2086 # package names
  gp_retry_on_lock rpm -e --nodeps $gp_builds
}

gp_pm_recover() {
  gp_rpm_erase orders/new-members || gp_rpm_erase orders/new-members --noscripts
}

# gp_pm_pin SET RECORD. Drops the user's locks on packages that the change moved, which took --allow package-held.
gp_pm_pin() {
  gp_pm_state | awk 'FILENAME != "-" { if ($1 == "package") version[$2] = $3; next }
    $1 == "installed" && version[$2] == $3 "" { print $2 "-" ($3 ~ /:/ ? "" : "0:") $3 ".*" }' "$2" - >pinning
  gp_lock_list
  [ -s pinning ] || [ -f "$gp_list" ] || return 0
  [ -f "$gp_list" ] || gp_write "$gp_list" 644 </dev/null || return
  if [ -z "$gp_locking" ]; then
    gp_backup /etc/dnf/plugins/versionlock.conf
    printf '[main]\nenabled = 1\nlocklist = %s\n' "$gp_list" | gp_write /etc/dnf/plugins/versionlock.conf 644 || return
  fi
  awk -v set="$1" '
    FILENAME == "plan" { moved[$2]; next }
    FILENAME == "pinning" { ours = ours $0 "\n"; next }
    $2 == "BEGIN" && $3 == "gpuprov" { inside = $4 }
    { name = $1; sub(/^[0-9]+:/, "", name); sub(/-([0-9]+:)?[^-:]*-[^-]*$/, "", name) }
    inside != set && (inside != "" || !(name in moved))
    $2 == "END" && $3 == "gpuprov" { inside = "" }
    END { if (ours != "") printf "# BEGIN gpuprov %s\n%s# END gpuprov %s\n", set, ours, set }
  ' plan pinning "$gp_list" | gp_rewrite "$gp_list" || return
  [ ! -f "keys/$1.module" ] || [ "${2%/*}" != stage ] || gp_set_stream "keys/$1.module"
}

gp_set_stream() {
  gp_file=/etc/dnf/modules.d/$(sed -n 's/^name=//p' "$1").module
  gp_backup "$gp_file" && gp_write "$gp_file" 644 <"$1"
}

gp_pm_warnings() {
  gp_lock_list
  [ -n "$gp_locking" ] || ! grep -qs '^[^#]' "$gp_list" ||
    gp_say problem locks-enabled "pinning switches versionlock on, and with it the entries in $gp_list"
}

gp_pm_essential() {
  cat /etc/dnf/protected.d/*.conf 2>/dev/null
}

# Prints nothing: unlike apt, dnf goes on working when an installed package lacks a dependency.
gp_pm_broken() {
  :
}

gp_pm_install_key() {
  gp_write "$2" 644 <"keys/$1.asc" && gp_retry_on_lock rpm --import "$2"
}

# rpm knows a key by the end of its fingerprint. Another repository may still name the same key.
gp_pm_forget_key() {
  gp_print=$(gp_judge_key "$1" none) || :
  for gp_other in "${1%/*}"/gpuprov-*; do
    if [ "$gp_other" != "$1" ] && [ "$(cat "$gp_other")" = "$(cat "$1")" ]; then return; fi
  done
  gp_retry_on_lock rpm -e --allmatches "gpg-pubkey-$(printf %s "$gp_print" | tail -c 8)" || :
}
