cudnn_linker: /var/lib/gpuprov/link-cudnn
cudnn_links: /var/lib/gpuprov/cudnn-links
# For each toolkit: HOME,ROOT,MAJOR. The root of the installed cuDNN is empty.
cudnn_toolkits: >-
  {% for kit in stack.releases('cuda') if stack.cudnn_of(kit.release) %}
  {% set cudnn = stack.cudnn_of(kit.release) %}{{ kit.home }},{{ cudnn.unpack }},{{ cudnn.version.split('.')[0] }}
  {% endfor %}
