#!/bin/sh
# DKMS without a compiler. A module's dkms.conf says on which kernels the real one fails to build.
# Set by the package: RELEASE, STATUS_SEPARATOR (", " before DKMS 2.8.6, then "/") and DESTINATION.
case $RELEASE in 2.*) PATH=/bin:/sbin:/usr/bin:/usr/sbin:/usr/lib/dkms ;; esac
verb='' module='' version='' kernels='' all='' force=''
while [ $# -gt 0 ]; do
    case $1 in
    -m) module=$2 && shift ;;
    -v) version=$2 && shift ;;
    -k | --kernelver) kernels="$kernels ${2%/*}" && shift ;;
    --all) all=1 ;;
    --force) force=1 ;;
    --version | -V) echo "dkms-$RELEASE" && exit ;;
    -*) ;;
    *) if [ -z "$verb" ]; then verb=$1; else module=$1; fi ;;
    esac
    shift
done
case $module in */*) version=${module#*/} module=${module%/*} ;; esac
older() { [ "$1" != "$2" ] && [ "$(printf '%s\n' "$1" "$2" | sort -V | head -n 1)" = "$1" ]; }
setting() { sed -n "s/^$1=\"\\(.*\\)\"/\\1/p" "$tree/source/dkms.conf"; }
object() { echo "/lib/modules/$1/$DESTINATION/$module.ko"; }

compile() {
    echo "DKMS make.log for $module-$version for kernel $1 (x86_64)"
    [ ! -d /.lab/faults ] || /usr/lib/lab/fault dkms build 2>&1 || return 1
    series=$(echo "$1" | cut -d. -f1,2) source=$tree/build/$module.c
    if older "$(setting LAB_NEWEST_KERNEL)" "$series"; then
        echo "$source:41:9: error: too many arguments to function 'get_user_pages_remote'" && return 1
    fi
    for first in $(setting LAB_BROKEN_FROM); do
        if [ "${1%%-*}" = "${first%-*}" ] && ! older "$1" "$first"; then
            case $1 in *.el*) echo "$source:77:5: error: conflicting types for a backported function" && return 1 ;; esac
            echo "$source:189:9: error: implicit declaration of function 'pci_platform_rom'" && return 1
        fi
    done
    # make gives its recipes the variables that MAKEFLAGS sets.
    case ${MAKEFLAGS:-} in PATH=*) PATH=${MAKEFLAGS#PATH=} ;; esac
    compiler=$(gcc -dumpversion) || { echo "/bin/sh: 1: gcc: not found" && return 1; }
    # From 5.19, Ubuntu's kernels are built with a flag that only gcc 12 and later know.
    if ! older "$series" 5.19 && [ "$compiler" -lt 12 ]; then
        echo "cc: error: unrecognized command-line option '-ftrivial-auto-var-init=zero'" && return 1
    fi
}

build() {
    built=$tree/$1/x86_64/module/$module.ko
    [ ! -e "$built" ] || return 0
    if [ ! -d "/lib/modules/$1/build/include" ]; then
        echo "Error! Your kernel headers for kernel $1 cannot be found." >&2
        return 1
    fi
    echo "Building initial module for $1"
    mkdir -p "$tree/build"
    if ! compile "$1" >"$tree/build/make.log"; then
        echo "make: *** [Makefile:1762: $tree/build] Error 2" >>"$tree/build/make.log"
        echo "Error! Bad return status for module build on kernel: $1 (x86_64)" >&2
        echo "Consult $tree/build/make.log for more information." >&2
        return 10
    fi
    mkdir -p "${built%/*}" "$tree/$1/x86_64/log"
    mv "$tree/build/make.log" "$tree/$1/x86_64/log/"
    printf '%s\0' "version=$(setting LAB_MODULE_VERSION)" "license=$(setting LAB_LICENSE)" "vermagic=$1 SMP" >"$built"
    sign
}

# The certificate stands for a signature, which names its issuer and serial number too.
sign() {
    mok_signing_key=/var/lib/shim-signed/mok/MOK.priv mok_certificate=/var/lib/shim-signed/mok/MOK.der
    for file in /etc/dkms/framework.conf.d/*.conf; do
        # shellcheck disable=SC1090
        older "$RELEASE" 3.0.4 || [ ! -f "$file" ] || . "$file"
    done
    [ ! -f "$mok_signing_key" ] || { printf 'signature=' && cat "$mok_certificate"; } >>"$built"
}

install_for() {
    # DKMS goes by its own link, and does not look for the module's file.
    if is_installed "$1" && [ -z "$force" ]; then return; fi
    build "$1" || return
    mkdir -p "/lib/modules/$1/$DESTINATION"
    cp "$built" "$(object "$1")"
    ln -sfn "$version/$1/x86_64" "/var/lib/dkms/$module/kernel-$1-x86_64"
    depmod "$1"
}

is_installed() { [ "$(readlink "/var/lib/dkms/$module/kernel-$1-x86_64")" = "$version/$1/x86_64" ]; }
built_kernels() { for path in "$tree"/*/x86_64/module; do [ ! -d "$path" ] || basename "${path%/x86_64/module}"; done; }

status() {
    [ -n "$(built_kernels)" ] || echo "$module$STATUS_SEPARATOR$version: added"
    for kernel in $(built_kernels); do
        case "${kernels:- $kernel} " in *" $kernel "*) ;; *) continue ;; esac
        if is_installed "$kernel"; then state=installed; else state=built; fi
        echo "$module$STATUS_SEPARATOR$version, $kernel, x86_64: $state"
    done
}

remove() {
    [ -z "$all" ] || kernels=$(built_kernels)
    for kernel in $kernels; do
        if is_installed "$kernel"; then rm -f "$(object "$kernel")" "/var/lib/dkms/$module/kernel-$kernel-x86_64"; fi
        rm -rf "${tree:?}/$kernel"
        depmod "$kernel"
    done
    [ -n "$(built_kernels)" ] || rm -rf "$tree"
    rmdir "/var/lib/dkms/$module" 2>/dev/null || :
}

tree=/var/lib/dkms/$module/$version result=0
[ "$verb" = status ] || kernels=${kernels:-$(uname -r)}
case $verb in
add | build | install)
    [ -e "/usr/src/$module-$version/dkms.conf" ] || { echo "Error! Could not find module source directory." >&2 && exit 2; }
    mkdir -p "$tree" && ln -sfn "/usr/src/$module-$version" "$tree/source"
    for kernel in $kernels; do
        case $verb in build) build "$kernel" || exit ;; install) install_for "$kernel" || exit ;; esac
    done
    ;;
remove | uninstall) remove ;;
status | autoinstall)
    for link in /var/lib/dkms/${module:-*}/${version:-*}/source; do
        [ -L "$link" ] || continue
        tree=${link%/source} && version=${tree##*/} && module=$(basename "${tree%/*}")
        if [ "$verb" = status ]; then status; else for kernel in $kernels; do install_for "$kernel" || result=11; done; fi
    done
    ;;
*) echo "Error! Unknown action specified: \"$verb\"" >&2 && exit 2 ;;
esac
exit $result
