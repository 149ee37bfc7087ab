kernel_update: "{{ stack.kernel }}"
# The holds that gpuprov set, so that it lifts no others.
kernel_holds: /var/lib/gpuprov/kernel-holds
