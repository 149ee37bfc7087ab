- name: Remove the module files that are no longer wanted
  file:
    path: "{{ item }}"
    state: absent
  loop: "{{ stack.toolkit_modules.obsolete }}"

# First, so that a change which is cut short leaves no file of gpuprov's that passes for the site's.
- name: Record which module files are gpuprov's
  file:
    path: "{{ item.0 }}"
    state: "{{ 'file' if item.1 else 'absent' }}"
    content: "{{ item.1 | join('\n') }}\n"
  loop: "{{ stack.toolkit_modules.records | dictsort }}"

- name: Write the module {{ item.name }}
  file:
    path: "{{ item.directory }}/{{ item.name }}"
    template: modulefile.j2
  loop: "{{ stack.toolkit_modules.modules }}"

- name: Make {{ item.1 }} the default module
  file:
    path: "{{ item.0 }}"
    content: |
      #%Module
      # Written by gpuprov.
      set ModulesVersion "{{ item.1 }}"
  loop: "{{ stack.toolkit_modules.defaults | dictsort }}"
