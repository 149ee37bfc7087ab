#!/bin/sh
# Set by the package: VERSION; NEWEST_GCC, the last compiler that this toolkit accepts; and ARCHITECTURES.
# It refuses what the real one refuses, in the same words. What it writes is no real program.
release=${VERSION%.*} compiler=${NVCC_CCBIN:-gcc} top=$(dirname "$(readlink -f "$0")")/.. source='' output=a.out
fatal() { echo "nvcc fatal   : $1" >&2 && exit 1; }
known() { case " $ARCHITECTURES " in *" ${1#*_} "*) ;; *) return 1 ;; esac; }
# shellcheck disable=SC2086
set -- ${NVCC_PREPEND_FLAGS:-} "$@"
PATH=$top/nvvm/bin:$top/bin:$PATH
while [ $# -gt 0 ]; do
    case $1 in
    --version | -V)
        printf '%s\n' 'nvcc: NVIDIA (R) Cuda compiler driver' 'A stand-in' 'Built on Thu_Jun_11_22:26:38_PDT_2020' \
            "Cuda compilation tools, release $release, V$VERSION"
        [ "${release%.*}" -lt 11 ] || echo "Build cuda_$release.r$release/compiler.29069683_0"
        exit
        ;;
    -ccbin | --compiler-bindir) compiler=$2 && shift ;;
    -ccbin=* | --compiler-bindir=*) compiler=${1#*=} ;;
    -allow-unsupported-compiler) NEWEST_GCC=99 ;;
    -arch=*) known "$1" || fatal "Value '${1#*=}' is not defined for option 'gpu-architecture'" ;;
    -gencode=arch=*)
        virtual=${1#*arch=} virtual=${virtual%,*}
        known "$virtual" || fatal "Unsupported gpu architecture '$virtual'"
        built="${built:-} ${1##*=}"
        ;;
    -o) output=$2 && shift ;;
    *.cu) source=$1 ;;
    esac
    shift
done
[ -n "$source" ] || fatal "No input files specified; use option --help for more information"
[ ! -d "$compiler" ] || compiler=$compiler/gcc
if ! found=$("$compiler" -dumpversion 2>/dev/null); then
    echo "$compiler: No such file or directory" >&2
    fatal "Failed to preprocess host compiler properties."
fi
if [ ! -x "$("$compiler" -print-prog-name=cc1plus)" ]; then
    printf '%s\n' "gcc: fatal error: cannot execute 'cc1plus': execvp: No such file or directory" 'compilation terminated.' >&2
    fatal "Failed to preprocess host compiler properties."
fi
for needed in "$source" "$top/include/cuda_runtime.h"; do
    [ ! -f "$needed" ] || continue
    printf '%s\n' "<command-line>: fatal error: ${needed##*/}: No such file or directory" 'compilation terminated.' >&2
    exit 1
done
if [ "${found%%.*}" -gt "$NEWEST_GCC" ]; then
    complaint="#error -- unsupported GNU version! gcc versions later than $NEWEST_GCC are not supported!"
    printf '%s\n' "In file included from $top/include/cuda_runtime.h:83," '                 from <command-line>:' \
        "$top/include/crt/host_config.h:139:2: error: $complaint" "  139 | $complaint" '      |  ^~~~~' >&2
    exit 1
fi
echo "nvcc $VERSION:${built:-}" >"$output"
[ ! -w /tmp/compiled ] || cat "$output" >>/tmp/compiled
