- name: Add the repository {{ item.name }}
  repository: "{{ item }}"
  loop: "{{ stack.amd_container_toolkit.sources }}"

- name: Install and pin the container toolkit
  packages:
    pin: amd_container_toolkit
    release: "{{ stack.amd_container_toolkit.release }}"
    name: "{{ stack.amd_container_toolkit.packages }}"
    repositories: "{{ stack.amd_container_toolkit.sources | map(attribute='name') }}"
    preserve: "{{ amd_toolkit_damages if 'amd-container-toolkit' in facts.packages else [] }}"

# `amd-ctk runtime configure` would drop the other `features`. Docker is not restarted: that would end its containers.
- name: Register the runtime with Docker
  command:
    test: "! command -v dockerd || jq -e .runtimes.amd /etc/docker/daemon.json"
    run: |
      mkdir -p /etc/docker && cd /etc/docker
      if [ -s daemon.json ]; then
        cp -p --backup=numbered daemon.json daemon.json.before-gpuprov
        cp -p daemon.json daemon.json.new
      fi
      { grep . daemon.json || echo {}; } |
        jq '.runtimes.amd = {path: "amd-container-runtime", args: []} | .features.cdi = true' >daemon.json.new
      mv daemon.json.new daemon.json
  when: "'docker' in settings.container_runtime"
