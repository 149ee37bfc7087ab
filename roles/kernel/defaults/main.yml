kernel_update: "{{ stack.kernel }}"
# The holds that gpuprov set, so that it lifts no others.
kernel_holds: /var/lib/gpuprov/kernel-holds
# For awk, on dpkg's selections: the meta packages that are not held.
kernel_unheld: '$2 == "install" && $1 ~ /^linux-(image|headers|modules)-/ && $1 !~ /[0-9]+[.][0-9]+[.][0-9]/ { print $1 }'
