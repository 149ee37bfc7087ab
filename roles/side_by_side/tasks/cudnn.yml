- name: Install the program that links each cuDNN into its toolkit
  file:
    path: "{{ cudnn_linker }}"
    template: link-cudnn.sh
  when: stack.side_by_side.cudnn_sets

- name: Link each cuDNN into its toolkit
  command:
    test: sh {{ cudnn_linker }} --check {{ cudnn_toolkits }}
    run: sh {{ cudnn_linker }} {{ cudnn_toolkits }}
  when: stack.side_by_side.cudnn_sets
  notify: Rebuild the loader's cache

- name: Take the links to cuDNN out of the toolkits
  command:
    test: test ! -e {{ cudnn_links }}
    run: sh {{ cudnn_linker }} && rm {{ cudnn_links }} {{ cudnn_linker }}
  when: not stack.side_by_side.cudnn_sets
  notify: Rebuild the loader's cache

- name: Export the version of the default toolkit's cuDNN
  file:
    path: /etc/profile.d/zz-gpuprov-cudnn.sh
    content: |
      # Written by gpuprov.
      export CUDNN_VERSION="$(sed 's/.*[ :]//; s/-[^-]*$//; q' {{ stack.default_cudnn.unpack }}/.gpuprov-unpacked)"
  when: stack.default_cudnn and stack.default_cudnn.unpack
