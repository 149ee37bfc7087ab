- name: Give DKMS the site's key
  signing:
    key: "{{ stack.module_signing.pair.key }}"
    certificate: "{{ stack.module_signing.pair.certificate }}"
    modules: "{{ stack.module_signing.modules }}"
    as_shims: "{{ stack.module_signing.as_shims }}"
  no_log: true
