- name: Rebuild the loader's cache
  command: ldconfig
