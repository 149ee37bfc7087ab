- name: Remove the container toolkit
  packages:
    pin: amd_container_toolkit
    state: absent
    preserve: "{{ amd_toolkit_damages }}"

- name: Take the runtime out of Docker's settings
  command:
    test: "! jq -e .runtimes.amd /etc/docker/daemon.json"
    run: |
      cd /etc/docker
      cp -p --backup=numbered daemon.json daemon.json.before-gpuprov
      cp -p daemon.json daemon.json.new
      jq 'del(.runtimes.amd, (."default-runtime" | select(. == "amd")))' daemon.json >daemon.json.new
      mv daemon.json.new daemon.json
  # Someone else's toolkit is only unpinned, and keeps its runtime.
  when: "'amd_container_toolkit' in facts.sets and not facts.sets.amd_container_toolkit.adopted"
