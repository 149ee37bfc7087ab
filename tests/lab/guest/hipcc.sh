#!/bin/sh
# hipcc and hipconfig. Set by the package: HIP_VERSION, ROCM_PATH; NEEDS, programs that it fails to declare;
# and PARTS, the compiler and the headers, which other packages have.
# It refuses what clang refuses, in the same words. What it writes is no real program.
for needed in $NEEDS; do
    PATH=$PATH:/sbin command -v "$needed" >/dev/null || { echo "Can't exec \"$needed\": No such file or directory" >&2 && exit 2; }
done
case "${0##*/} ${1:-}" in
'hipconfig --version') echo "$HIP_VERSION" && exit ;;
'hipconfig --rocmpath') echo "$ROCM_PATH" && exit ;;
'hipconfig --platform') echo amd && exit ;;
*' --version')
    printf '%s\n' "HIP version: $HIP_VERSION" 'Target: x86_64-unknown-linux-gnu' "InstalledDir: $ROCM_PATH/llvm/bin"
    exit
    ;;
esac

fail() { printf '%s\n' "$@" >&2 && exit 1; }
source='' output=a.out targets=''
while [ $# -gt 0 ]; do
    case $1 in
    --offload-arch=* | --amdgpu-target=*) targets="$targets ${1#*=}" ;;
    -o) output=$2 && shift ;;
    *.cpp | *.hip) source=$1 ;;
    esac
    shift
done
[ -f "$source" ] || fail 'clang: error: no input files'
for part in $PARTS; do
    case $part in
    *.h) [ -e "$part" ] || fail "$source:1:10: fatal error: 'hip/${part##*/}' file not found" ;;
    *) [ -e "$part" ] || fail "sh: 1: $part: not found" ;;
    esac
done
for target in $targets; do
    case ${HIP_VERSION%%.*}:$target in
    3:gfx90a | [34]:gfx11* | [34]:gfx94* | [345]:gfx12* | [345]:gfx950) ;;
    *:gfx[789][0-9][0-9a-c] | *:gfx1[012][0-9][0-9]) continue ;;
    esac
    fail "clang: error: invalid target ID '$target'; format is a processor name followed by an optional colon-delimited list of features followed by an enable/disable sign (e.g., 'gfx908:sramecc+:xnack-')"
done

# clang takes the newest GCC directory, whether or not it has C++ headers, and a toolset before the system's.
for prefix in /opt/rh/gcc-toolset-12/root/usr /usr; do
    newest=$(for file in "$prefix"/lib/gcc/*/*/crtbegin.o; do [ ! -f "$file" ] || echo "${file%/*}"; done | sort -V | tail -n 1)
    [ -z "$newest" ] || break
done
if [ ! -f "$prefix/include/c++/${newest##*/}/cmath" ]; then
    fail 'In file included from <built-in>:1:' \
        "$ROCM_PATH/llvm/lib/clang/include/__clang_hip_runtime_wrapper.h:50:10: fatal error: 'cmath' file not found" \
        '#include <cmath>' '         ^~~~~~~' "1 error generated when compiling for ${targets##* }."
fi
echo "hipcc $HIP_VERSION:$targets" >"$output"
[ ! -w /tmp/compiled ] || cat "$output" >>/tmp/compiled
