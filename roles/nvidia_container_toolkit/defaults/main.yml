container_toolkit: "{{ stack.nvidia_container_toolkit }}"
container_runtimes: "{{ settings.container_runtime or (['docker'] if stack.cuda else []) }}"
container_engines:
  - {name: docker, title: Docker, daemon: dockerd, config: /etc/docker/daemon.json, drop_in: /dev/null}
  - name: containerd
    title: containerd
    daemon: containerd
    config: /etc/containerd/config.toml
    drop_in: /etc/containerd/conf.d/99-nvidia.toml
# With CUDA, its role does this.
container_guards_driver: "{{ not stack.cuda and not (stack.nvidia_driver and stack.nvidia_driver.mode == 'dkms') }}"
