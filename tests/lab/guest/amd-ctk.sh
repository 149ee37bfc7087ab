#!/bin/sh
# Set by the package: VERSION. Flags, words and the file's form are those of ROCm/container-toolkit's cmd/amd-ctk.
spec() {
    [ -e /dev/kfd ] || { echo 'failed to generate CDI spec: getting GPU details for /dev/kfd' && exit 1; }
    nodes=$(for node in /dev/dri/* /dev/kfd; do stat -c '{"path": "%n", "type": "c", "major": %t, "minor": %T}' "$node"; done | paste -sd ,)
    echo '{"cdiVersion": "0.6.0", "kind": "amd.com/gpu",'
    echo '"devices": [{"name": "all", "containerEdits": {"deviceNodes": ['"$nodes"']}}]}'
}
case "$*" in
version) echo "Version: $VERSION" ;;
'cdi generate --output='*)
    output=${3#*=}
    text=$(spec) || { echo "$text" && exit 1; }
    mkdir -p "${output%/*}" && echo "$text" >"$output" && echo "Generated CDI spec: $output"
    ;;
'cdi validate --path='*)
    if [ "$(spec)" = "$(cat "${3#*=}")" ]; then echo 'CDI spec is valid'; else printf 'CDI spec is invalid\nPlease regenerate CDI spec\n'; fi
    ;;
*) echo "No help topic for '$1'" >&2 && exit 3 ;;
esac
