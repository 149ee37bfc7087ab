# shellcheck shell=sh
# Kernel modules that DKMS builds.

# NAME ALIAS... A DKMS package installs without an error even if DKMS skipped a kernel, so the files are checked.
gp_test_module() {
  for gp_release in $(gp_boot_kernels); do
    gp_has_module "$gp_release" "$@" || { echo "error: no $1 module is built for $gp_release" && return 1; }
    for gp_module; do
      ! gp_damaged_build "$gp_release" "$gp_module" || { echo "error: $gp_name.ko is missing for $gp_release" && return 1; }
    done
  done
}

gp_fix_module() {
  for gp_release in $(gp_boot_kernels); do
    for gp_module; do
      gp_damaged_build "$gp_release" "$gp_module" || continue
      # DKMS goes by its own records, and without --force says that all is installed.
      gp_version=$(readlink "$gp_build")
      # A power cut may have emptied DKMS's own copy too, and then the module is built again.
      for gp_object in "$gp_build/module/$gp_name".ko*; do [ -s "$gp_object" ] || rm -rf "${gp_build%/*}/${gp_version:?}"; done
      dkms install --force -m "$(basename "${gp_build%/*}")" -v "${gp_version%%/*}" -k "$gp_release" || return
    done
    # autoinstall also fails if an unrelated module does not build, so its status is ignored and the test decides.
    gp_has_module "$gp_release" "$@" || { gp_add_sources "$@" && dkms autoinstall -k "$gp_release"; } || :
  done
}

# NAME... After `dkms remove`, DKMS has forgotten a source that its package still provides.
gp_add_sources() (
  for gp_module; do
    for gp_name in "$gp_module" "$gp_module-open" "$gp_module-srv"; do
      for gp_source in /usr/src/"$gp_name"-[0-9]*; do
        gp_version=${gp_source#/usr/src/"$gp_name"-}
        [ -f "$gp_source/dkms.conf" ] && [ ! -d "/var/lib/dkms/$gp_name/$gp_version" ] || continue
        [ -z "$(gp_pm_owners "$gp_source")" ] || dkms add -m "$gp_name" -v "$gp_version"
      done
    done
  done
)

# gp_has_module KERNEL NAME...: whether one of these is built.
gp_has_module() (
  gp_release=$1
  shift
  for gp_module; do [ -z "$(gp_built_modules "$gp_release" "$gp_module")" ] || exit 0; done
  exit 1
)

# gp_damaged_build KERNEL NAME: whether DKMS has installed NAME, and a file of that build is gone.
# Sets gp_build to the build's directory, and gp_name to the missing module.
gp_damaged_build() {
  for gp_build in /var/lib/dkms/*/kernel-"$1"-*; do
    for gp_object in "$gp_build/module/$2".ko*; do [ -e "$gp_object" ] || continue 2; done
    for gp_object in "$gp_build"/module/*.ko*; do
      gp_name=${gp_object##*/} && gp_name=${gp_name%.ko*}
      [ -z "$(gp_built_modules "$1" "$gp_name")" ] || continue
      # DKMS leaves out a helper module of which the kernel has a build that is as new.
      [ "$gp_name" != "$2" ] && grep -qs "^kernel/[^:]*/$gp_name\.ko" "/lib/modules/$1/modules.dep" || return 0
    done
  done
  return 1
}

# The running kernel; and the newest and the boot loader's, if they have headers.
gp_boot_kernels() {
  cat /proc/sys/kernel/osrelease
  # A tilde sorts first, so a suffix such as -amd64 or .el9 only breaks ties, as in core/versions.py.
  gp_newest=$(printf '%s\n' /boot/vmlinuz-[0-9]*.* | sed 's/[-.][a-z]/~&/' | sort -V | tail -n 1 | tr -d '~')
  [ ! -e "/lib/modules/${gp_newest#*-}/build" ] || echo "${gp_newest#*-}"
  [ -z "${GP_BOOT_KERNEL-}" ] || [ ! -e "/lib/modules/$GP_BOOT_KERNEL/build" ] || echo "$GP_BOOT_KERNEL"
}

# gp_module_files KERNEL NAME sets gp_files. These are the places of DKMS, precompiled packages and vendors' installers.
gp_module_files() {
  gp_files=
  for gp_place in updates 'updates/*' extra 'extra/*' 'extra/*/*/*' weak-updates "kernel/$2-*" kernel/drivers/video; do
    # shellcheck disable=SC2231 # a glob on purpose
    for gp_file in "/lib/modules/$1"/$gp_place/"$2".ko*; do
      [ ! -s "$gp_file" ] || gp_files="$gp_files $gp_file"
    done
  done
}

gp_built_modules() {
  gp_module_files "$@"
  [ -z "$gp_files" ] || gp_say built "$1" "$2"
}
