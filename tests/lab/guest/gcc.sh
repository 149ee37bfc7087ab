#!/bin/sh
# Set by the package: VERSION. It can build one source, for which its package holds a real gcc's output.
own=$(echo "$(dirname "$(readlink -f "$0")")"/../lib/gcc/*/"${VERSION%%.*}")
case ${1:-} in
-dumpversion) echo "${VERSION%%.*}" ;;
-dumpfullversion) echo "$VERSION" ;;
-print-prog-name=*) ls "$own/${1#*=}" 2>/dev/null || echo "${1#*=}" ;;
--version | -v) echo "${0##*/} (stand-in) $VERSION" ;;
*)
    [ "${3:-}" = -o ] && cmp -s "$2" "$own/prebuilt.c" && exec cp "$own/prebuilt" "$4"
    echo "${0##*/}: the stand-in compiles nothing" >&2 && exit 1
    ;;
esac
