cdi_program: /usr/local/sbin/gpuprov-cdi
# Beside someone else's container toolkit, the files that are there are renewed and none is added.
cdi_arguments: "{{ '--create' if stack.nvidia_container_toolkit or 'nvidia_container_toolkit' in facts.sets else '' }}"
