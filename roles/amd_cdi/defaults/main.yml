amd_cdi_program: /usr/local/sbin/gpuprov-amd-cdi
# Beside someone else's container toolkit, the files that are there are renewed and none is added.
amd_cdi_creates: "{{ stack.amd_container_toolkit or 'amd_container_toolkit' in facts.sets }}"
