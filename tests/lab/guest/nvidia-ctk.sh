#!/bin/sh
# Set by the package: VERSION. Flags and default paths are those of NVIDIA/nvidia-container-toolkit's cmd/nvidia-ctk.
case "$*" in
--version) echo "NVIDIA Container Toolkit CLI version $VERSION" ;;
'cdi generate --help') ;;
'cdi generate --output='*)
    # It finds the cards through NVML, as nvidia-smi does.
    nvidia-smi -L >/dev/null || { echo 'failed to generate CDI spec: failed to initialize NVML' >&2 && exit 1; }
    library=$(readlink -e "$(ldconfig -p | sed -n 's/.*libcuda.so.1 .* => //p' | head -n 1)") output=${3#*=}
    mkdir -p "${output%/*}"
    case $output in
    *.json) printf '{"cdiVersion":"0.5.0","kind":"nvidia.com/gpu","containerEdits":{"mounts":[{"hostPath":"%s","containerPath":"%s"}]}}' "$library" "$library" ;;
    *) printf -- '---\ncdiVersion: 0.5.0\ncontainerEdits:\n  mounts:\n  - containerPath: %s\n    hostPath: %s\nkind: nvidia.com/gpu\n' "$library" "$library" ;;
    esac >"$output"
    ;;
'runtime configure --runtime=docker')
    runtimes='"runtimes": {"nvidia": {"args": [], "path": "nvidia-container-runtime"}}'
    mkdir -p /etc/docker
    if [ -s /etc/docker/daemon.json ]; then
        sed -i "1s/{/{$runtimes,/" /etc/docker/daemon.json
    else
        echo "{$runtimes}" >/etc/docker/daemon.json
    fi
    ;;
'runtime configure --runtime=containerd')
    mkdir -p /etc/containerd
    printf '%s\n' '[plugins."io.containerd.grpc.v1.cri".containerd.runtimes.nvidia.options]' \
        'BinaryName = "/usr/bin/nvidia-container-runtime"' >>/etc/containerd/config.toml
    ;;
*) echo "No help topic for '$1'" >&2 && exit 3 ;;
esac
